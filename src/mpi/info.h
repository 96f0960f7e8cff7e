/* Info objects: lists of keys and values. */
#ifndef CONVENE_MPI_INFO_H
#define CONVENE_MPI_INFO_H

#include "mpi/handle.h"

/* Zero is an empty list. */
struct mpi_info {
    struct info_entry {
        char *key, *value;
    } * entries; /* in the order they were first set */
    int count;
};

/* For an argument that carries hints: MPI_INFO_NULL gives an empty list. */
int mpi_hints_find(struct mpi_rank *self, MPI_Info handle, const struct mpi_info **hints);

/* NULL if `key` is not set. */
const char *mpi_info_value(const struct mpi_info *info, const char *key);

int mpi_info_set(struct mpi_info *info, const char *key, const char *value);

/* Sets every key of `from` in `to`. */
int mpi_info_merge(struct mpi_info *to, const struct mpi_info *from);

/* For a call that has entered the rank: hands the program a copy. */
int mpi_info_publish(struct mpi_rank *self, const struct mpi_info *info, MPI_Info *handle);

void mpi_info_clear(struct mpi_info *info);

#endif
