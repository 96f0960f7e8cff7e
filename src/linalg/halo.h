/* The exchange of vector elements between neighbours, planned once.
 *
 * A rank's ghosts are the elements that it uses and others own. Its exports are those of its own
 * that are others' ghosts. The two sets of neighbours need not be the same. */
#ifndef CONVENE_LINALG_HALO_H
#define CONVENE_LINALG_HALO_H

#include "linalg/ranges.h"

struct neighbour {
    int rank;
    convene_range part; /* of the side's values */
};

struct halo_side {
    struct neighbour *neighbours; /* by rising rank */
    size_t neighbour_count;
    double *values;
    size_t count;
};

struct halo {
    convene_comm *comm; /* a duplicate, so that no receive of the user's can match */
    struct halo_side ghosts, exports;
    size_t *exported;           /* the place of each export in this rank's range */
    convene_request **requests; /* one for each neighbour of either side */
    convene_status *statuses;
};

/* Collective. `ghosts` are rising indices. Leaves something for halo_free() even if it fails. */
int halo_plan(const convene_ranges *ranges, const size_t *ghosts, size_t count, struct halo *halo);
void halo_free(struct halo *halo);

/* Sets the ghosts' values to the owners' `x`. Between the two calls, other work may go on. */
int halo_start_fetch(const struct halo *halo, const double *x);
int halo_finish_fetch(const struct halo *halo);

/* Adds alpha times the ghosts' values to the owners' `y`, in rank order. */
int halo_start_return(const struct halo *halo);
int halo_finish_return(const struct halo *halo, double alpha, double *y);

/* Takes part in a fetch or a return in such a way that it fails for those who need this rank's
 * data. */
void halo_refuse(const struct halo *halo, bool fetch);

#endif
