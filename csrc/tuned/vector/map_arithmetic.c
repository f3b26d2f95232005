/* Loops for arithmetic and comparisons, in float32 and the 16-bit floats. */
#include "tuned/vector/map.h"
#include "tuned/vector/rounding.h"

/* As in the plain kernels, a NaN wins, and of two zeros the second. */
INLINE Floats greater_of(Floats a, Floats b) { return pick(a != a, a, at_least(b, a)); }
INLINE Floats lesser_of(Floats a, Floats b) { return pick(a != a, a, at_most(b, a)); }

INLINE Floats sign(Floats x) { return pick(x != x, x, only(x != 0, with_sign_of(splat(1), x))); }

/* Unlike sqrt, pow gives a positive result for negative zero and negative infinity. */
INLINE Floats pow_half(Floats x) { return pick(x == -INFINITY, -x, square_root(x + 0)); }

static __attribute__((noinline, cold)) Floats fmod_by_libm(Mask lanes, Floats a, Floats b,
                                                           Floats y) {
    for (int i = 0; i < LANES; i++)
        if (lanes[i])
            y[i] = fmodf(a[i], b[i]);
    return y;
}

/* A small quotient is right or, rounded up, one too great. Either way the remainder is exact. */
INLINE Floats truncated_mod(Floats a, Floats b) {
    Floats size = magnitude(a), divisor = magnitude(b), quotient = size / divisor;
    Floats rest = fused(-integer_below(quotient), divisor, size);
    rest = with_sign_of(rest + only(rest < 0, divisor), a);
    Mask hard = ~((quotient < 0x1p23F) & (divisor < INFINITY));
    return any_lane(hard) ? fmod_by_libm(hard, a, b, rest) : rest;
}

INLINE Floats floored_mod(Floats a, Floats b) {
    Floats rest = truncated_mod(a, b);
    return pick(rest == 0, with_sign_of(splat(0), b), pick((rest < 0) ^ (b < 0), rest + b, rest));
}

UNARY(CHEAP, abs_loop, magnitude(x))
UNARY(CHEAP, neg_loop, -x)
UNARY(CHEAP, sign_loop, sign(x))
UNARY(CHEAP, reciprocal_loop, 1 / x)
UNARY(CHEAP, sqrt_loop, square_root(x))
UNARY(CHEAP, ceil_loop, -integer_below(-x))
UNARY(CHEAP, floor_loop, integer_below(x))
UNARY(CHEAP, round_loop, nearest_integer(x))
UNARY(CHEAP, clip_loop, lesser_of(greater_of(x, first), second))
UNARY(CHEAP, square_loop, (x * x))
UNARY(CHEAP, cube_loop, (x * x * x))
UNARY(CHEAP, pow_half_loop, pow_half(x))
BINARY(CHEAP, add_loop, a + b)
BINARY(CHEAP, sub_loop, a - b)
BINARY(CHEAP, mul_loop, (a * b))
BINARY(CHEAP, div_loop, a / b)
BINARY(CHEAP, max_loop, greater_of(a, b))
BINARY(CHEAP, min_loop, lesser_of(a, b))
BINARY(CHEAP, mean_loop, (a + b) / first)
BINARY(COSTLY, mod_loop, floored_mod(a, b))
BINARY(COSTLY, fmod_loop, truncated_mod(a, b))

enum { MASKS = LANES == 16 ? 2 : 4 }; /* no more than a chunk */

/* That many masks, as bools. */
INLINE void store_bools(void *to, int64_t index, const Mask *masks) {
#if defined(__AVX512F__)
    for (int k = 0; k < MASKS; k++)
        _mm_storeu_si128((__m128i_u *)((uint8_t *)to + index) + k,
                         _mm_maskz_set1_epi8(_mm512_movepi32_mask((__m512i)masks[k]), 1));
#elif defined(__AVX2__)
    __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32((__m256i)masks[0], (__m256i)masks[1]),
                                       _mm256_packs_epi32((__m256i)masks[2], (__m256i)masks[3]));
    bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    Bits bools = (Bits)bytes & 0x01010101;
    memcpy((uint8_t *)to + index, &bools, sizeof bools);
#else
    int32_t lanes[4 * LANES];
    memcpy(lanes, masks, sizeof lanes);
    for (int i = 0; i < 4 * LANES; i++)
        ((uint8_t *)to)[index + i] = lanes[i] & 1;
#endif
}

INLINE Floats load_ahead(Type type, const void *from, int64_t index) {
    fetch_ahead(type, from, index);
    return load_as(type, from, index);
}

/* The expression sees the index `at`. */
#define EACH_TEST(stored, expression)                                                              \
    for (int64_t i = 0; i < count; i += MASKS * (int64_t)LANES) {                                  \
        const Type type = stored;                                                                  \
        Mask masks[MASKS];                                                                         \
        _Pragma("GCC unroll 4") for (int64_t k = 0; k < MASKS; k++) {                              \
            int64_t at = i + k * LANES;                                                            \
            masks[k] = (expression);                                                               \
        }                                                                                          \
        store_bools(to, i, masks);                                                                 \
    }

#define COMPARISON(name, relation)                                                                 \
    BINARY_HEAD(name) {                                                                            \
        CHEAP(EACH_TEST, load_ahead(type, left, at * left_step)                                    \
                             relation load_ahead(type, right, at * right_step))                    \
    }

COMPARISON(equal_loop, ==)
COMPARISON(less_loop, <)
COMPARISON(less_or_equal_loop, <=)
COMPARISON(greater_loop, >)
COMPARISON(greater_or_equal_loop, >=)

INLINE Mask is_nan(Floats x) { return x != x; }
INLINE Mask is_either(Floats x, Floats a, Floats b) { return (x == a) | (x == b); }

UNARY_HEAD(is_nan_loop){CHEAP(EACH_TEST, is_nan(load_ahead(type, from, at)))}

UNARY_HEAD(is_inf_loop) {
    Floats negative = splat(setting->parameters[0] != 0 ? -INFINITY : NAN);
    Floats positive = splat(setting->parameters[1] != 0 ? INFINITY : NAN);
    CHEAP(EACH_TEST, is_either(load_ahead(type, from, at), negative, positive))
}

const Loops FAST_TABLE(arithmetic_loops) = {
    .unary = {[FAST_ABS] = abs_loop,
              [FAST_NEG] = neg_loop,
              [FAST_SIGN] = sign_loop,
              [FAST_RECIPROCAL] = reciprocal_loop,
              [FAST_SQRT] = sqrt_loop,
              [FAST_CEIL] = ceil_loop,
              [FAST_FLOOR] = floor_loop,
              [FAST_ROUND] = round_loop,
              [FAST_CLIP] = clip_loop,
              [FAST_SQUARE] = square_loop,
              [FAST_CUBE] = cube_loop,
              [FAST_POW_HALF] = pow_half_loop,
              [FAST_IS_NAN] = is_nan_loop,
              [FAST_IS_INF] = is_inf_loop},
    .binary = {[FAST_ADD] = add_loop,
               [FAST_SUB] = sub_loop,
               [FAST_MUL] = mul_loop,
               [FAST_DIV] = div_loop,
               [FAST_MAX] = max_loop,
               [FAST_MIN] = min_loop,
               [FAST_MEAN] = mean_loop,
               [FAST_MOD] = mod_loop,
               [FAST_FMOD] = fmod_loop,
               [FAST_EQUAL] = equal_loop,
               [FAST_LESS] = less_loop,
               [FAST_LESS_OR_EQUAL] = less_or_equal_loop,
               [FAST_GREATER] = greater_loop,
               [FAST_GREATER_OR_EQUAL] = greater_or_equal_loop},
};
