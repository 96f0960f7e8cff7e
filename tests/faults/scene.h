/* Short MPI programs in which ranks die or revoke. Errors on MPI_COMM_WORLD are returned. */
#ifndef CONVENE_TESTS_FAULTS_SCENE_H
#define CONVENE_TESTS_FAULTS_SCENE_H

#include "faults/expect.h"

#define WORLD MPI_COMM_WORLD

enum { RANKS = 4 };

typedef void scene(int rank);

/* On free threads, and then under seeds. */
void run_scene(scene *body, const char *kills);

#define SCENE(name, kills)                \
    static scene name##_on_rank;          \
    START_TEST(name)                      \
    {                                     \
        run_scene(name##_on_rank, kills); \
    }                                     \
    END_TEST                              \
    static void name##_on_rank(int rank CK_ATTRIBUTE_UNUSED)

/* Of ranks in MPI_COMM_WORLD. */
MPI_Group group_of(int first, int last);

/* The ranks in MPI_COMM_WORLD of the group that `list` gives, as digits after a 9. */
int listed_by(int (*list)(MPI_Comm, MPI_Group *), MPI_Comm comm);

/* Until MPIX_Comm_get_failed lists these. */
void await_deaths(int digits);

/* Holds the survivors together, whatever has been acknowledged. */
void meet(void);

#endif
