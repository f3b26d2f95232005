/* Logarithms and what is built on them, within a few ulps over all of float32. The polynomials are
 * minimax fits of the stated ranges. */
#pragma once
#include "tuned/vector/exponential.h"

/* A positive x is 2^exponent * fraction, with the fraction between sqrt(1/2) and sqrt(2). */
INLINE Floats split_exponent(Floats x, Floats *exponent) {
    const uint32_t root_half = 0x3F3504F3;
    Bits bits = (Bits)x - root_half;
    *exponent = __builtin_convertvector((Mask)bits >> 23, Floats);
    return (Floats)((bits & 0x7FFFFF) + root_half);
}

/* log(x) + extra + twos * log(2), for a positive normal x. */
INLINE Floats normal_log(Floats x, Floats extra, Floats twos) {
    /* (log(1 + f) - f) / f^2 */
    static const float series[] = {0.0874253139F, -0.143128186F, 0.149174482F, -0.165696949F,
                                   0.199620545F,  -0.250017941F, 0.333339512F, -0.499999911F};
    Floats n, f = split_exponent(x, &n) - 1;
    n += twos;
    Floats small =
        multiply_add(POLYNOMIAL(f, series), f * f, multiply_add(n, splat(LN2_LOW), extra));
    return multiply_add(n, splat(LN2_HIGH), f + small);
}

/* y where x is positive and finite, and log(x) elsewhere. */
INLINE Floats with_log_limits(Floats x, Floats y) {
    Floats limit = pick(x == 0, splat(-INFINITY), pick(x < 0, splat(NAN), x));
    return pick((x > 0) & (x < INFINITY), y, limit);
}

INLINE Mask not_positive_normal(Floats x) { return (Mask)((Bits)x + 0x800000) < 0x1000000; }

/* Adding a negative zero costs nothing, since it changes nothing. */
#define NOTHING splat(-0.0F)

INLINE Floats vector_log(Floats x) {
    if (__builtin_expect(!any_lane(not_positive_normal(x)), 1))
        return normal_log(x, NOTHING, NOTHING);
    Mask tiny = x < 0x1p-126F;
    return with_log_limits(x,
                           normal_log(pick(tiny, x * 0x1p24F, x), NOTHING, only(tiny, splat(-24))));
}

/* For a finite x > -1. The quotient makes up for the rounding of 1 + x. */
INLINE Floats finite_log1p(Floats x, Floats twos) {
    Floats sum = 1 + x;
    return normal_log(sum, (x - (sum - 1)) / sum, twos);
}

INLINE Floats log1p_plus_twos(Floats x, Floats twos) {
    Floats y = finite_log1p(x, twos);
    return __builtin_expect(any_lane(not_positive_normal(1 + x)), 0) ? with_log_limits(1 + x, y)
                                                                     : y;
}

INLINE Floats vector_log1p(Floats x) { return with_sign_of(log1p_plus_twos(x, NOTHING), x); }

/* Past 2^30 these two are log(2 x), and the square might overflow. */
INLINE Floats vector_asinh(Floats x) {
    Floats size = magnitude(x), square = x * x;
    Mask large = size > 0x1p30F;
    Floats excess = size + only(~large, square / (1 + square_root(1 + square)));
    return with_sign_of(log1p_plus_twos(excess, only(large, splat(1))), x);
}

INLINE Floats vector_acosh(Floats x) {
    Floats t = (Floats)((Mask)(x - 1) | (x < 1)); /* NaN below 1 */
    Mask large = x > 0x1p30F;
    Floats excess = t + only(~large, square_root(multiply_add(t, t, t + t)));
    return log1p_plus_twos(excess, only(large, splat(1)));
}

INLINE Floats vector_atanh(Floats x) {
    Floats size = magnitude(x);
    return with_sign_of(0.5F * log1p_plus_twos((size + size) / (1 - size), NOTHING), x);
}

/* log2(size), in double: a power multiplies its error by up to 150. */
INLINE Wide wide_log2(Floats size) {
    Mask tiny = size < 0x1p-126F;
    Floats n, fraction = split_exponent(pick(tiny, size * 0x1p24F, size), &n);
    n = with_log_limits(size, n - only(tiny, splat(24)));
    /* log(m) = 2 (s + s^3 / 3 + s^5 / 5 + ...), where s = (m - 1) / (m + 1) */
    Wide m = to_wide(fraction), one = splat_wide(1);
    Wide s = wide_divide(wide_subtract(m, one), wide_add(m, one)), square = wide_multiply(s, s);
    Wide sum = splat_wide(2 * M_LOG2E / 11);
#pragma GCC unroll 8
    for (int k = 9; k > 0; k -= 2)
        sum = wide_multiply_add(sum, square, splat_wide(2 * M_LOG2E / k));
    return wide_multiply_add(sum, s, to_wide(n));
}

INLINE Floats vector_pow(Floats x, Floats y) {
    Floats size = magnitude(x);
    Wide t = wide_multiply(wide_log2(size), to_wide(y));
    Floats shifted = at_most(at_least(from_wide(t), splat(-160)), splat(140)) + ROUNDER;
    Floats r = from_wide(wide_subtract(t, to_wide(shifted - ROUNDER))) * (float)M_LN2;
    Scaled power = scaled(1 + expm1_near_zero(at_most(at_least(r, splat(-1)), splat(1))), shifted);
    Mask whole = nearest_integer(y) == y, odd = whole & (nearest_integer(y * 0.5F) != y * 0.5F);
    Mask is_one = (y == 0) | (x == 1) | ((size == 1) & whole);
    Mask is_nan = (x < 0) & (x > -INFINITY) & ~whole;
    Floats result = with_sign_of(pick(is_one, splat(1), power.head * power.scale), only(odd, x));
    return (Floats)((Mask)result | is_nan);
}
