/* Vector loops for weighted sums of float32. They add in double, and give the plain bits. */
#pragma once
#include "ops/image/taps.h"
#include "tuned/dispatch.h"

enum { ROWS_TOGETHER = 4 };

typedef struct {
    /* The taps number rows of x, each `length` long, and y is one such row. */
    void (*blend_rows)(const float *x, const Tap *taps, int64_t count, int64_t length, float *y);
    /* The same samples of ROWS_TOGETHER rows, which start x_step and y_step apart. */
    void (*sample_rows)(const Samples *samples, const float *x, int64_t x_step, float *y,
                        int64_t y_step);
} FastInterpolation;

DECLARE_FAST(FastInterpolation, fast_interpolation);
