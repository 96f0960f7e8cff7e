#include "data/isa.h"

enum isa best_isa = ISA_baseline;
bool has_fast_string_copy;

#if defined(__x86_64__)
#include <cpuid.h>

enum { ZEN_5_FAMILY = 0x1a };

static unsigned processor_family(void)
{
    unsigned version = 0, unused;
    __get_cpuid(1, &version, &unused, &unused, &unused);
    return (version >> 8 & 0xf) + (version >> 20 & 0xff);
}

__attribute__((constructor)) static void choose_isa(void)
{
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2"))
        best_isa = ISA_avx2;
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        best_isa = ISA_avx512;
    has_fast_string_copy =
        best_isa >= ISA_avx2 && (__builtin_cpu_is("intel") || processor_family() >= ZEN_5_FAMILY);
}
#endif
