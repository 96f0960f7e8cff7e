#include "linalg/blas.h"

#include <cblas.h>
#include <lapacke.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t hold_lock = PTHREAD_MUTEX_INITIALIZER;
static size_t holds;
static int threads_before_hold;

/* OpenBLAS has work buffers for as many callers as it was built to have threads, and ends the
 * process if it runs out. Calls that take a buffer first take a seat. */
static sem_t seats;

static unsigned seat_count(void)
{
    static const char key[] = "MAX_THREADS=";
    const char *found = strstr(openblas_get_config(), key);
    return found ? (unsigned)strtoul(found + strlen(key), NULL, 10) : 1;
}

static void take_seat(void)
{
    while (sem_wait(&seats) != 0)
        continue; /* interrupted by a signal */
}

static void leave_seat(void)
{
    sem_post(&seats);
}

void blas_hold_threads(void)
{
    pthread_mutex_lock(&hold_lock);
    if (holds++ == 0) {
        sem_init(&seats, 0, seat_count());
        threads_before_hold = openblas_get_num_threads();
        openblas_set_num_threads(1);
    }
    pthread_mutex_unlock(&hold_lock);
}

void blas_release_threads(void)
{
    pthread_mutex_lock(&hold_lock);
    if (--holds == 0) {
        openblas_set_num_threads(threads_before_hold);
        sem_destroy(&seats);
    }
    pthread_mutex_unlock(&hold_lock);
}

double blas_dot(size_t count, const double *x, const double *y)
{
    return cblas_ddot((int)count, x, 1, y, 1);
}

void blas_scale(size_t count, double alpha, double *x)
{
    if (alpha == 0) {
        memset(x, 0, count * sizeof *x);
    } else if (alpha != 1) {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            x[i] *= alpha;
    }
}

void blas_axpy(size_t count, double alpha, const double *x, double *y)
{
    if (alpha != 0)
        cblas_daxpy((int)count, alpha, x, 1, y, 1);
}

static bool is_empty(struct panel a)
{
    return a.rows == 0 || a.columns == 0;
}

static enum CBLAS_TRANSPOSE cblas_form(convene_form form)
{
    return form == CONVENE_TRANSPOSED ? CblasTrans : CblasNoTrans;
}

void blas_gemv(struct panel a, convene_form form, double alpha, const double *x, double *y)
{
    if (alpha == 0 || is_empty(a))
        return;
    take_seat();
    cblas_dgemv(CblasRowMajor, cblas_form(form), (int)a.rows, (int)a.columns, alpha, a.values,
                (int)a.stride, x, 1, 1, y, 1);
    leave_seat();
}

void blas_gemm(double alpha, struct panel a, struct panel b, double *c)
{
    if (alpha == 0 || is_empty(a) || is_empty(b))
        return;
    take_seat();
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)a.rows, (int)b.columns,
                (int)a.columns, alpha, a.values, (int)a.stride, b.values, (int)b.stride, 1, c,
                (int)b.columns);
    leave_seat();
}

void blas_copy(struct panel a, convene_form form, double *to, size_t stride)
{
    if (!is_empty(a))
        cblas_domatcopy(CblasRowMajor, cblas_form(form), (int)a.rows, (int)a.columns, 1, a.values,
                        (int)a.stride, to, (int)stride);
}

/* LAPACK reads column by column, so it factors the transpose, and LAPACKE need not copy. */
bool blas_lu(size_t order, double *matrix, int *pivots)
{
    int n = (int)order;
    take_seat();
    int zero_pivot = LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, n, n, matrix, n, pivots);
    leave_seat();
    return zero_pivot == 0;
}

void blas_lu_solve(size_t order, const double *factors, const int *pivots, convene_form form,
                   double *x)
{
    int n = (int)order;
    char lapack_form = form == CONVENE_TRANSPOSED ? 'N' : 'T';
    take_seat();
    LAPACKE_dgetrs_work(LAPACK_COL_MAJOR, lapack_form, n, 1, factors, n, pivots, x, n);
    leave_seat();
}
