/* Preconditioners, as the solvers use them. */
#ifndef CONVENE_LINALG_PRECONDITIONER_H
#define CONVENE_LINALG_PRECONDITIONER_H

#include "linalg/coarse.h"
#include "linalg/ilu.h"

enum preconditioner_kind { JACOBI = 1, BLOCKS, TWO_LEVEL };

struct convene_preconditioner {
    enum preconditioner_kind kind;
    const convene_sparse *a;
    double *work;                /* JACOBI: the inverse diagonal. TWO_LEVEL: a residual. */
    convene_block_solver solver; /* the user's; if it has no `solve`, then `ilu` */
    struct ilu ilu;

    /* TWO_LEVEL only */
    struct coarse coarse;
    double *step;   /* the block solver's answer to `work` */
    double damping; /* of the block solver's answers */
};

/* Collective. Applies `m` to this rank's elements. If the user's solver fails, its code goes to
 * `*block_error` and its result is NaN, which stops all ranks together at no cost in messages. */
int precondition(const convene_preconditioner *m, const double *r, double *z, int *block_error);

/* Collective. Gives every rank the first rank's `block_error`, with a message. */
int share_block_error(convene_comm *comm, int block_error);

#endif
