/* LANES numbers in double, for sums that must stay accurate, and steps across the lanes. */
#pragma once
#include "tuned/vector/partial.h"

enum { HALF = LANES / 2 };

typedef double Doubles __attribute__((vector_size(4 * LANES)));
typedef int64_t LongMask __attribute__((vector_size(4 * LANES)));

typedef struct {
    Doubles low, high;
} Wide;

INLINE Doubles splat_double(double x) { return x - (Doubles){0}; }
INLINE Wide splat_wide(double x) { return (Wide){splat_double(x), splat_double(x)}; }

INLINE Wide to_wide(Floats x) {
#if defined(__AVX512F__)
    return (Wide){_mm512_cvtps_pd(_mm512_castps512_ps256(x)),
                  _mm512_cvtps_pd(_mm512_extractf32x8_ps(x, 1))};
#elif defined(__AVX2__)
    return (Wide){_mm256_cvtps_pd(_mm256_castps256_ps128(x)),
                  _mm256_cvtps_pd(_mm256_extractf128_ps(x, 1))};
#elif defined(__x86_64__)
    return (Wide){_mm_cvtps_pd(x), _mm_cvtps_pd(_mm_movehl_ps(x, x))};
#else
    return (Wide){{x[0], x[1]}, {x[2], x[3]}};
#endif
}

INLINE Floats from_wide(Wide x) {
#if defined(__AVX512F__)
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(x.low)),
                              _mm512_cvtpd_ps(x.high), 1);
#elif defined(__AVX2__)
    return _mm256_set_m128(_mm256_cvtpd_ps(x.high), _mm256_cvtpd_ps(x.low));
#elif defined(__x86_64__)
    return _mm_movelh_ps(_mm_cvtpd_ps(x.low), _mm_cvtpd_ps(x.high));
#else
    return (Floats){(float)x.low[0], (float)x.low[1], (float)x.high[0], (float)x.high[1]};
#endif
}

INLINE Wide wide_add(Wide a, Wide b) { return (Wide){a.low + b.low, a.high + b.high}; }
INLINE Wide wide_subtract(Wide a, Wide b) { return (Wide){a.low - b.low, a.high - b.high}; }
INLINE Wide wide_multiply(Wide a, Wide b) { return (Wide){a.low * b.low, a.high * b.high}; }

INLINE Doubles pick_doubles(LongMask condition, Doubles yes, Doubles no) {
    return (Doubles)pick((Mask)condition, (Floats)yes, (Floats)no);
}

INLINE Doubles multiply_add_doubles(Doubles a, Doubles b, Doubles c) {
#if defined(__AVX512F__)
    return _mm512_fmadd_pd(a, b, c);
#elif defined(__AVX2__)
    return _mm256_fmadd_pd(a, b, c);
#else
    return a * b + c;
#endif
}

INLINE Doubles double_root(Doubles x) {
#if defined(__AVX512F__)
    return _mm512_sqrt_pd(x);
#elif defined(__AVX2__)
    return _mm256_sqrt_pd(x);
#else
    return (Doubles){__builtin_sqrt(x[0]), __builtin_sqrt(x[1])};
#endif
}

INLINE Wide first_wide(Wide x, int64_t count, double filler) {
    static const double numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    Doubles lane;
    memcpy(&lane, numbers, sizeof lane);
    if (count >= LANES)
        return x;
    return (Wide){pick_doubles((LongMask)(lane < (double)count), x.low, splat_double(filler)),
                  pick_doubles((LongMask)(lane + (double)HALF < (double)count), x.high,
                               splat_double(filler))};
}

/* As load_some, but the type may also be double. */
INLINE Wide load_wide(Type type, const void *from, int64_t index, int64_t count) {
    if (type == TYPE_DOUBLE) {
        /* As the bits of twice as many floats. */
        Floats high = count > HALF
                          ? load_some(TYPE_FLOAT, from, 2 * index + LANES, 2 * count - LANES)
                          : splat(0);
        return (Wide){(Doubles)load_some(TYPE_FLOAT, from, 2 * index, 2 * count), (Doubles)high};
    }
#if defined(__AVX512F__)
    if (type == TYPE_FLOAT && count >= LANES)
        return (Wide){_mm512_cvtps_pd(_mm256_loadu_ps((const float *)from + index)),
                      _mm512_cvtps_pd(_mm256_loadu_ps((const float *)from + index + HALF))};
#elif defined(__AVX2__)
    if (type == TYPE_FLOAT && count >= LANES)
        return (Wide){_mm256_cvtps_pd(_mm_loadu_ps((const float *)from + index)),
                      _mm256_cvtps_pd(_mm_loadu_ps((const float *)from + index + HALF))};
#endif
    return to_wide(load_some(type, from, index, count));
}

INLINE Wide load_spaced(const float *x, int64_t step) {
#if defined(__AVX512F__)
    Floats spaced;
    _Pragma("GCC unroll 16") for (int i = 0; i < LANES; i++) { spaced[i] = x[i * step]; }
    return to_wide(spaced);
#elif defined(__AVX2__)
    return (Wide){_mm256_cvtps_pd((__m128){x[0], x[step], x[2 * step], x[3 * step]}),
                  _mm256_cvtps_pd((__m128){x[4 * step], x[5 * step], x[6 * step], x[7 * step]})};
#else
    return to_wide((Floats){x[0], x[step], x[2 * step], x[3 * step]});
#endif
}

INLINE void store_wide(Type type, void *to, int64_t index, int64_t count, Wide x) {
    if (type != TYPE_DOUBLE) {
        store_some(type, to, index, count, from_wide(x));
        return;
    }
    store_some(TYPE_FLOAT, to, 2 * index, 2 * count, (Floats)x.low);
    if (count > HALF)
        store_some(TYPE_FLOAT, to, 2 * index + LANES, 2 * count - LANES, (Floats)x.high);
}

#define WITH_REAL(type, function, ...)                                                             \
    ((type) == TYPE_DOUBLE ? function(TYPE_DOUBLE, __VA_ARGS__)                                    \
                           : WITH_STORAGE(type, function, __VA_ARGS__))

INLINE double sum_of_lanes(Wide x) {
    Doubles sum = x.low + x.high;
#if defined(__AVX512F__)
    return _mm512_reduce_add_pd(sum);
#elif defined(__AVX2__)
    sum += _mm256_permute2f128_pd(sum, sum, 1);
#endif
    return sum[0] + sum[1];
}

/* A NaN may be missed. */
INLINE float greatest_lane(Floats x) {
#if defined(__AVX512F__)
    return _mm512_reduce_max_ps(x);
#elif defined(__AVX2__)
    x = at_least(x, _mm256_permute2f128_ps(x, x, 1));
    x = at_least(x, _mm256_permute_ps(x, 0x4E));
#else
    x = at_least(x, (Floats){x[2], x[3], x[0], x[1]});
#endif
    return x[0] > x[1] ? x[0] : x[1];
}

/* A bit for each lane. */
INLINE unsigned lane_bits(LongMask x) {
#if defined(__AVX512F__)
    return _mm512_movepi64_mask((__m512i)x);
#elif defined(__AVX2__)
    return (unsigned)_mm256_movemask_pd((Doubles)x);
#else
    return (unsigned)((x[0] & 1) | (x[1] & 2));
#endif
}
