/* Exponentials and what is built on them, within a few ulps over all of float32, subnormal results,
 * infinities and NaN included. The polynomials are minimax fits of the stated ranges. */
#pragma once
#include "tuned/vector/rounding.h"

static const float LOG2_E = 0x1.715476p0F, LN2_HIGH = 0x1.62e4p-1F, LN2_LOW = 0x1.7f7d1cp-20F;

/* 2^n, for n + ROUNDER. */
INLINE Floats two_to_the(Floats shifted) { return (Floats)(((Bits)shifted << 23) + (127U << 23)); }

/* exp(x) / 2^n, where n is the integer nearest to x / ln(2). */
INLINE Floats exp_of_remainder(Floats x, Floats n) {
    /* (exp(r) - 1) / r, for |r| <= ln(2) / 2 */
    static const float series[] = {0.00138888729F, 0.00836909469F, 0.0416671373F,
                                   0.166665062F,   0.49999997F,    1.0F};
    Floats r = multiply_add(n, splat(-LN2_LOW), multiply_add(n, splat(-LN2_HIGH), x));
    return multiply_add(POLYNOMIAL(r, series), r, splat(1));
}

/* 2^r, for |r| <= 1/2 */
INLINE Floats exp2_near_zero(Floats r) {
    static const float series[] = {0.00132708973F, 0.00967136119F, 0.0555070788F,
                                   0.240222454F,   0.693147004F,   1.0F};
    return POLYNOMIAL(r, series);
}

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

INLINE Floats vector_exp(Floats x) {
    x = at_most(at_least(x, splat(-104.0F)), splat(89.0F));
#ifdef __AVX512F__
    Floats n = multiply_add(x, splat(LOG2_E), splat(ROUNDER)) - ROUNDER;
    return _mm512_scalef_ps(exp_of_remainder(x, n), n);
#else
    Scaled e = scaled_exp(x);
    return e.head * e.scale;
#endif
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

/* The [3/3] Pade approximant of exp(r) is (even + r odd) / (even - r odd), for |r| <= ln(2) / 2.
 * In a quotient of exponentials, one division does for both. */
typedef struct {
    Floats even, odd;
} Pade;

/* Of exp(unit * r), whose `odd` is to be multiplied by r. */
INLINE Pade pade(Floats r, double unit) {
    Floats square = r * r;
    return (Pade){
        multiply_add(square, splat((float)(unit * unit / 10)), splat(1)),
        multiply_add(square, splat((float)(unit * unit * unit / 120)), splat((float)(unit / 2)))};
}

/* The denominator is scaled by 2^-24, so that it does not overflow before the result is zero. */
INLINE Floats vector_sigmoid(Floats x) {
    const float rounder = ROUNDER + (127 - 24);
    x = at_most(at_least(x, splat(-104.0F)), splat(30.0F));
    Floats shifted = multiply_add(x, splat(-LOG2_E), splat(rounder)), n = shifted - rounder;
    Floats r = multiply_add(n, splat(LN2_LOW), multiply_add(n, splat(LN2_HIGH), x));
    Pade e = pade(r, 1);
    Floats above = multiply_add(-r, e.odd, e.even),
           below = multiply_add(r, e.odd, e.even) * 0x1p-24F;
    return below / multiply_add((Floats)((Bits)shifted << 23), above, below);
}

/* With exp(-2 |x|) = power * below / (below + 2 r odd). Near zero the power is 1, and nothing
 * cancels; far from it, the rounding of `top` divides out. */
INLINE Floats vector_tanh(Floats x) {
    const float rounder = ROUNDER + 127;
    Floats size = at_most(magnitude(x), splat(10));
    Floats shifted = multiply_add(size, splat(-2 * LOG2_E), splat(rounder));
    Floats r = multiply_add(shifted - rounder, splat((float)(M_LN2 / 2)), size);
    Pade e = pade(r, 2);
    Floats power = (Floats)((Bits)shifted << 23), odd = r * e.odd, below = e.even - odd;
    Floats top = multiply_add(multiply_add(power, splat(-0.5F), splat(0.5F)), below, odd);
    return with_sign_of(top / multiply_add(power, below, top), x);
}

INLINE Floats vector_erf(Floats x) {
    /* erf(x) / x - 1 in x^2, for |x| <= 1 */
    static const float near[] = {7.80690316e-05F, -0.00079978531F, 0.0051871622F, -0.0268533472F,
                                 0.112835787F,    -0.37612626F,    0.128379166F};
    /* log2(erfc(x)) in x - 1, for 1 <= x <= 4, weighted by erfc */
    static const float far[] = {-0.00168062898F, 0.0130844377F, -0.0592501834F,
                                -1.21649516F,    -3.80721569F,  -2.66841674F};
    Floats size = at_most(magnitude(x), splat(4));
    Floats t = POLYNOMIAL(size - 1, far), shifted = t + ROUNDER, r = t - (shifted - ROUNDER);
    Floats rest = exp2_near_zero(r);
    Floats small = multiply_add(POLYNOMIAL(size * size, near), size, size);
    return with_sign_of(pick(size >= 1, multiply_add(-rest, two_to_the(shifted), splat(1)), small),
                        x);
}
