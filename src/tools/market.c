#include "tools/market.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <suitesparse/cholmod.h>

#include "os/replace.h"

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

bool market_prepare_output(const char *name, char **path)
{
    *path = NULL;
    int error = name ? replace_prepare(name, path) : CONVENE_OK;
    if (error)
        warnx("%s", convene_error_message());
    return !error;
}

static int print_array(FILE *stream, const void *subject)
{
    const struct market_array *array = subject;
    fprintf(stream, "%%%%MatrixMarket matrix array real general\n%zu %zu\n", array->rows,
            array->columns);
    for (size_t i = 0; i < array->rows * array->columns; i++)
        fprintf(stream, "%.17g\n", array->values[i]);
    return CONVENE_OK;
}

static int write_to_standard_output(const struct market_array *array)
{
    print_array(stdout, array);
    return fflush(stdout) != 0 || ferror(stdout)
               ? convene_set_error(CONVENE_ERR_FILE, "cannot write the solution: %m")
               : CONVENE_OK;
}

bool market_write(const char *path, const struct market_array *array)
{
    int error = path ? replace_file(path, print_array, array) : write_to_standard_output(array);
    if (error)
        warnx("%s", convene_error_message());
    return !error;
}
