/* Scalar functions that several families apply. Each lets NaN through. */
#pragma once
#include <math.h>
#include <stdint.h>

static inline double maximum(double a, double b) { return a > b || isnan(a) ? a : b; }
static inline double minimum(double a, double b) { return a < b || isnan(a) ? a : b; }

/* These two are split so that exp never overflows. */
static inline double sigmoid(double x) {
    double e = exp(-fabs(x));
    return (x < 0 ? e : 1) / (1 + e);
}

static inline double softplus(double x) { return maximum(x, 0) + log1p(exp(-fabs(x))); }

/* erfc(-x) is 1 + erf(x), and 2 sigmoid(2x) is 1 + tanh(x), without the cancellation. */
static inline double gelu(double x) { return 0.5 * x * erfc(-x * M_SQRT1_2); }

static inline double gelu_tanh(double x) {
    return x * sigmoid(2 * (M_2_SQRTPI * M_SQRT1_2) * (x + 0.044715 * x * x * x));
}

/* Integer arithmetic wraps, which signed overflow in C does not promise. */
static inline int64_t wrapping_add(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline int64_t wrapping_sub(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

static inline int64_t wrapping_mul(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a * (uint64_t)b);
}
