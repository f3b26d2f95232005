/* Chooses among the builds of csrc/fast. Each file there exports one table of functions, built
 * once for each instruction set. */
#pragma once
#include "api.h"
#include <stddef.h>

#define DECLARE_FAST(Table, name) extern const Table name##_baseline, name##_avx2

#define JOIN_ISA(name, isa) name##_##isa
#define WITH_ISA(name, isa) JOIN_ISA(name, isa)
/* In csrc/fast: the name under which this build defines its table. */
#define FAST_TABLE(name) WITH_ISA(name, ISA)

/* In a kernel: the table to use, or NULL when fast kernels are switched off. */
#ifdef __x86_64__
#define FAST(name)                                                                                 \
    (ol_get_isa() == OL_AVX2 ? &name##_avx2 : ol_get_isa() == OL_BASELINE ? &name##_baseline : NULL)
#else
#define FAST(name) (ol_get_isa() == OL_PLAIN ? NULL : &name##_baseline)
#endif
