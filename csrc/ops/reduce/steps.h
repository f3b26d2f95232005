/* What each kind of reduction starts from, and does with one more term. */
#pragma once
#include "ops/math/scalar.h"
#include <stdbool.h>

typedef enum {
    FOLD_SUM,
    FOLD_ABS,    /* the sum of |x| */
    FOLD_SQUARE, /* the sum of (x - centre)^2 */
    FOLD_EXP,    /* the sum of exp(x - centre) */
    FOLD_PRODUCT,
    FOLD_MAX,
    FOLD_MIN
} Fold;

/* A sum starts from negative zero, which unlike zero changes no term. */
static inline double fold_identity(Fold fold) {
    if (fold == FOLD_MAX || fold == FOLD_MIN)
        return fold == FOLD_MAX ? -INFINITY : INFINITY;
    return fold == FOLD_PRODUCT ? 1 : -0.0;
}

static inline double real_step(Fold fold, double total, double x) {
    switch (fold) {
    case FOLD_ABS:
        return total + fabs(x);
    case FOLD_SQUARE:
        return total + x * x;
    case FOLD_EXP:
        return total + exp(x);
    case FOLD_PRODUCT:
        return total * x;
    case FOLD_MAX:
        return maximum(total, x);
    case FOLD_MIN:
        return minimum(total, x);
    default:
        return total + x;
    }
}

static inline int64_t integer_identity(Fold fold, bool natural) {
    if (fold == FOLD_MAX)
        return natural ? 0 : INT64_MIN;
    if (fold == FOLD_MIN)
        return natural ? (int64_t)UINT64_MAX : INT64_MAX;
    return fold == FOLD_PRODUCT;
}

static inline int64_t integer_step(Fold fold, bool natural, int64_t total, int64_t x) {
    bool greater = natural ? (uint64_t)x > (uint64_t)total : x > total;
    switch (fold) {
    case FOLD_ABS:
        return x < 0 && !natural ? wrapping_sub(total, x) : wrapping_add(total, x);
    case FOLD_SQUARE:
        return wrapping_add(total, wrapping_mul(x, x));
    case FOLD_PRODUCT:
        return wrapping_mul(total, x);
    case FOLD_MAX:
        return greater ? x : total;
    case FOLD_MIN:
        return greater ? total : x;
    default:
        return wrapping_add(total, x);
    }
}
