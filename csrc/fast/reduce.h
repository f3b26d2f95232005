/* Vector loops for reductions. */
#pragma once
#include "core/dispatch.h"
#include "core/types.h"

typedef enum {
    FOLD_SUM,
    FOLD_ABS,    /* the sum of |x| */
    FOLD_SQUARE, /* the sum of (x - centre)^2 */
    FOLD_EXP,    /* the sum of exp(x - centre) */
    FOLD_PRODUCT,
    FOLD_MAX,
    FOLD_MIN,
    FOLD_COUNT
} Fold;

/* The most lines in a bundle. */
enum { BUNDLE = 1024 };

/* `count` lines of `length` elements, at least one of each. With a step of 1 they are rows, one
 * after another; otherwise they are columns, side by side, with `step` elements between terms. */
typedef struct {
    Type type;
    const void *x;
    int64_t count, length, step;
} Bundle;
