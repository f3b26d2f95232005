/* LANES numbers in double, for sums that must stay accurate, and steps across the lanes. */
#pragma once
#include "fast/partial.h"

enum { HALF = LANES / 2 };

typedef double Doubles __attribute__((vector_size(4 * LANES)));
typedef int64_t LongMask __attribute__((vector_size(4 * LANES)));

typedef struct {
    Doubles low, high;
} Wide;

INLINE Doubles splat_double(double x) { return x - (Doubles){0}; }
INLINE Wide splat_wide(double x) { return (Wide){splat_double(x), splat_double(x)}; }

INLINE Wide to_wide(Floats x) {
#if defined(__AVX2__)
    return (Wide){_mm256_cvtps_pd(_mm256_castps256_ps128(x)),
                  _mm256_cvtps_pd(_mm256_extractf128_ps(x, 1))};
#elif defined(__x86_64__)
    return (Wide){_mm_cvtps_pd(x), _mm_cvtps_pd(_mm_movehl_ps(x, x))};
#else
    return (Wide){{x[0], x[1]}, {x[2], x[3]}};
#endif
}

INLINE Floats from_wide(Wide x) {
#if defined(__AVX2__)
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
#ifdef __AVX2__
    return _mm256_fmadd_pd(a, b, c);
#else
    return a * b + c;
#endif
}

INLINE Wide first_wide(Wide x, int64_t count, double filler) {
    static const double numbers[] = {0, 1, 2, 3};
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
#ifdef __AVX2__
    if (type == TYPE_FLOAT && count >= LANES)
        return (Wide){_mm256_cvtps_pd(_mm_loadu_ps((const float *)from + index)),
                      _mm256_cvtps_pd(_mm_loadu_ps((const float *)from + index + HALF))};
#endif
    return to_wide(load_some(type, from, index, count));
}

INLINE Wide load_spaced(const float *x, int64_t step) {
#ifdef __AVX2__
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

/* Lanes swapped with their neighbours, and the halves of a vector swapped. */
INLINE Doubles swap_neighbours(Doubles x) {
#ifdef __AVX2__
    return _mm256_permute_pd(x, 5);
#else
    return (Doubles){x[1], x[0]};
#endif
}

INLINE Doubles swap_halves(Doubles x) {
#ifdef __AVX2__
    return _mm256_permute2f128_pd(x, x, 1);
#else
    return swap_neighbours(x);
#endif
}

INLINE double sum_of_lanes(Wide x) {
    Doubles sum = x.low + x.high;
    sum += swap_halves(sum);
    return HALF > 2 ? sum[0] + sum[1] : sum[0];
}

/* A bit for each lane. */
INLINE unsigned lane_bits(LongMask x) {
#ifdef __AVX2__
    return (unsigned)_mm256_movemask_pd((Doubles)x);
#else
    return (unsigned)((x[0] & 1) | (x[1] & 2));
#endif
}
