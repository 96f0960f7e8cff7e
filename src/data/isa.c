#include "data/isa.h"

enum isa best_isa = ISA_baseline;

#if defined(__x86_64__)
__attribute__((constructor)) static void choose_isa(void)
{
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2"))
        best_isa = ISA_avx2;
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        best_isa = ISA_avx512;
}
#endif
