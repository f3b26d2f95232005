/* A QuantizeLinear or DequantizeLinear, once its node is read. */
#pragma once
#include "core/kernel.h"

/* Element (o, l, i) of the split takes parameter
 * o * outer_step + l / block * block_step + i * inner_step. */
typedef struct {
    AxisSplit split;
    int64_t block, outer_step, block_step, inner_step;
} Granularity;

/* Consecutive elements whose parameters start at `first`, and are `step` apart: 0 or 1. */
typedef struct {
    int64_t count, first, step;
} Stretch;

typedef struct {
    const Tensor *x, *scale;
    const float *zero_point;
    Granularity granularity;
    Type precision;
    bool saturate;
    Tensor *y;
} LinearJob;

/* The stretch from element `at` on. */
Stretch stretch_at(const Granularity *granularity, int64_t at);

OFFER(quantization, LinearJob *job);
OFFER(dequantization, LinearJob *job);
/* Widens [range[0], range[1]] to hold every element but NaN. */
OFFER(value_range, const Tensor *x, float *range);
