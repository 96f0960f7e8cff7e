/* ILU(0): LU factors that keep to the pattern of the matrix. */
#ifndef CONVENE_LINALG_ILU_H
#define CONVENE_LINALG_ILU_H

#include <convene/linalg.h>

struct ilu {
    convene_csr factors; /* L below the diagonal, U above, and the inverse of U's diagonal on it */
    size_t *diagonal;    /* where each row has its diagonal entry */
};

/* Factors `ilu->factors` in place. Messages call its first row `first_row`. */
int ilu_factor(struct ilu *ilu, size_t first_row);
void ilu_free(struct ilu *ilu);

/* Solves L U z = r. */
void ilu_solve(const struct ilu *ilu, const double *r, double *z);

#endif
