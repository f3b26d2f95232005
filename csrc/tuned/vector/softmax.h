/* Vector loops for Softmax and LogSoftmax. A line with a NaN or +inf, or of -inf alone, is NaN. */
#pragma once
#include "tuned/vector/reduce.h"

typedef struct {
    /* One float32 row of at least one element. y may be x. */
    void (*row)(const float *x, float *y, int64_t length);
    /* float32, float16 or bfloat16, laid out in y as the bundle is. */
    void (*bundle)(const Bundle *bundle, bool logarithm, void *y);
} FastSoftmax;

DECLARE_WIDE_FAST(FastSoftmax, fast_softmax);
