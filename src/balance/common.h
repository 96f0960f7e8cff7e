/* Errors and memory, for a library that sees only convene's public functions. */
#ifndef CONVENE_BALANCE_COMMON_H
#define CONVENE_BALANCE_COMMON_H

#include <convene/balance.h>

#include "os/compiler.h"

/* Macros, so that compilers and analysers see what is returned. */
#define refuse(...) (convene_set_error(CONVENE_ERR_ARGUMENT, __VA_ARGS__), CONVENE_ERR_ARGUMENT)
#define out_of_memory() \
    (convene_set_error(CONVENE_ERR_NO_MEMORY, "out of memory"), CONVENE_ERR_NO_MEMORY)

/* A zeroed array. NULL always means that memory ran out, even for a count of 0. */
#define new_array(type, count) ((type *)calloc(max_size((size_t)(count), 1), sizeof(type)))

/* -1, 0 or 1, for qsort(). */
#define compare(a, b) (((a) > (b)) - ((a) < (b)))

/* `array`, perhaps moved, with room for `count` items. On NULL the old array is still there. */
static inline void *grown(void *array, size_t *capacity, size_t count, size_t item_size)
{
    if (array && count <= *capacity)
        return array;
    size_t larger = max_size(max_size(count, 16), 2 * *capacity);
    array = reallocarray(array, larger, item_size);
    if (array)
        *capacity = larger;
    return array;
}

#endif
