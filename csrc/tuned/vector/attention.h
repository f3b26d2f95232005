/* The float32 rows of the attention operators. */
#pragma once
#include "ops/attention/rows.h"
#include "tuned/dispatch.h"

typedef struct {
    void (*add)(float *row, const float *bias, int64_t count);
    void (*softcap)(float *row, int64_t count, float cap);
    void (*rotate)(const float *x, const float *cos, const float *sin, int64_t pairs,
                   bool interleaved, float *y);
    void (*update)(const StateUpdate *update);
    void (*convolve)(const CausalRow *row);
} FastAttention;

DECLARE_WIDE_FAST(FastAttention, fast_attention);
