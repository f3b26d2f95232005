/* Vector loops for elementwise operators. */
#pragma once
#include "core/dispatch.h"
#include "core/types.h"

typedef enum {
    NO_FAST_UNARY,
    FAST_ABS,
    FAST_RELU,
    FAST_SIGMOID,
    FAST_SQRT,
    FAST_EXP,
    FAST_ERF,
    FAST_UNARY_COUNT
} FastUnary;

typedef enum {
    NO_FAST_BINARY,
    FAST_ADD,
    FAST_SUB,
    FAST_MUL,
    FAST_DIV,
    FAST_BINARY_COUNT
} FastBinary;

typedef void (*UnaryLoop)(const void *x, void *y, int64_t count, const double *parameters);
/* A step is 1, or 0 for an operand that is broadcast. */
typedef void (*BinaryLoop)(const void *a, int64_t a_step, const void *b, int64_t b_step, void *y,
                           int64_t count);

/* Each gives NULL if it has no loop for the operator in that type. */
typedef struct {
    UnaryLoop (*unary)(FastUnary op, Type type);
    BinaryLoop (*binary)(FastBinary op, Type type);
} FastElementwise;

DECLARE_FAST(FastElementwise, fast_elementwise);
