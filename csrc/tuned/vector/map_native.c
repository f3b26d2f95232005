/* Loops for integers, bool and double. Each is scalar code over one chunk, which the compiler
 * turns into vectors where the hardware has the operation. */
#include "tuned/vector/map.h"
#include <math.h>

#define EACH_IN_CHUNKS                                                                             \
    for (int64_t i = 0; i < count; i += CHUNK)                                                     \
    _Pragma("GCC unroll 1") for (int64_t k = 0; k < CHUNK; k++)

/* A mask in place of a branch, which would keep a loop scalar. */
#define ALL_IF(T, condition) ((T)(0 - (T)(condition)))

/* From elements of C type T to results of C type R. */
#define ONE(name, T, R, expression)                                                                \
    UNARY_HEAD(name) {                                                                             \
        EACH_IN_CHUNKS {                                                                           \
            T x = ((const T *)from)[i + k];                                                        \
            ((R *)to)[i + k] = (R)(expression);                                                    \
        }                                                                                          \
    }

#define TWO(name, T, R, expression)                                                                \
    BINARY_HEAD(name) {                                                                            \
        EACH_IN_CHUNKS {                                                                           \
            T a = ((const T *)left)[i * left_step + k],                                            \
              b = ((const T *)right)[i * right_step + k];                                          \
            ((R *)to)[i + k] = (R)(expression);                                                    \
        }                                                                                          \
    }

#define CLIP(name, T)                                                                              \
    ONE(clip_##name, T, T,                                                                         \
        lower_##name(higher_##name(x, (T)setting->parameters[0]), (T)setting->parameters[1]))

/* a > b is b < a. */
#define SWAPPED(name, other)                                                                       \
    BINARY_HEAD(name) { other(setting, right, right_step, left, left_step, to, count); }

#define ORDER(name, T)                                                                             \
    __attribute__((noinline)) TWO(less_##name, T, uint8_t, a < b)                                  \
        __attribute__((noinline)) TWO(less_or_equal_##name, T, uint8_t, a <= b)                    \
            SWAPPED(greater_##name, less_##name)                                                   \
                SWAPPED(greater_or_equal_##name, less_or_equal_##name)

#define ORDER_ENTRIES(name)                                                                        \
    [FAST_LESS] = less_##name, [FAST_LESS_OR_EQUAL] = less_or_equal_##name,                        \
    [FAST_GREATER] = greater_##name, [FAST_GREATER_OR_EQUAL] = greater_or_equal_##name,            \
    [FAST_MAX] = max_##name, [FAST_MIN] = min_##name

/* Shifts by the amount modulo n. AVX2 cannot shift 8 or 16 bits by each lane's own amount, so those
 * go by one bit of the amount at a time. */
#define SHIFT(name, n, T, op)                                                                      \
    INLINE T name##_step(T x, T by, int bit) {                                                     \
        T moved = (T)(x op bit), chosen = (T)(by & bit);                                           \
        return chosen ? moved : x;                                                                 \
    }                                                                                              \
    INLINE T name(T x, T by) {                                                                     \
        if ((n) > 16)                                                                              \
            return (T)(x op(by & ((n) - 1)));                                                      \
        x = name##_step(name##_step(name##_step(x, by, 1), by, 2), by, 4);                         \
        return (n) > 8 ? name##_step(x, by, 8) : x;                                                \
    }

/* What is the same for a signed and an unsigned type. The `1U` keeps 16-bit operands from being
 * promoted to int, which must not overflow. */
#define WIDTH(n, T)                                                                                \
    ONE(neg_##n, T, T, 0U - x)                                                                     \
    ONE(not_##n, T, T, ~x)                                                                         \
    TWO(add_##n, T, T, a + b)                                                                      \
    TWO(sub_##n, T, T, a - b)                                                                      \
    TWO(mul_##n, T, T, 1U * a * b)                                                                 \
    TWO(and_##n, T, T, (a & b))                                                                    \
    TWO(or_##n, T, T, a | b)                                                                       \
    TWO(xor_##n, T, T, a ^ b)                                                                      \
    TWO(equal_##n, T, uint8_t, a == b)                                                             \
    SHIFT(left_by_##n, n, T, <<)                                                                   \
    TWO(shift_left_##n, T, T, left_by_##n(a, b) & ALL_IF(T, b < (n)))

/* Up to 32 bits a double's quotient truncates to the right integer, and doubles divide as vectors.
 * A divisor that would trap is replaced by 1, which also gives the remainder that is wanted. */
#define INTEGER(name, n, T)                                                                        \
    INLINE T divisor_##name(T b) {                                                                 \
        return (T)(b + (b == 0) + 2 * (IS_SIGNED(T) & (b == (T) - 1)));                            \
    }                                                                                              \
    INLINE T quotient_##name(T a, T b) {                                                           \
        return (n) > 32 ? (T)(a / divisor_##name(b)) : (T)((double)a / (double)divisor_##name(b)); \
    }                                                                                              \
    INLINE T rest_##name(T a, T b) { return (T)(a - quotient_##name(a, b) * divisor_##name(b)); }  \
    ORDER(name, T)                                                                                 \
    SHIFT(right_by_##name, n, T, >>)                                                               \
    INLINE T higher_##name(T a, T b) { return a > b ? a : b; }                                     \
    INLINE T lower_##name(T a, T b) { return a < b ? a : b; }                                      \
    CLIP(name, T)                                                                                  \
    TWO(max_##name, T, T, higher_##name(a, b))                                                     \
    TWO(min_##name, T, T, lower_##name(a, b))                                                      \
    TWO(fmod_##name, T, T, rest_##name(a, b))

#define IS_SIGNED(T) ((T) - 1 < 1)

#define WIDTH_ENTRIES(n)                                                                           \
    [FAST_ADD] = add_##n, [FAST_SUB] = sub_##n, [FAST_MUL] = mul_##n, [FAST_AND] = and_##n,        \
    [FAST_OR] = or_##n, [FAST_XOR] = xor_##n, [FAST_EQUAL] = equal_##n,                            \
    [FAST_SHIFT_LEFT] = shift_left_##n

#define INTEGER_ENTRIES(name, n)                                                                   \
    WIDTH_ENTRIES(n), ORDER_ENTRIES(name), [FAST_DIV] = div_##name, [FAST_FMOD] = fmod_##name,     \
                                           [FAST_SHIFT_RIGHT] = shift_right_##name

#define INTEGERS(n, S, U)                                                                          \
    WIDTH(n, U)                                                                                    \
    INTEGER(int##n, n, S)                                                                          \
    INTEGER(uint##n, n, U)                                                                         \
    INLINE S floored_##n(S rest, S b) {                                                            \
        return (S)(rest + (b & ALL_IF(S, rest != 0) & ((rest ^ b) >> ((n) - 1))));                 \
    }                                                                                              \
    INLINE U signed_quotient_##n(S a, S b) {                                                       \
        U quotient = (U)quotient_int##n(a, b);                                                     \
        return (U)(((quotient ^ ALL_IF(U, b == -1)) + (b == -1)) & ALL_IF(U, b != 0));             \
    }                                                                                              \
    ONE(abs_##n, S, U, x < 0 ? 0U - (U)x : (U)x)                                                   \
    ONE(sign_##n, S, S, (x > 0) - (x < 0))                                                         \
    ONE(relu_##n, S, S, x > 0 ? x : 0)                                                             \
    TWO(div_int##n, S, U, signed_quotient_##n(a, b))                                               \
    TWO(div_uint##n, U, U, quotient_uint##n(a, b) & ALL_IF(U, b != 0))                             \
    TWO(mod_##n, S, S, floored_##n(rest_int##n(a, b), b))                                          \
    TWO(shift_right_int##n, S, S, right_by_int##n(a, (U)b < (n) ? b : (n) - 1))                    \
    TWO(shift_right_uint##n, U, U, right_by_uint##n(a, b) & ALL_IF(U, b < (n)))                    \
    static const Loops INT##n##_LOOPS = {{[FAST_NEG] = neg_##n,                                    \
                                          [FAST_NOT] = not_##n,                                    \
                                          [FAST_ABS] = abs_##n,                                    \
                                          [FAST_SIGN] = sign_##n,                                  \
                                          [FAST_RELU] = relu_##n,                                  \
                                          [FAST_CLIP] = clip_int##n},                              \
                                         {INTEGER_ENTRIES(int##n, n), [FAST_MOD] = mod_##n}};      \
    static const Loops UINT##n##_LOOPS = {                                                         \
        {[FAST_NOT] = not_##n, [FAST_CLIP] = clip_uint##n},                                        \
        {INTEGER_ENTRIES(uint##n, n), [FAST_MOD] = fmod_uint##n}}

INTEGERS(8, int8_t, uint8_t);
INTEGERS(16, int16_t, uint16_t);
INTEGERS(32, int32_t, uint32_t);
INTEGERS(64, int64_t, uint64_t);

/* Any byte but zero is true. */
ONE(not_bool, uint8_t, uint8_t, !x)
TWO(and_bool, uint8_t, uint8_t, (a != 0) & (b != 0))
TWO(or_bool, uint8_t, uint8_t, (a | b) != 0)
TWO(xor_bool, uint8_t, uint8_t, !a != !b)
TWO(equal_bool, uint8_t, uint8_t, !a == !b)

static const Loops BOOL_LOOPS = {
    {[FAST_NOT] = not_bool},
    {[FAST_AND] = and_bool, [FAST_OR] = or_bool, [FAST_XOR] = xor_bool, [FAST_EQUAL] = equal_bool}};

INLINE double higher_double(double a, double b) { return ((a > b) | (a != a)) ? a : b; }
INLINE double lower_double(double a, double b) { return ((a < b) | (a != a)) ? a : b; }

ORDER(double, double)
CLIP(double, double)
ONE(abs_double, double, double, fabs(x))
ONE(neg_double, double, double, -x)
ONE(relu_double, double, double, x <= 0 ? 0 : x)
ONE(sqrt_double, double, double, sqrt(x))
ONE(reciprocal_double, double, double, 1 / x)
TWO(add_double, double, double, a + b)
TWO(sub_double, double, double, a - b)
TWO(mul_double, double, double, (a * b))
TWO(div_double, double, double, a / b)
TWO(max_double, double, double, higher_double(a, b))
TWO(min_double, double, double, lower_double(a, b))
TWO(equal_double, double, uint8_t, a == b)

static const Loops DOUBLE_LOOPS = {{[FAST_ABS] = abs_double,
                                    [FAST_CLIP] = clip_double,
                                    [FAST_NEG] = neg_double,
                                    [FAST_RELU] = relu_double,
                                    [FAST_SQRT] = sqrt_double,
                                    [FAST_RECIPROCAL] = reciprocal_double},
                                   {[FAST_ADD] = add_double,
                                    [FAST_SUB] = sub_double,
                                    [FAST_MUL] = mul_double,
                                    [FAST_DIV] = div_double,
                                    [FAST_EQUAL] = equal_double,
                                    ORDER_ENTRIES(double)}};

const Loops *const FAST_TABLE(native_loops)[TYPE_COUNT] = {
    [TYPE_INT8] = &INT8_LOOPS,     [TYPE_UINT8] = &UINT8_LOOPS,   [TYPE_INT16] = &INT16_LOOPS,
    [TYPE_UINT16] = &UINT16_LOOPS, [TYPE_INT32] = &INT32_LOOPS,   [TYPE_UINT32] = &UINT32_LOOPS,
    [TYPE_INT64] = &INT64_LOOPS,   [TYPE_UINT64] = &UINT64_LOOPS, [TYPE_BOOL] = &BOOL_LOOPS,
    [TYPE_DOUBLE] = &DOUBLE_LOOPS,
};
