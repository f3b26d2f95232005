/* Vector loops for elementwise operators. */
#pragma once
#include "core/types.h"
#include "tuned/dispatch.h"

typedef enum {
    NO_FAST_UNARY,
    FAST_ABS,
    FAST_NEG,
    FAST_SIGN,
    FAST_RECIPROCAL,
    FAST_SQRT,
    FAST_CEIL,
    FAST_FLOOR,
    FAST_ROUND,
    FAST_CLIP,
    FAST_NOT,
    FAST_IS_NAN,
    FAST_IS_INF,
    FAST_SQUARE,
    FAST_CUBE,
    FAST_POW_HALF,
    FAST_RELU,
    FAST_LEAKY_RELU,
    FAST_THRESHOLDED_RELU,
    FAST_SHRINK,
    FAST_HARD_SIGMOID,
    FAST_HARD_SWISH,
    FAST_SOFTSIGN,
    FIRST_COSTLY_UNARY,
    FAST_EXP = FIRST_COSTLY_UNARY,
    FAST_EXPM1,
    FAST_LOG,
    FAST_LOG1P,
    FAST_ERF,
    FAST_SIN,
    FAST_COS,
    FAST_ASIN,
    FAST_ACOS,
    FAST_ATAN,
    FAST_COSH,
    FAST_TANH,
    FAST_SIGMOID,
    FAST_ELU,
    FAST_SELU,
    FAST_CELU,
    FIRST_COSTLIEST_UNARY,
    FAST_POW_SCALAR = FIRST_COSTLIEST_UNARY,
    FAST_TAN,
    FAST_SINH,
    FAST_ASINH,
    FAST_ACOSH,
    FAST_ATANH,
    FAST_SOFTPLUS,
    FAST_MISH,
    FAST_SWISH,
    FAST_GELU,
    FAST_GELU_TANH,
    FAST_UNARY_COUNT
} FastUnary;

typedef enum {
    NO_FAST_BINARY,
    FAST_ADD,
    FAST_SUB,
    FAST_MUL,
    FAST_DIV,
    FAST_MOD,
    FAST_FMOD,
    FAST_POW,
    FAST_MAX,
    FAST_MIN,
    FAST_MEAN, /* the sum, divided by the parameter */
    FAST_PRELU,
    FAST_SWIGLU,
    FAST_GEGLU,
    FAST_GEGLU_TANH,
    FAST_EQUAL,
    FAST_LESS,
    FAST_LESS_OR_EQUAL,
    FAST_GREATER,
    FAST_GREATER_OR_EQUAL,
    FAST_AND,
    FAST_OR,
    FAST_XOR,
    FAST_SHIFT_LEFT,
    FAST_SHIFT_RIGHT,
    FAST_BINARY_COUNT
} FastBinary;

/* Loops take whole chunks only, so that none needs a second copy of its code for a row's end. */
enum { CHUNK = 32 };

/* What stays the same for a whole tensor. */
typedef struct {
    Type type, result;
    double parameters[2];
    bool past_cache; /* the operands and the result will not all stay in cache */
} LoopSetting;

/* Past the cache a loop's stores may stream, and other threads see those only after this. */
static inline void end_stream(const LoopSetting *setting) {
    (void)setting;
#ifdef __x86_64__
    if (setting->past_cache)
        __builtin_ia32_sfence();
#endif
}

typedef void (*UnaryLoop)(const LoopSetting *setting, const void *x, void *y, int64_t count);
/* A step is 1, or 0 for an operand whose one chunk is used again and again. */
typedef void (*BinaryLoop)(const LoopSetting *setting, const void *a, int64_t a_step, const void *b,
                           int64_t b_step, void *y, int64_t count);

typedef struct {
    /* Each gives NULL if it has no loop for the operator in that type. */
    UnaryLoop (*unary)(FastUnary op, Type type);
    BinaryLoop (*binary)(FastBinary op, Type type);
    /* These take any count, and a single element for a step of 0. `y` overlaps no operand. */
    void (*run_unary)(UnaryLoop loop, const LoopSetting *setting, const void *x, void *y,
                      int64_t count);
    void (*run_binary)(BinaryLoop loop, const LoopSetting *setting, const void *a, int64_t a_step,
                       const void *b, int64_t b_step, void *y, int64_t count);
    /* For 16-bit floats: y = table[x], and y = table[a] * b. */
    void (*look_up)(const uint16_t *table, const uint16_t *x, uint16_t *y, int64_t count);
    void (*gate)(Type type, const float *table, const uint16_t *a, const void *b, void *y,
                 int64_t count);
    FastUnary first_tabulated; /* from here on, looking a result up is quicker than computing it */
} FastElementwise;

DECLARE_WIDE_FAST(FastElementwise, fast_elementwise);
