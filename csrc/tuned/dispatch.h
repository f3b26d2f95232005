/* Chooses among the builds of tuned/vector. Each file there exports one table of functions, built
 * once for each instruction set. */
#pragma once
#include "api.h"
#include <stddef.h>

#ifdef OL_X86_BUILDS
#define BUILDS(name, widest) {&name##_baseline, &name##_baseline, &name##_avx2, &name##_##widest}
#else
#define BUILDS(name, widest) {&name##_baseline, &name##_baseline}
#endif

#define DECLARE_BUILDS(Table, name, widest)                                                        \
    extern const Table name##_baseline, name##_avx2, name##_avx512;                                \
    static inline const Table *name##_in_use(void) {                                               \
        static const Table *const builds[] = BUILDS(name, widest);                                 \
        return builds[ol_get_isa()];                                                               \
    }                                                                                              \
    extern const Table name##_baseline

/* Each build takes time to compile, so only the tables that gain from AVX-512, the wide ones, have
 * that one. build.cmake lists their files. */
#define DECLARE_FAST(Table, name) DECLARE_BUILDS(Table, name, avx2)
#define DECLARE_WIDE_FAST(Table, name) DECLARE_BUILDS(Table, name, avx512)

#define JOIN_ISA(name, isa) name##_##isa
#define WITH_ISA(name, isa) JOIN_ISA(name, isa)
/* In tuned/vector: the name under which this build defines its table, and under which it finds one
 * that is not wide. */
#define FAST_TABLE(name) WITH_ISA(name, ISA)
#ifdef __AVX512F__
#define NARROW_TABLE(name) name##_avx2
#else
#define NARROW_TABLE(name) FAST_TABLE(name)
#endif

/* In a kernel: the table to use. */
#define FAST(name) name##_in_use()
