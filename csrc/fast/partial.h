/* Vectors at the end of a row of float32, where `count` elements are left. */
#pragma once
#include "fast/storage.h"

#define UNROLLED _Pragma("GCC unroll 8")

typedef float Quad __attribute__((vector_size(16), aligned(4), may_alias));

/* `count` is below LANES. */
INLINE Mask first_lanes(int64_t count) {
    Mask lanes;
    for (int i = 0; i < LANES; i++)
        lanes[i] = i;
    return lanes < (int32_t)count;
}

/* The lanes past `count` load as zero. */
INLINE Floats load_up_to(const float *from, int64_t count) {
    if (count >= LANES)
        return load(from);
#ifdef __AVX2__
    return _mm256_maskload_ps(from, (__m256i)first_lanes(count));
#else
    return load_part(TYPE_FLOAT, from, 0, count);
#endif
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

INLINE float sum_of_lanes(Floats x) {
    Quad quad = {x[0], x[1], x[2], x[3]};
#ifdef __AVX2__
    quad += (Quad){x[4], x[5], x[6], x[7]};
#endif
    return (quad[0] + quad[2]) + (quad[1] + quad[3]);
}
