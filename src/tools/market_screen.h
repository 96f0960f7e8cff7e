/* Checks a Matrix Market file before CHOLMOD reads it.
 *
 * CHOLMOD's reader names no line when it fails, and guesses where it does not: it takes "1,5" for
 * 1, shifts a matrix with an index of 0, drops surplus entries and, without a banner, makes a
 * triangular matrix symmetric. So it is given a plain copy of a file that has none of these. */
#ifndef CONVENE_TOOLS_MARKET_SCREEN_H
#define CONVENE_TOOLS_MARKET_SCREEN_H

#include <stdbool.h>
#include <stddef.h>

struct market_text {
    const char *path;
    size_t rows, columns;
    size_t entries; /* at least as many as the matrix has, mirror images included */
    char *text;     /* for the caller to free, even after a failure */
    size_t length;
};

/* Says what is wrong, and where, on standard error. The path "-" is standard input. */
bool market_screen(const char *path, struct market_text *result);

#endif
