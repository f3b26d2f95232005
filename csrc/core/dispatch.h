/* Chooses among the builds of csrc/fast. Each file there exports one table of functions, built
 * once for each instruction set. */
#pragma once
#include "api.h"
#include <stddef.h>

#ifdef __x86_64__
#define BUILDS(name, widest) {NULL, &name##_baseline, &name##_avx2, &name##_##widest}
#else
#define BUILDS(name, widest) {NULL, &name##_baseline}
#endif

#define DECLARE_BUILDS(Table, name, widest)                                                        \
    extern const Table name##_baseline, name##_avx2, name##_avx512;                                \
    static inline const Table *name##_in_use(void) {                                               \
        static const Table *const builds[] = BUILDS(name, widest);                                 \
        return builds[ol_get_isa()];                                                               \
    }                                                                                              \
    extern const Table name##_baseline

/* Each build takes time to compile, so only the tables that gain from AVX-512, the wide ones, have
 * that one. CMakeLists.txt lists their files. */
#define DECLARE_FAST(Table, name) DECLARE_BUILDS(Table, name, avx2)
#define DECLARE_WIDE_FAST(Table, name) DECLARE_BUILDS(Table, name, avx512)

#define JOIN_ISA(name, isa) name##_##isa
#define WITH_ISA(name, isa) JOIN_ISA(name, isa)
/* In csrc/fast: the name under which this build defines its table, and under which it finds one
 * that is not wide. */
#define FAST_TABLE(name) WITH_ISA(name, ISA)
#ifdef __AVX512F__
#define NARROW_TABLE(name) name##_avx2
#else
#define NARROW_TABLE(name) FAST_TABLE(name)
#endif

/* In a kernel: the table to use, or NULL when fast kernels are switched off. */
#define FAST(name) name##_in_use()
