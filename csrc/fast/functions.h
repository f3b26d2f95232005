/* Elementary functions on vectors, within a few ulps over all of float32, subnormal results,
 * infinities and NaN included. The polynomials are minimax fits of the stated ranges. */
#pragma once
#include "fast/vector.h"

/* exp(x) / 2^n, where n is the integer nearest to x / ln(2). */
INLINE Floats exp_of_remainder(Floats x, Floats n) {
    /* (exp(r) - 1) / r, for |r| <= ln(2) / 2 */
    static const float series[] = {0.00138888729F, 0.00836909469F, 0.0416671373F,
                                   0.166665062F,   0.49999997F,    1.0F};
    const float ln2_high = 0x1.62e4p-1F, ln2_low = 0x1.7f7d1cp-20F;
    Floats r = multiply_add(n, splat(-ln2_low), multiply_add(n, splat(-ln2_high), x));
    return multiply_add(POLYNOMIAL(r, series), r, splat(1));
}

INLINE Floats vector_exp(Floats x) {
    const float rounder = 0x1.8p23F;
    x = at_most(at_least(x, splat(-104.0F)), splat(89.0F));
    Floats shifted = multiply_add(x, splat(0x1.715476p0F), splat(rounder));
    Floats y = exp_of_remainder(x, shifted - rounder);
    /* 2^n in two factors, since near either end of the range it is no normal float itself. */
    Bits whole = (Bits)shifted << 23, half = (Bits)shifted >> 1 << 23;
    return y * (Floats)(half + (127U << 23)) * (Floats)(whole - half + (127U << 23));
}

INLINE Floats vector_sigmoid(Floats x) {
    Floats e = vector_exp(-magnitude(x));
    return pick(x < 0, e, splat(1)) / (1 + e);
}

INLINE Floats vector_tanh(Floats x) {
    /* (tanh(x) / x - 1) / x^2 in x^2, for |x| <= 0.625; past that nothing cancels in the quotient
     */
    static const float series[] = {-0.00571700046F, 0.0206505489F, -0.0537434854F, 0.133314908F,
                                   -0.333332837F};
    Floats size = magnitude(x), square = x * x;
    Floats near = multiply_add(POLYNOMIAL(square, series) * square, size, size);
    return with_sign_of(pick(size < 0.625F, near, 1 - 2 / (vector_exp(2 * size) + 1)), x);
}

INLINE Floats vector_erf(Floats x) {
    /* erf(x) / x as a ratio of polynomials in x^2, for |x| <= 3.92; past that it rounds to 1 */
    static const float above[] = {2.05004881e-06F, 0.000284883368F, 0.00376571133F,
                                  0.0527490079F,   0.190408856F,    1.12837911F};
    static const float below[] = {3.80913516e-05F, 0.00116255565F, 0.0149694057F,
                                  0.114110067F,    0.502078176F,   1.0F};
    Floats size = at_most(magnitude(x), splat(3.92F)), square = size * size;
    Floats y = size * (POLYNOMIAL(square, above) / POLYNOMIAL(square, below));
    return with_sign_of(pick(size >= 3.92F, splat(1), at_most(y, splat(1))), x);
}
