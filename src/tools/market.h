/* Reading and writing Matrix Market files. Failures are explained on standard error. */
#ifndef CONVENE_TOOLS_MARKET_H
#define CONVENE_TOOLS_MARKET_H

#include <convene/linalg.h>

#include "tools/market_screen.h"

/* Lists the whole matrix column by column. The caller frees `*triplets`. */
bool market_read(const struct market_text *file, convene_triplet **triplets, size_t *count);

/* A dense matrix that lies column by column. */
struct market_array {
    size_t rows, columns;
    double *values;
};

/* Finds out before the work, rather than after it, that `name` cannot be written. The caller
 * frees `*path`, which is NULL if `name` is. */
bool market_prepare_output(const char *name, char **path);

/* Replaces the file whole or not at all. A `path` of NULL means standard output. */
bool market_write(const char *path, const struct market_array *array);

#endif
