/* Exponentials, logarithms and what is built on them, within a few ulps over all of float32. The
 * polynomials are minimax fits of the stated ranges. */
#pragma once
#include "fast/functions.h"
#include "fast/rounding.h"

static const float LOG2_E = 0x1.715476p0F, LN2_HIGH = 0x1.62e4p-1F, LN2_LOW = 0x1.7f7d1cp-20F;

/* 2^n, for n + ROUNDER. */
INLINE Floats two_to_the(Floats shifted) { return (Floats)(((Bits)shifted << 23) + (127U << 23)); }

/* A number that may be out of float32's range, as head * scale. A factor that is applied to the
 * head loses nothing to an early underflow. */
typedef struct {
    Floats head, scale;
} Scaled;

/* y * 2^n, for n + ROUNDER. The head is zero for n = -253, the least that is allowed. */
INLINE Scaled scaled(Floats y, Floats shifted) {
    Bits whole = (Bits)shifted << 23, half = (Bits)shifted >> 1 << 23;
    return (Scaled){y * (Floats)(half + (127U << 23)), (Floats)(whole - half + (127U << 23))};
}

static const float EXP_VANISHES = -175.4F; /* -253 ln(2) */

/* exp(x), for EXP_VANISHES <= x <= 170. */
INLINE Scaled scaled_exp(Floats x) {
    Floats shifted = multiply_add(x, splat(LOG2_E), splat(ROUNDER));
    return scaled(exp_of_remainder(x, shifted - ROUNDER), shifted);
}

/* exp(r) - 1, for |r| <= 0.35. */
INLINE Floats expm1_near_zero(Floats r) {
    static const float series[] = {0.00138721941F, 0.00836687349F, 0.0416674279F, 0.16666542F,
                                   0.49999997F};
    return multiply_add(POLYNOMIAL(r, series), r * r, r);
}

/* exp(x + error), for x as above and the error of its rounding, which exp would magnify. */
INLINE Scaled corrected_exp(Floats x, Floats error) {
    Floats shifted = multiply_add(x, splat(LOG2_E), splat(ROUNDER)), n = shifted - ROUNDER;
    Floats r = multiply_add(n, splat(-LN2_HIGH), x) + multiply_add(n, splat(-LN2_LOW), error);
    return scaled(1 + expm1_near_zero(r), shifted);
}

/* For |x| <= 87. The sign of a zero is lost. */
INLINE Floats bounded_expm1(Floats x) {
    Floats shifted = multiply_add(x, splat(LOG2_E), splat(ROUNDER)), n = shifted - ROUNDER;
    Floats r = multiply_add(n, splat(-LN2_LOW), multiply_add(n, splat(-LN2_HIGH), x));
    Floats power = two_to_the(shifted);
    return multiply_add(expm1_near_zero(r), power, power - 1);
}

/* Meant for x <= 0, and as above. */
INLINE Floats negative_expm1(Floats x) { return bounded_expm1(at_least(x, splat(-20))); }

INLINE Floats vector_expm1(Floats x) {
    Floats y = with_sign_of(negative_expm1(x), x);
    Mask large = x > 87;
    return any_lane(large) ? pick(large, vector_exp(x), y) : y;
}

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

/* exp(size) / 2, which is finite a little longer than exp. */
INLINE Floats half_exp(Floats size) {
    Scaled e = scaled_exp(at_most(size, splat(90)));
    return e.head * 0.5F * e.scale;
}

INLINE Floats vector_sinh(Floats x) {
    /* (sinh(x) - x) / x^3 in x^2, for |x| <= 1 */
    static const float series[] = {0.000203728327F, 0.00833027437F, 0.166667163F};
    Floats size = magnitude(x), square = x * x, half = half_exp(size);
    Floats near = multiply_add(POLYNOMIAL(square, series) * square, size, size);
    return with_sign_of(pick(size < 1, near, half - 0.25F / half), x);
}

INLINE Floats vector_cosh(Floats x) {
    Floats half = half_exp(magnitude(x));
    return half + 0.25F / half;
}

/* Takes fewer steps than vector_tanh, which is a little more accurate. */
INLINE Floats tanh_by_expm1(Floats x) {
    Floats size = at_most(magnitude(x), splat(10)), m = bounded_expm1(size + size);
    return with_sign_of(m / (m + 2), x);
}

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

/* More accurate than vector_erf, in more steps. */
INLINE Floats erf_by_ranges(Floats x) {
    /* erf(x) / x - 1 in x^2, for |x| <= 1 */
    static const float near[] = {7.80690316e-05F, -0.00079978531F, 0.0051871622F, -0.0268533472F,
                                 0.112835787F,    -0.37612626F,    0.128379166F};
    /* log2(erfc(x)) in x - 1, for 1 <= x <= 4, weighted by erfc */
    static const float far[] = {-0.00168062898F, 0.0130844377F, -0.0592501834F,
                                -1.21649516F,    -3.80721569F,  -2.66841674F};
    /* (2^r - 1) / r, for |r| <= 1/2 */
    static const float power[] = {0.00132708973F, 0.00967136119F, 0.0555070788F, 0.240222454F,
                                  0.693147004F};
    Floats size = at_most(magnitude(x), splat(4));
    Floats t = POLYNOMIAL(size - 1, far), shifted = t + ROUNDER, r = t - (shifted - ROUNDER);
    Floats rest = multiply_add(POLYNOMIAL(r, power), r, splat(1));
    Floats small = multiply_add(POLYNOMIAL(size * size, near), size, size);
    return with_sign_of(pick(size >= 1, multiply_add(-rest, two_to_the(shifted), splat(1)), small),
                        x);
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
