/* Vector loops over staged channels (see tuned/window/staging.h), in which every tap of a window is
 * a fixed offset, and neighbouring outputs read neighbouring elements. */
#pragma once
#include "tuned/dispatch.h"
#include <stdbool.h>

/* `count` elements, from an offset in one buffer to an offset in another. */
typedef struct {
    int64_t from, to, count;
} Piece;

/* Loops read, and `write_panel` writes, up to this many floats past the end of a piece. */
enum { OVERRUN = 16 };

typedef struct {
    const float *staged;
    const int64_t *offsets;
    int64_t taps;
    const Piece *pieces; /* consecutive in y, and each of at most `lanes` outputs */
    int64_t piece_count;
    float *y;
} Stencil;

/* From a channel of `length` elements to `size` staged ones. The pieces ascend in the latter, and
 * read every `stride`th element of the former. */
typedef struct {
    Piece *pieces;
    int64_t count, stride, length, size;
    float padding;
} StagedCopy;

typedef struct {
    int lanes;
    /* `staged` must hold the padding already. False if an element is NaN, or so large that a sum
     * might overflow. */
    bool (*stage)(const StagedCopy *copy, const float *x, float *staged);
    void (*fill)(float *y, int64_t count, float value);
    void (*add_to)(float *y, const float *x, int64_t count);
    void (*weighted_sum)(const Stencil *stencil, const float *weights, float bias);
    /* `divisors` is laid out like y. */
    void (*average)(const Stencil *stencil, const float *divisors);
    /* Passes over NaN. */
    void (*maximum)(const Stencil *stencil);
    /* y is a panel of the matrix product with a row for each tap; the pieces, of any length, fill a
     * row. */
    void (*write_panel)(const Stencil *stencil);
    /* Of a run of elements, which needs no staging. NaN if an element is. */
    double (*sum_all)(const float *x, int64_t count);
    float (*maximum_of_all)(const float *x, int64_t count);
} FastStencil;

DECLARE_FAST(FastStencil, fast_stencil);
