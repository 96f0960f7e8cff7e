#include "faults/scene.h"

#include <stdio.h>

enum { SEEDS = 12 };

static int play(void *arg)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    (*(scene **)arg)(rank_in(WORLD));
    return 0;
}

void run_scene(scene *body, const char *kills)
{
    convene_options options = {0};
    snprintf(options.kill, sizeof options.kill, "%s", kills);
    for (; options.explore <= SEEDS; options.explore += SEEDS)
        ck_assert_int_eq(convene_mpi_run_with(RANKS, &options, play, (void *)&body), 0);
}

MPI_Group group_of(int first, int last)
{
    MPI_Group world, group;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_range_incl(world, 1, (int[][3]){{first, last, 1}}, &group);
    MPI_Group_free(&world);
    return group;
}

int listed_by(int (*list)(MPI_Comm, MPI_Group *), MPI_Comm comm)
{
    MPI_Group group, world;
    int size, digits = 9;
    EXPECT_OK(list(comm, &group));
    MPI_Comm_group(WORLD, &world);
    MPI_Group_size(group, &size);
    for (int i = 0, rank; i < size; i++) {
        MPI_Group_translate_ranks(group, 1, &i, world, &rank);
        digits = 10 * digits + rank;
    }
    MPI_Group_free(&world);
    MPI_Group_free(&group);
    return digits;
}

void await_deaths(int digits)
{
    while (listed_by(MPIX_Comm_get_failed, WORLD) != digits)
        ;
}

void meet(void)
{
    MPIX_Comm_agree(WORLD, &(int){0});
}
