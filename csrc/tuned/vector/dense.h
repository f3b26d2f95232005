/* Vector kernels for the planner's products, and what its fused nodes do to their sums. */
#pragma once
#include "core/types.h"
#include "tuned/vector/product.h"

/* Weights lie in panels of PANEL columns, a row of 32-bit words after another. A word is a float,
 * or four int8 that follow one another along the sum. A strip is four panels. */
enum { STRIP = 4 * PANEL };

/* What becomes of a sum in column j: sum * scale[j] + shift[j] + residual, held between the bounds.
 * For codes that is then rounded to even, and the zero point added. */
typedef struct {
    const float *scale, *shift; /* whole panels of each */
    const float *residual;      /* laid out as y is, or NULL */
    float low, high;
    bool to_codes;
    int32_t zero_point;
} Ending;

/* Words of a row of a that are adjacent, from `start` bytes into the row. */
typedef struct {
    int64_t start, words;
} Segment;

/* How uint8 codes meet int8 weights. Where two neighbours' magnitudes never add up to more than
 * 128, their products fit an int16, which AVX2 can use. */
typedef enum { FLOAT_WORDS, CODE_WORDS, SMALL_CODE_WORDS } Words;

/* m rows of a times about STRIP columns of b. Steps are in elements. */
typedef struct {
    Words words;
    int64_t m, n;
    const char *a;
    const int64_t *rows; /* where each starts, in bytes */
    const Segment *segments;
    int64_t segment_count;
    const float *b;
    const float *next_b; /* the panels that will be read next, or NULL */
    int64_t panel_step;
    const float *c; /* floats to add, which may be y itself, or NULL */
    int64_t c_step;
    /* For codes, sum (i, j) starts at starts[j] - row_sums[i] * b_zero_points[j]. The last two are
     * optional. */
    const int32_t *starts, *row_sums, *b_zero_points;
    const Ending *ending; /* without one, y gets the sums */
    void *y;
    int64_t y_step;
} DenseStrip;

typedef struct {
    /* An element's value does not depend on which others are computed with it. */
    void (*multiply)(const DenseStrip *strip);
    /* `count` rows of a panel of int8 codes, as (code - zero_point) * scale. */
    void (*dequantize)(const int8_t *codes, const float *scale, const float *zero_point,
                       int64_t count, float *y);
    /* `count` rows of a panel of float16 or bfloat16. */
    void (*widen)(Type type, const void *x, int64_t count, float *y);
} FastDense;

DECLARE_WIDE_FAST(FastDense, fast_dense);
