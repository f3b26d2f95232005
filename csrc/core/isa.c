/* The instruction set that csrc/tuned may use. */
#include "api.h"
#include <stdatomic.h>
#ifdef OL_X86_BUILDS
#include <cpuid.h>
#endif

static _Atomic ol_isa chosen;

static ol_isa best(void) {
#if defined(OL_TUNED) && defined(OL_X86_BUILDS)
    unsigned a, b, c, d;
    __builtin_cpu_init();
    bool wide = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                __builtin_cpu_supports("avx512vl");
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __get_cpuid(1, &a, &b, &c, &d) && c & bit_F16C)
        return wide ? OL_AVX512 : OL_AVX2;
#endif
#ifdef OL_TUNED
    return OL_BASELINE;
#else
    return OL_PLAIN;
#endif
}

void ol_set_isa(ol_isa limit) { chosen = limit < best() ? limit : best(); }
ol_isa ol_get_isa(void) { return chosen; }

__attribute__((constructor)) static void start(void) { ol_set_isa(OL_AVX512); }
