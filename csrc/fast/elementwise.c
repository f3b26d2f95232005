#include "fast/elementwise.h"
#include "fast/functions.h"
#include "fast/storage.h"

typedef Floats (*UnaryFunction)(Floats x);
typedef Floats (*BinaryFunction)(Floats a, Floats b);

INLINE Floats relu(Floats x) { return at_least(x, splat(0)); }
INLINE Floats add(Floats a, Floats b) { return a + b; }
INLINE Floats subtract(Floats a, Floats b) { return a - b; }
INLINE Floats multiply(Floats a, Floats b) { return a * b; }
INLINE Floats divide(Floats a, Floats b) { return a / b; }

INLINE void map_unary(UnaryFunction f, Type type, const void *x, void *y, int64_t count) {
    int64_t i = 0;
#pragma GCC unroll 2
    for (; i + LANES <= count; i += LANES)
        store_as(type, y, i, f(load_as(type, x, i)));
    if (i < count)
        store_part(type, y, i, count - i, f(load_part(type, x, i, count - i)));
}

INLINE void map_binary(BinaryFunction f, Type type, const void *a, int64_t a_step, const void *b,
                       int64_t b_step, void *y, int64_t count) {
    Floats left = load_repeated(type, a), right = load_repeated(type, b);
    int64_t i = 0;
    if (a_step && b_step)
        for (; i + LANES <= count; i += LANES)
            store_as(type, y, i, f(load_as(type, a, i), load_as(type, b, i)));
    else
        for (; i + LANES <= count; i += LANES)
            store_as(type, y, i,
                     f(a_step ? load_as(type, a, i) : left, b_step ? load_as(type, b, i) : right));
    if (i < count)
        store_part(type, y, i, count - i,
                   f(a_step ? load_part(type, a, i, count - i) : left,
                     b_step ? load_part(type, b, i, count - i) : right));
}

#define UNARY_LOOP(f, type)                                                                        \
    static void f##_##type(const void *x, void *y, int64_t count, const double *parameters) {      \
        (void)parameters;                                                                          \
        map_unary(f, type, x, y, count);                                                           \
    }

#define BINARY_LOOP(f, type)                                                                       \
    static void f##_##type(const void *a, int64_t a_step, const void *b, int64_t b_step, void *y,  \
                           int64_t count) {                                                        \
        map_binary(f, type, a, a_step, b, b_step, y, count);                                       \
    }

#define DEFINE(LOOP, f) LOOP(f, TYPE_FLOAT) LOOP(f, TYPE_FLOAT16) LOOP(f, TYPE_BFLOAT16)
#define LOOPS(f) {f##_TYPE_FLOAT, f##_TYPE_FLOAT16, f##_TYPE_BFLOAT16}

DEFINE(UNARY_LOOP, magnitude)
DEFINE(UNARY_LOOP, relu)
DEFINE(UNARY_LOOP, vector_sigmoid)
DEFINE(UNARY_LOOP, square_root)
DEFINE(UNARY_LOOP, vector_exp)
DEFINE(UNARY_LOOP, vector_erf)
DEFINE(BINARY_LOOP, add)
DEFINE(BINARY_LOOP, subtract)
DEFINE(BINARY_LOOP, multiply)
DEFINE(BINARY_LOOP, divide)

static int column(Type type) {
    return type == TYPE_FLOAT ? 0 : type == TYPE_FLOAT16 ? 1 : type == TYPE_BFLOAT16 ? 2 : -1;
}

static UnaryLoop find_unary(FastUnary op, Type type) {
    static const UnaryLoop loops[FAST_UNARY_COUNT][3] = {
        [FAST_ABS] = LOOPS(magnitude),          [FAST_RELU] = LOOPS(relu),
        [FAST_SIGMOID] = LOOPS(vector_sigmoid), [FAST_SQRT] = LOOPS(square_root),
        [FAST_EXP] = LOOPS(vector_exp),         [FAST_ERF] = LOOPS(vector_erf),
    };
    return column(type) < 0 ? NULL : loops[op][column(type)];
}

static BinaryLoop find_binary(FastBinary op, Type type) {
    static const BinaryLoop loops[FAST_BINARY_COUNT][3] = {
        [FAST_ADD] = LOOPS(add),
        [FAST_SUB] = LOOPS(subtract),
        [FAST_MUL] = LOOPS(multiply),
        [FAST_DIV] = LOOPS(divide),
    };
    return column(type) < 0 ? NULL : loops[op][column(type)];
}

const FastElementwise FAST_TABLE(fast_elementwise) = {find_unary, find_binary};
