/* Vectors at the end of a row of float32, where `count` elements are left. */
#pragma once
#include "fast/storage.h"

#define UNROLLED _Pragma("GCC unroll 8")

typedef float Quad __attribute__((vector_size(16), aligned(4), may_alias));

/* The lanes past `count` load as zero. */
INLINE Floats load_up_to(const float *from, int64_t count) {
    return count >= LANES ? load(from) : load_part(TYPE_FLOAT, from, 0, count);
}

INLINE void store_up_to(float *to, int64_t count, Floats x) {
    if (count >= LANES) {
        store(to, x);
        return;
    }
    UNROLLED for (int i = 0; i < LANES - 1; i++) {
        if (i < count)
            to[i] = x[i];
    }
}

INLINE float sum_of_floats(Floats x) {
    Quad quad = {x[0], x[1], x[2], x[3]};
#ifdef __AVX2__
    quad += (Quad){x[4], x[5], x[6], x[7]};
#endif
    return (quad[0] + quad[2]) + (quad[1] + quad[3]);
}
