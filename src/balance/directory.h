/* A table of ids gathered from all ranks. */
#ifndef CONVENE_BALANCE_DIRECTORY_H
#define CONVENE_BALANCE_DIRECTORY_H

#include "balance/table.h"

struct listing {
    struct table_entry entry; /* keyed by id_key() */
    int rank;
};

#define EMPTY_DIRECTORY ((struct table){.entry_size = sizeof(struct listing)})

/* Lists `id` as held by `rank`. An id that is there already is an error. */
int directory_add(struct table *directory, uint64_t id, int rank);

#endif
