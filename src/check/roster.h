/* Lists of ranks for reports, and ranks grouped by what there is to say about them. */
#ifndef CONVENE_CHECK_ROSTER_H
#define CONVENE_CHECK_ROSTER_H

#include <stdio.h>

#include "team/team.h"

/* Starts as zero. Ranks beyond its runs are only counted. */
struct roster {
    int count, unlisted, run_count;
    struct range runs[8];
};

void roster_add(struct roster *roster, int rank);

/* "rank 3", or "ranks 0-2, 5". */
void roster_print(FILE *text, const struct roster *roster);

/* What a report says about one rank. Both texts are from malloc, and may be NULL. */
struct rank_entry {
    int rank;
    char *state;  /* "in MPI_Recv at ring.c:12" */
    char *detail; /* "receiving 1 x INT32 from rank 3 with tag 0" */
};

/* Writes a line for the ranks in each state, and under it one for each detail. Frees the texts. */
void entries_print(FILE *text, struct rank_entry *entries, size_t count);

#endif
