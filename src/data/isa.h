/* The vector instruction sets that kernels are built for, of which one is chosen at run time. */
#ifndef CONVENE_DATA_ISA_H
#define CONVENE_DATA_ISA_H

#include <stdbool.h>

/* X(name, function attribute, vector bytes), narrowest first. The baseline is SSE2 or NEON. */
#if defined(__x86_64__)
#define FOR_EACH_ISA(X)                          \
    X(baseline, , 16)                            \
    X(avx2, __attribute__((target("avx2"))), 32) \
    X(avx512, __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl"))), 64)
#else
#define FOR_EACH_ISA(X) X(baseline, , 16)
#endif

#define ISA_ENUMERATOR(name, attribute, width) ISA_##name,
enum isa { FOR_EACH_ISA(ISA_ENUMERATOR) ISA_COUNT };

/* The widest that this processor has; it has the narrower ones too. Set when the library loads. */
extern enum isa best_isa;

/* Whether `rep movsb` is fast at every alignment. On AMD before Zen 5 it can be six times slower.
 */
extern bool has_fast_string_copy;

#endif
