#include "tools/market.h"

#include <err.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <suitesparse/cholmod.h>
#include <sys/stat.h>
#include <unistd.h>

enum { AS_UNSYMMETRIC_SPARSE = 1 }; /* the `prefer` of cholmod_l_read_matrix() */

static cholmod_sparse *read_sparse(const struct market_text *file, cholmod_common *common)
{
    FILE *stream = fmemopen(file->text, file->length, "r");
    if (!stream)
        return NULL;
    int type = CHOLMOD_SPARSE;
    void *matrix = cholmod_l_read_matrix(stream, AS_UNSYMMETRIC_SPARSE, &type, common);
    fclose(stream);
    if (type != CHOLMOD_DENSE)
        return matrix;
    cholmod_dense *dense = matrix;
    cholmod_sparse *sparse = cholmod_l_dense_to_sparse(dense, true, common);
    cholmod_l_free_dense(&dense, common);
    return sparse;
}

static convene_triplet *list_entries(const cholmod_sparse *a, size_t *count)
{
    const SuiteSparse_long *starts = a->p, *rows = a->i;
    const double *values = a->x;
    *count = (size_t)starts[a->ncol];
    convene_triplet *triplets = calloc(*count + 1, sizeof *triplets);
    for (size_t column = 0; triplets && column < a->ncol; column++)
        for (SuiteSparse_long k = starts[column]; k < starts[column + 1]; k++)
            triplets[k] = (convene_triplet){(size_t)rows[k], column, values[k]};
    return triplets;
}

bool market_read(const struct market_text *file, convene_triplet **triplets, size_t *count)
{
    cholmod_common common;
    cholmod_l_start(&common);
    common.print = 0;
    common.prefer_binary = true; /* a pattern's entries are ones */
    cholmod_sparse *matrix = read_sparse(file, &common);
    *triplets = matrix ? list_entries(matrix, count) : NULL;
    if (!*triplets)
        warnx("%s: %s", file->path,
              common.status == CHOLMOD_INVALID ? "CHOLMOD cannot read it" : "out of memory");
    cholmod_l_free_sparse(&matrix, &common);
    cholmod_l_finish(&common);
    return *triplets;
}

bool market_can_write(const char *path)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    if (access(path, W_OK) == 0 || (errno == ENOENT && access(dirname(folder), W_OK) == 0))
        return true;
    warn("cannot write %s", path);
    return false;
}

/* Closes `stream`, which may be NULL after a failure to open it. */
static bool print_and_close(FILE *stream, struct market_array array)
{
    if (!stream)
        return false;
    fprintf(stream, "%%%%MatrixMarket matrix array real general\n%zu %zu\n", array.rows,
            array.columns);
    for (size_t i = 0; i < array.rows * array.columns; i++)
        fprintf(stream, "%.17g\n", array.values[i]);
    /* A pipe or a terminal cannot be synchronised, and need not be. */
    bool printed =
        fflush(stream) == 0 && !ferror(stream) && (fsync(fileno(stream)) == 0 || errno == EINVAL);
    return fclose(stream) == 0 && printed;
}

static bool replace(const char *path, mode_t mode, struct market_array array)
{
    char *draft;
    if (asprintf(&draft, "%s.XXXXXX", path) < 0)
        return false;
    int descriptor = mkstemp(draft);
    bool done = descriptor >= 0 && print_and_close(fdopen(descriptor, "w"), array) &&
                chmod(draft, mode) == 0 && rename(draft, path) == 0;
    if (!done && descriptor >= 0)
        unlink(draft);
    free(draft);
    return done;
}

static bool write_file(const char *path, struct market_array array)
{
    struct stat old;
    if (stat(path, &old) != 0) {
        mode_t mask = umask(0);
        umask(mask);
        return replace(path, DEFFILEMODE & ~mask, array);
    }
    if (!S_ISREG(old.st_mode)) /* a pipe or a device */
        return print_and_close(fopen(path, "w"), array);
    char target[PATH_MAX]; /* so that a link stays a link */
    return realpath(path, target) && replace(target, old.st_mode & ACCESSPERMS, array);
}

bool market_write(const char *path, struct market_array array)
{
    bool done = path ? write_file(path, array) : print_and_close(stdout, array);
    if (!done)
        warn("cannot write %s", path ? path : "the solution");
    return done;
}
