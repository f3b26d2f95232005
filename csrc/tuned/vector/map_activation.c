/* Loops for the activations and the gated units, in float32 and the 16-bit floats. */
#include "tuned/vector/logarithm.h"
#include "tuned/vector/map.h"

INLINE Floats unit_range(Floats x) { return at_least(at_most(x, splat(1)), splat(0)); }
INLINE Floats leaky(Floats x, Floats slope) { return pick(x < 0, slope * x, x); }

INLINE Floats shrink(Floats x, Floats lambd, Floats bias) {
    return pick(x < -lambd, x + bias, only(x > lambd, x - bias));
}

INLINE Floats softplus(Floats x) {
    Scaled e = scaled_exp(at_least(-magnitude(x), splat(EXP_VANISHES)));
    return at_least(x, splat(0)) + finite_log1p(e.head * e.scale, NOTHING);
}

/* tanh(log(1 + e)) is e (e + 2) / (e (e + 2) + 2), or e / (e + 2 / (e + 2)). */
INLINE Floats mish(Floats x) {
    Scaled parts = scaled_exp(at_most(at_least(x, splat(EXP_VANISHES)), splat(20)));
    Floats e = parts.head * parts.scale;
    return pick(x > 20, x, x * (parts.head / (e + 2 / (e + 2))) * parts.scale);
}

INLINE Floats selu(Floats x, Floats alpha, Floats gamma) {
    return pick(x > 0, gamma * x, gamma * alpha * with_sign_of(negative_expm1(x), x));
}

/* For a positive alpha. A tiny quotient may have underflowed, and there the result is x. */
INLINE Floats celu(Floats x, Floats alpha) {
    Floats t = x / alpha;
    return pick(t < -0x1p-26F, alpha * negative_expm1(t), x);
}

INLINE Floats swish(Floats x, Floats alpha) {
    Floats t = alpha * x, down = -magnitude(t), error = fused(alpha, x, -t);
    error = only(down > EXP_VANISHES, (Floats)((Bits)error ^ (~(Bits)t & SIGN_BIT)));
    Scaled e = corrected_exp(at_least(down, splat(EXP_VANISHES)), error);
    return pick(t < 0, x * e.head * e.scale, x) / multiply_add(e.head, e.scale, splat(1));
}

/* x / (1 + 2^t), where t = x (linear + cubic x^2). The power would magnify the rounding of t, so
 * that is made up for. The denominator is scaled by 2^-30, and is infinite at the lower bound. */
INLINE Floats gelu_tanh(Floats x) {
    const double linear = -2 * M_2_SQRTPI * M_SQRT1_2 * M_LOG2E, cubic = 0.044715 * linear;
    const float rounder = ROUNDER + (127 - 30), short_linear = -0x1.26afp1F;
    const Floats short_cubic = splat((float)cubic);
    Floats z = at_most(at_least(x, splat(-10.89F)), splat(6)), square = z * z;
    Floats factor = multiply_add(square, short_cubic, splat(short_linear));
    Floats error = multiply_add(square, splat((float)(cubic - (float)cubic)),
                                splat((float)(linear - short_linear)));
    error = multiply_add(fused(z, z, -square), short_cubic, error) +
            fused(square, short_cubic, short_linear - factor);
    Floats shifted = multiply_add(z, factor, splat(rounder));
    Floats r = multiply_add(z, error, fused(z, factor, rounder - shifted));
    Pade e = pade(r, M_LN2);
    Floats above = multiply_add(r, e.odd, e.even), below = multiply_add(-r, e.odd, e.even);
    Floats share = below / multiply_add((Floats)((Bits)shifted << 23), above, below * 0x1p-30F);
    return pick(x > 6, x, x * share * 0x1p-30F);
}

/* max(x, 0) less |x| times the normal distribution's tail, so that nothing cancels. */
INLINE Floats gelu(Floats x) {
    /* The tail is exp(-x^2 / 2) / (2 + x (limit - above / below)), for 0 <= x <= 14.6; past that
     * the product underflows. In this form the polynomials' rounding counts for little. */
    static const float above[] = {0.00818880876F, 0.0708943291F, 0.262142361F, 0.455414247F};
    static const float below[] = {0.00409830222F, 0.0405101739F, 0.182867244F, 0.437796742F, 0.5F};
    const float limit = 2.50659826F;
    Floats size = at_most(magnitude(x), splat(14.6F)), half = -0.5F * size, t = half * size;
    Scaled e = corrected_exp(t, fused(half, size, -t));
    Floats slope = limit - POLYNOMIAL(size, above) / POLYNOMIAL(size, below);
    Floats ratio = size / multiply_add(size, slope, splat(2));
    return x * only(x > 0, splat(1)) - ratio * e.head * e.scale;
}

UNARY(CHEAP, relu_loop, only(~(x <= 0), x))
UNARY(CHEAP, leaky_relu_loop, leaky(x, first))
UNARY(CHEAP, thresholded_relu_loop, only(x > first, x))
UNARY(CHEAP, shrink_loop, shrink(x, first, second))
UNARY(CHEAP, hard_sigmoid_loop, unit_range(fused(first, x, second)))
UNARY(CHEAP, hard_swish_loop, unit_range((x + 3) * (1.0F / 6)) * x)
UNARY(CHEAP, softsign_loop, x / (1 + magnitude(x)))
UNARY(CHEAP, sigmoid_loop, vector_sigmoid(x))
UNARY(COSTLY, softplus_loop, softplus(x))
UNARY(COSTLY, mish_loop, mish(x))
UNARY(COSTLY, elu_loop, pick(x < 0, negative_expm1(x) * first, x))
UNARY(COSTLY, selu_loop, selu(x, first, second))
UNARY(COSTLY, celu_loop, celu(x, first))
UNARY(COSTLY, swish_loop, swish(x, first))
UNARY(COSTLY, gelu_loop, gelu(x))
UNARY(CHEAP, gelu_tanh_loop, gelu_tanh(x))
BINARY(CHEAP, prelu_loop, leaky(a, b))
BINARY(COSTLY, swiglu_loop, swish(a, first) * b)
BINARY(COSTLY, geglu_loop, gelu(a) * b)
BINARY(COSTLY, geglu_tanh_loop, gelu_tanh(a) * b)

const Loops FAST_TABLE(activation_loops) = {
    .unary = {[FAST_RELU] = relu_loop,
              [FAST_LEAKY_RELU] = leaky_relu_loop,
              [FAST_THRESHOLDED_RELU] = thresholded_relu_loop,
              [FAST_SHRINK] = shrink_loop,
              [FAST_HARD_SIGMOID] = hard_sigmoid_loop,
              [FAST_HARD_SWISH] = hard_swish_loop,
              [FAST_SOFTSIGN] = softsign_loop,
              [FAST_SIGMOID] = sigmoid_loop,
              [FAST_SOFTPLUS] = softplus_loop,
              [FAST_MISH] = mish_loop,
              [FAST_ELU] = elu_loop,
              [FAST_SELU] = selu_loop,
              [FAST_CELU] = celu_loop,
              [FAST_SWISH] = swish_loop,
              [FAST_GELU] = gelu_loop,
              [FAST_GELU_TANH] = gelu_tanh_loop},
    .binary = {[FAST_PRELU] = prelu_loop,
               [FAST_SWIGLU] = swiglu_loop,
               [FAST_GEGLU] = geglu_loop,
               [FAST_GEGLU_TANH] = geglu_tanh_loop},
};
