/* How ranks come to one verdict, so that none goes on while another gives up. */
#ifndef CONVENE_LINALG_AGREE_H
#define CONVENE_LINALG_AGREE_H

#include <convene.h>
#include <stdlib.h>

/* Sets the message and gives `code`. A macro, so that analysers see what is returned. */
#define fail(code, ...) (convene_set_error(code, __VA_ARGS__), (code))
#define bad_argument(...) fail(CONVENE_ERR_ARGUMENT, __VA_ARGS__)
#define no_memory(what) fail(CONVENE_ERR_NO_MEMORY, "there is no memory for %s", what)

/* An error if `pointer`, a parameter of the calling function, is NULL. */
#define require(pointer) \
    ((pointer) ? CONVENE_OK : bad_argument("%s: %s is NULL", __func__, #pointer))

/* Zeroed memory. NULL always means failure, even for no elements. */
static inline void *new_array(size_t count, size_t size)
{
    return calloc(count ? count : 1, size);
}

int share_first_error(convene_comm *comm, int error);

/* Collective. Gives every rank the code and message of the lowest rank that has an `error`. */
static inline int agree(convene_comm *comm, int error)
{
    int first = share_first_error(comm, error);
    return first ? first : error;
}

/* agree(), and a reduction of `*value` by CONVENE_SUM or CONVENE_MAX, for the price of one. */
static inline int agree_and_reduce(convene_comm *comm, int error, double *value, convene_op op)
{
    double own[] = {*value, error != CONVENE_OK}, all[2];
    int broken = convene_allreduce(comm, own, all, 2, CONVENE_DOUBLE, op);
    if (broken)
        return broken;
    *value = all[0];
    return error || all[1] != 0 ? agree(comm, error) : CONVENE_OK;
}

/* An argument that must be the same on every rank. */
struct setting {
    const char *name;
    double value;
};

enum { MAX_SETTINGS = 8 };

/* Collective. An error that names the first setting on which ranks differ. */
int check_settings(convene_comm *comm, const struct setting *settings, size_t count);

#endif
