/* The circular functions and their inverses, within a few ulps over all of float32. The
 * polynomials are minimax fits of (f(x) - x) / x^3 in x^2. */
#pragma once
#include "tuned/vector/rounding.h"

/* Three floats that add up to pi / 2. */
static const float HALF_PI = 0x1.921fb6p0F, HALF_PI_MIDDLE = -0x1.777a5cp-25F,
                   HALF_PI_LOW = -0x1.ee59dap-50F;

#define ODD_POLYNOMIAL(x, series) multiply_add(POLYNOMIAL((x) * (x), series) * ((x) * (x)), x, x)

INLINE Floats flip_sign(Floats x, Bits sign) { return (Floats)((Bits)x ^ (sign & SIGN_BIT)); }

INLINE Floats less_quarter_turns(Floats x, Floats n) {
    Floats r = fused(n, splat(-HALF_PI_MIDDLE), fused(n, splat(-HALF_PI), x));
    return multiply_add(n, splat(-HALF_PI_LOW), r);
}

static __attribute__((noinline, cold)) Floats by_libm(double (*f)(double), Mask lanes, Floats x,
                                                      Floats y) {
    for (int i = 0; i < LANES; i++)
        if (lanes[i])
            y[i] = (float)f(x[i]);
    return y;
}

/* A huge angle needs more digits of pi than three floats hold. */
INLINE Floats with_huge_angles(double (*f)(double), Floats x, Floats y) {
    Mask huge = magnitude(x) > 0x1p17F;
    return any_lane(huge) ? by_libm(f, huge, x, y) : y;
}

/* For |r| <= 1.6. */
INLINE Floats sin_near_zero(Floats r) {
    static const float series[] = {2.59978151e-06F, -0.000198069538F, 0.00833303109F,
                                   -0.166666582F};
    return at_least(at_most(ODD_POLYNOMIAL(r, series), splat(1)), splat(-1));
}

INLINE Floats vector_sin(Floats x) {
    Floats size = magnitude(x), shifted = multiply_add(size, splat((float)M_1_PI), splat(ROUNDER));
    Floats n = shifted - ROUNDER, y = sin_near_zero(less_quarter_turns(size, n + n));
    return with_huge_angles(sin, x, flip_sign(y, (Bits)shifted << 31 ^ (Bits)x));
}

/* cos(x) is sin(r) or its negative, where x = r + (2 n - 1) pi / 2. */
INLINE Floats vector_cos(Floats x) {
    Floats size = magnitude(x);
    Floats shifted = multiply_add(size, splat((float)M_1_PI), splat(0.5F)) + ROUNDER;
    Floats y = sin_near_zero(
        less_quarter_turns(size, multiply_add(shifted - ROUNDER, splat(2), splat(-1))));
    return with_huge_angles(cos, x, flip_sign(y, (Bits)shifted << 31));
}

INLINE Floats vector_tan(Floats x) {
    /* for |r| <= 0.81 */
    static const float series[] = {0.00473914342F, -0.000650207861F, 0.0114220614F, 0.0210551769F,
                                   0.0541040115F,  0.133322731F,     0.333333611F};
    Floats size = magnitude(x), shifted = multiply_add(size, splat((float)M_2_PI), splat(ROUNDER));
    Floats r = less_quarter_turns(size, shifted - ROUNDER), y = ODD_POLYNOMIAL(r, series);
    y = pick((Mask)((Bits)shifted << 31) < 0, -1 / y, y);
    return with_huge_angles(tan, x, flip_sign(y, (Bits)x));
}

/* asin(size) up to 1/2, and past that acos(size) / 2, which is asin(sqrt((1 - size) / 2)). */
INLINE Floats folded_asin(Floats size) {
    static const float series[] = {0.0421583056F, 0.0241847783F, 0.0454691499F, 0.0749530941F,
                                   0.166667521F};
    Mask far = size > 0.5F;
    Floats square = pick(far, multiply_add(size, splat(-0.5F), splat(0.5F)), size * size);
    Floats r = pick(far, square_root(square), size);
    return multiply_add(POLYNOMIAL(square, series) * square, r, r);
}

INLINE Floats vector_asin(Floats x) {
    Floats size = magnitude(x), y = folded_asin(size);
    return with_sign_of(pick(size > 0.5F, multiply_add(y, splat(-2), splat(HALF_PI)), y), x);
}

INLINE Floats vector_acos(Floats x) {
    Floats size = magnitude(x), y = with_sign_of(folded_asin(size), x);
    return pick(size > 0.5F, y + y + only(x < 0, splat(2 * HALF_PI)), HALF_PI - y);
}

INLINE Floats vector_atan(Floats x) {
    /* for |r| <= 1 */
    static const float series[] = {0.00292032817F, -0.0163664296F, 0.0432093292F, -0.0755198896F,
                                   0.106658921F,   -0.142110243F,  0.199937686F,  -0.333331525F};
    Floats size = magnitude(x), r = at_most(size, 1 / size), y = ODD_POLYNOMIAL(r, series);
    return with_sign_of(pick(size > 1, HALF_PI - y, y), x);
}
