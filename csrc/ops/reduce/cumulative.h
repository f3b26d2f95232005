/* Running totals along an axis. */
#pragma once
#include "core/kernel.h"
#include "ops/math/scalar.h"

typedef enum { SUM, PRODUCT, LOG_SUM_EXP } Accumulation;

/* Equal infinities are set apart, since their difference is NaN. */
static inline double log_add_exp(double a, double b) {
    return a == b ? a + M_LN2 : maximum(a, b) + log1p(exp(-fabs(a - b)));
}

static inline double accumulate(Accumulation kind, double total, double x) {
    return kind == SUM ? total + x : kind == PRODUCT ? total * x : log_add_exp(total, x);
}

/* The first element is copied as it is, and only a negative zero adds nothing to either zero. */
static inline double first_total(Accumulation kind, bool exclusive) {
    return kind == SUM ? (exclusive ? 0.0 : -0.0) : kind == PRODUCT ? 1 : -INFINITY;
}

typedef struct {
    const Tensor *x;
    AxisSplit split;
    Accumulation kind;
    bool exclusive, reverse;
    Tensor *y;
} Cumulation;

OFFER(cumulation, const Cumulation *cumulation);
