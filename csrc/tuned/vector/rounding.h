/* Rounding to integers, exact products, and libm for the lanes that a formula does not reach. */
#pragma once
#include "tuned/vector/wide.h"
#include <math.h>

/* Adding this leaves the nearest integer in the low bits of any float below 2^22. */
static const float ROUNDER = 0x1.8p23F;

INLINE Floats only(Mask condition, Floats x) { return (Floats)(condition & (Mask)x); }

INLINE bool any_lane(Mask x) {
#if defined(__AVX512F__)
    return _mm512_movepi32_mask((__m512i)x) != 0;
#elif defined(__AVX2__)
    return _mm256_movemask_ps((Floats)x) != 0;
#else
    return (x[0] | x[1] | x[2] | x[3]) != 0;
#endif
}

INLINE Floats nearest_integer(Floats x) {
#if defined(__AVX512F__)
    return _mm512_roundscale_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
#elif defined(__AVX2__)
    return _mm256_round_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
#else
    Floats size = magnitude(x);
    return with_sign_of(pick(size < 0x1p23F, (size + 0x1p23F) - 0x1p23F, size), x);
#endif
}

INLINE Floats integer_below(Floats x) {
#if defined(__AVX512F__)
    return _mm512_roundscale_ps(x, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
#elif defined(__AVX2__)
    return _mm256_floor_ps(x);
#else
    Floats nearest = nearest_integer(x);
    return nearest - only(nearest > x, splat(1));
#endif
}

/* a * b + c with an exact product, on any hardware. */
INLINE Floats fused(Floats a, Floats b, Floats c) {
#if defined(__AVX2__) || defined(__aarch64__)
    return multiply_add(a, b, c);
#else
    return from_wide(wide_add(wide_multiply(to_wide(a), to_wide(b)), to_wide(c)));
#endif
}

INLINE Wide wide_multiply_add(Wide a, Wide b, Wide c) {
    return (Wide){multiply_add_doubles(a.low, b.low, c.low),
                  multiply_add_doubles(a.high, b.high, c.high)};
}

INLINE Wide wide_divide(Wide a, Wide b) { return (Wide){a.low / b.low, a.high / b.high}; }
