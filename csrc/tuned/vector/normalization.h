/* Vector loops for the normalizations. */
#pragma once
#include "core/types.h"
#include "tuned/dispatch.h"

/* Rows to normalize, in float32, float16 or bfloat16. The scale and bias are one row long. */
typedef struct {
    Type type;
    int64_t length;
    const void *x, *scale, *bias; /* the bias may be NULL */
    void *y;
    bool centred;
    double epsilon;
    double *means, *factors; /* for each row; a factor is 1 / sqrt(variance + epsilon) */
} LayerRows;

/* The statistics are taken in double but applied in float, which holds for factors in this range.
 */
static inline bool factor_suits_float(double factor) { return factor > 1e-30 && factor < 1e30; }

typedef struct {
    /* (x - centre) * slope + bias, in double, for any float type of 16 bits or more. The three
     * arrays advance by `step`, which is 0 or 1. */
    void (*affine)(Type type, const void *x, void *y, int64_t count, const double *centre,
                   const double *slope, const double *bias, int64_t step);
    void (*layer)(const LayerRows *rows, int64_t begin, int64_t end);
} FastNormalization;

DECLARE_FAST(FastNormalization, fast_normalization);
