/* The compiler's vector types at this build's width, and what its operators lack. */
#pragma once
#include <stdint.h>
#include <string.h>
#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#if defined(__AVX512F__)
enum { LANES = 16 };
#elif defined(__AVX2__)
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif

#define INLINE static inline __attribute__((always_inline))

#define UNROLLED _Pragma("GCC unroll 16")

typedef float Floats __attribute__((vector_size(4 * LANES)));
typedef int32_t Mask __attribute__((vector_size(4 * LANES))); /* also what comparisons give */
typedef uint32_t Bits __attribute__((vector_size(4 * LANES)));
typedef uint16_t Halves __attribute__((vector_size(2 * LANES)));
typedef float Quad __attribute__((vector_size(16), aligned(4), may_alias));

static const uint32_t SIGN_BIT = 0x80000000U;

/* Subtracting zero, unlike adding it, keeps a negative zero. */
INLINE Floats splat(float x) { return x - (Floats){0}; }

INLINE Floats load(const float *from) {
    Floats x;
    memcpy(&x, from, sizeof x);
    return x;
}

INLINE void store(float *to, Floats x) { memcpy(to, &x, sizeof x); }

/* To an aligned address, without first reading the line that it overwrites. */
INLINE void stream(float *to, Floats x) {
#if defined(__AVX512F__)
    _mm512_stream_ps(to, x);
#elif defined(__AVX2__)
    _mm256_stream_ps(to, x);
#else
    store(to, x);
#endif
}

INLINE Floats pick(Mask condition, Floats yes, Floats no) {
#if defined(__AVX2__) && !defined(__AVX512F__)
    return _mm256_blendv_ps(no, yes, (Floats)condition);
#else
    return (Floats)((condition & (Mask)yes) | (~condition & (Mask)no));
#endif
}

/* a * b + c, rounded once where the hardware can. */
INLINE Floats multiply_add(Floats a, Floats b, Floats c) {
#if defined(__AVX512F__)
    return _mm512_fmadd_ps(a, b, c);
#elif defined(__AVX2__)
    return _mm256_fmadd_ps(a, b, c);
#elif defined(__aarch64__)
    return vfmaq_f32(c, a, b);
#else
    return a * b + c;
#endif
}

/* Each word holds two int16. Gives the sum of the low halves' product and the high halves'. */
INLINE Bits multiply_pairs(Bits a, Bits b) {
#if defined(__AVX512F__)
    return (Bits)_mm512_madd_epi16((__m512i)a, (__m512i)b);
#elif defined(__AVX2__)
    return (Bits)_mm256_madd_epi16((__m256i)a, (__m256i)b);
#elif defined(__x86_64__)
    return (Bits)_mm_madd_epi16((__m128i)a, (__m128i)b);
#else
    Bits low = (Bits)((Mask)(a << 16) >> 16) * (Bits)((Mask)(b << 16) >> 16);
    return low + (Bits)((Mask)a >> 16) * (Bits)((Mask)b >> 16);
#endif
}

/* These two keep a NaN in x. */
INLINE Floats at_least(Floats x, Floats low) {
#if defined(__AVX512F__)
    return _mm512_max_ps(low, x);
#elif defined(__AVX2__)
    return _mm256_max_ps(low, x);
#else
    return pick(low > x, low, x);
#endif
}

INLINE Floats at_most(Floats x, Floats high) {
#if defined(__AVX512F__)
    return _mm512_min_ps(high, x);
#elif defined(__AVX2__)
    return _mm256_min_ps(high, x);
#else
    return pick(high < x, high, x);
#endif
}

/* Is either a NaN? */
INLINE Mask unordered(Floats a, Floats b) {
#if defined(__AVX512F__)
    return (Mask)_mm512_movm_epi32(_mm512_cmp_ps_mask(a, b, _CMP_UNORD_Q));
#elif defined(__AVX2__)
    return (Mask)_mm256_cmp_ps(a, b, _CMP_UNORD_Q);
#else
    return (a != a) | (b != b);
#endif
}

INLINE Floats magnitude(Floats x) { return (Floats)((Bits)x & ~SIGN_BIT); }

/* `size` must not be negative. */
INLINE Floats with_sign_of(Floats size, Floats x) {
    return (Floats)((Bits)size | ((Bits)x & SIGN_BIT));
}

INLINE Floats square_root(Floats x) {
#if defined(__AVX512F__)
    return _mm512_sqrt_ps(x);
#elif defined(__AVX2__)
    return _mm256_sqrt_ps(x);
#elif defined(__x86_64__)
    return _mm_sqrt_ps(x);
#else
    for (int i = 0; i < LANES; i++)
        x[i] = __builtin_sqrtf(x[i]);
    return x;
#endif
}

INLINE float sum_of_floats(Floats x) {
#ifdef __AVX512F__
    return _mm512_reduce_add_ps(x);
#else
    Quad quad = {x[0], x[1], x[2], x[3]};
#ifdef __AVX2__
    quad += (Quad){x[4], x[5], x[6], x[7]};
#endif
    return (quad[0] + quad[2]) + (quad[1] + quad[3]);
#endif
}

/* The coefficients start with the highest power's. */
INLINE Floats polynomial(Floats x, const float *coefficients, int count) {
    Floats sum = splat(coefficients[0]);
#pragma GCC unroll 16
    for (int i = 1; i < count; i++)
        sum = multiply_add(sum, x, splat(coefficients[i]));
    return sum;
}

#define POLYNOMIAL(x, coefficients)                                                                \
    polynomial(x, coefficients, (int)(sizeof(coefficients) / sizeof *(coefficients)))
