/* The built-in operators, as loops over every basic type that they apply to. */
#ifndef CONVENE_DATA_KERNELS_H
#define CONVENE_DATA_KERNELS_H

#include "data/basic.h"
#include "data/isa.h"

/* In the order of <convene.h>. */
#define FOR_EACH_OPERATOR(X) \
    X(SUM) X(PROD) X(MIN) X(MAX) X(LAND) X(LOR) X(LXOR) X(BAND) X(BOR) X(BXOR) X(MINLOC) X(MAXLOC)

#define OPERATOR_ENUMERATOR(name) OPERATOR_##name,
enum builtin_operator { OPERATOR_NONE, FOR_EACH_OPERATOR(OPERATOR_ENUMERATOR) OPERATOR_END };

/* Sets out[i] = left[i] op right[i]. `out` may be `left` or `right`, but not overlap them partly.
 */
typedef void reduction_kernel(void *out, const void *left, const void *right, size_t count);

/* NULL where the operator does not apply to the type. Every instruction set gives the same bits. */
extern reduction_kernel *const reduction_kernels[ISA_COUNT][BASIC_TYPE_END][OPERATOR_END];

/* For messages: "SUM", or a phrase for a user operator's identity. */
const char *operator_name(uint32_t identity);

#endif
