/* Turns an expression into an elementwise loop. The map_*.c files hold the loops. */
#pragma once
#include "tuned/vector/elementwise.h"
#include "tuned/vector/wide.h"

typedef struct {
    UnaryLoop unary[FAST_UNARY_COUNT];
    BinaryLoop binary[FAST_BINARY_COUNT];
} Loops;

/* These three serve float32, float16 and bfloat16 alike. */
extern const Loops FAST_TABLE(arithmetic_loops), FAST_TABLE(function_loops),
    FAST_TABLE(activation_loops);
/* Integers, bool and double, by type. */
extern const Loops *const NARROW_TABLE(native_loops)[TYPE_COUNT];

#define MAYBE_UNUSED __attribute__((unused))

#define UNARY_HEAD(name)                                                                           \
    static void name(MAYBE_UNUSED const LoopSetting *restrict setting, const void *restrict from,  \
                     void *restrict to, int64_t count)

#define BINARY_HEAD(name)                                                                          \
    static void name(MAYBE_UNUSED const LoopSetting *restrict setting, const void *restrict left,  \
                     int64_t left_step, const void *restrict right, int64_t right_step,            \
                     void *restrict to, int64_t count)

#define PARAMETERS                                                                                 \
    MAYBE_UNUSED const Floats first = splat((float)setting->parameters[0]),                        \
                              second = splat((float)setting->parameters[1])

/* A cheap loop is compiled for each type. A costly one is compiled once, and tests the type as it
 * goes, which costs little beside its arithmetic. */
#define CHEAP(LOOP, expression)                                                                    \
    if (setting->type == TYPE_FLOAT) {                                                             \
        LOOP(TYPE_FLOAT, expression)                                                               \
    } else if (setting->type == TYPE_FLOAT16) {                                                    \
        LOOP(TYPE_FLOAT16, expression)                                                             \
    } else {                                                                                       \
        LOOP(TYPE_BFLOAT16, expression)                                                            \
    }

#define COSTLY(LOOP, expression)                                                                   \
    const Type type = setting->type;                                                               \
    LOOP(type, expression)

/* Two vectors at a time, so that one's long chain of steps fills the other's waits. */
#define EACH_X(type, expression)                                                                   \
    for (int64_t i = 0; i < count; i += 2 * (int64_t)LANES) {                                      \
        Floats pair[2];                                                                            \
        fetch_pair(type, from, i);                                                                 \
        if (!streaming)                                                                            \
            fetch_pair(type, to, i);                                                               \
        load_pair(type, from, i, pair);                                                            \
        _Pragma("GCC unroll 2") for (int k = 0; k < 2; k++) {                                      \
            Floats x = pair[k];                                                                    \
            pair[k] = (expression);                                                                \
        }                                                                                          \
        put_pair(type, streaming, to, i, pair);                                                    \
    }

#define EACH_A_B(type, expression)                                                                 \
    for (int64_t i = 0; i < count; i += 2 * (int64_t)LANES) {                                      \
        Floats pair[2], other[2];                                                                  \
        fetch_pair(type, left, i * left_step);                                                     \
        fetch_pair(type, right, i * right_step);                                                   \
        if (!streaming)                                                                            \
            fetch_pair(type, to, i);                                                               \
        load_pair(type, left, i * left_step, pair);                                                \
        load_pair(type, right, i * right_step, other);                                             \
        _Pragma("GCC unroll 2") for (int k = 0; k < 2; k++) {                                      \
            Floats a = pair[k], b = other[k];                                                      \
            pair[k] = (expression);                                                                \
        }                                                                                          \
        put_pair(type, streaming, to, i, pair);                                                    \
    }

/* The expression sees `x`, or `a` and `b`, and the parameters `first` and `second`. */
#define UNARY(COST, name, expression)                                                              \
    UNARY_HEAD(name) {                                                                             \
        PARAMETERS;                                                                                \
        const bool streaming = can_stream(setting, to);                                            \
        COST(EACH_X, expression)                                                                   \
    }

#define BINARY(COST, name, expression)                                                             \
    BINARY_HEAD(name) {                                                                            \
        PARAMETERS;                                                                                \
        const bool streaming = can_stream(setting, to);                                            \
        COST(EACH_A_B, expression)                                                                 \
    }

/* bfloat16 is split into even and odd elements, which takes no shuffle. */
INLINE void load_pair(Type type, const void *from, int64_t index, Floats *pair) {
    if (type == TYPE_BFLOAT16) {
        Bits both;
        memcpy(&both, (const uint16_t *)from + index, sizeof both);
        pair[0] = (Floats)(both << 16);
        pair[1] = (Floats)(both & 0xFFFF0000U);
    } else {
        pair[0] = load_as(type, from, index);
        pair[1] = load_as(type, from, index + LANES);
    }
}

INLINE void store_pair(Type type, void *to, int64_t index, const Floats *pair) {
    if (type == TYPE_BFLOAT16) {
        Bits both =
            rounded_to_bfloat16(pair[0]) >> 16 | (rounded_to_bfloat16(pair[1]) & 0xFFFF0000U);
        memcpy((uint16_t *)to + index, &both, sizeof both);
    } else {
        store_as(type, to, index, pair[0]);
        store_as(type, to, index + LANES, pair[1]);
    }
}

INLINE bool can_stream(const LoopSetting *setting, const void *to) {
    return LANES >= 8 && setting->past_cache && (uintptr_t)to % 64 == 0;
}

INLINE void put_pair(Type type, bool streaming, void *to, int64_t index, const Floats *pair) {
    if (type == TYPE_FLOAT && streaming) {
        stream((float *)to + index, pair[0]);
        stream((float *)to + index + LANES, pair[1]);
    } else {
        store_pair(type, to, index, pair);
    }
}
