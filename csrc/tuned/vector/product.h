/* The matrix product's vector kernels. Steps are in elements. */
#pragma once
#include "tuned/dispatch.h"

/* The right operand is read in panels: PANEL columns at a time, row after row, the last panel
 * padded with zeros. The layout is the same in every build, so packed weights suit them all. */
enum { PANEL = 16, TILE_ROWS = 6, MAX_DEPTH = 256 };

/* y = a b + c, with a of m x k and b of k x n. */
typedef struct {
    int64_t m, n, k;
    const float *a, *b, *c; /* c may be NULL, or y itself */
    float *y;
    int64_t a_row_step, a_column_step;
    int64_t b_step;
    int64_t c_row_step, c_column_step; /* the latter is 0 or 1 */
    int64_t y_step;
} FloatProduct;

/* In each product, an element's value does not depend on which others are computed with it. */
typedef struct {
    /* Writes the panels of a k x n matrix, one after the other. */
    void (*pack)(const float *b, int64_t row_step, int64_t column_step, int64_t k, int64_t n,
                 float *panels);
    /* b is in panels that start b_step apart, and past one panel k is at most MAX_DEPTH. */
    void (*by_panels)(const FloatProduct *product);
    /* Likewise, but the 32 bits of each element of a and b are two int16, and a product is the sum
     * of both halves' products. c and y hold wrapping int32. */
    void (*in_pairs)(const FloatProduct *product);
    /* For a few rows of a, which do not repay packing. b's rows are contiguous, b_step apart. */
    void (*by_rows)(const FloatProduct *product);
    /* Likewise, when a's rows and b's columns are contiguous, the latter b_step apart. */
    void (*by_columns)(const FloatProduct *product);
} FastProduct;

DECLARE_WIDE_FAST(FastProduct, fast_product);

/* y += a b, in double. */
typedef struct {
    int64_t m, n, k;
    const double *a, *b;
    double *y;
    int64_t a_row_step, a_column_step, b_row_step, b_column_step, y_step;
} DoubleProduct;

typedef struct {
    void (*accumulate)(const DoubleProduct *product);
} FastDoubleProduct;

DECLARE_WIDE_FAST(FastDoubleProduct, fast_double_product);
