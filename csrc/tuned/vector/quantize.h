/* Vector loops between floats and integer codes. They give the plain kernels' bits. */
#pragma once
#include "core/types.h"
#include "tuned/dispatch.h"

/* `step` is 1, or 0 where all elements share one scale and zero point. */
typedef struct {
    const float *scale, *zero_point;
    int64_t step;
} Affine;

/* For one row of sums; `step` is that of the column scales. */
typedef struct {
    double bias, row_scale;
    const double *column_scales;
    int64_t step;
    double y_scale;
    float zero_point;
} RowScaling;

enum { ROW_PRODUCT_DEPTH = 8 };

/* The float types are float32, float16 and bfloat16. */
typedef struct {
    void (*quantize)(Type from, const void *x, Type precision, Affine affine, Type to, void *y,
                     int64_t count);
    void (*dequantize)(Type from, const void *x, Affine affine, Type to, void *y, int64_t count);
    /* Widens [range[0], range[1]] to hold every x but NaN. */
    void (*widen_range)(const float *x, int64_t count, float *range);
    /* Takes zero points, whose step is 0 or 1, from codes of one byte. */
    void (*centre)(Type from, const void *x, int64_t x_step, const float *zero_points, int64_t step,
                   float *y, int64_t count);
    /* Likewise, into the halves of pairs. The second code is `apart` from the first; for 0 there is
     * none. */
    void (*pair)(Type from, const uint8_t *x, int64_t x_step, int64_t apart,
                 const float *zero_points, int64_t step, uint32_t *y, int64_t count);
    /* Adds the product of a centred row, of up to ROW_PRODUCT_DEPTH elements, and a matrix of
     * one-byte codes. */
    void (*add_row_product)(const float *a, int64_t depth, Type type, const uint8_t *b,
                            int64_t b_step, const float *zero_points, int64_t step, uint32_t *sums,
                            int64_t count);
    void (*requantize)(const int32_t *sums, RowScaling scaling, Type to, void *y, int64_t count);
} FastQuantize;

DECLARE_WIDE_FAST(FastQuantize, fast_quantize);
