/* The float32 rows of the attention operators. */
#pragma once
#include "core/dispatch.h"

/* One token's step of LinearAttention, on a state of rows x columns. */
typedef struct {
    float *state;
    int64_t rows, columns;
    const float *factors, *key; /* one for each row */
    const float *value;
    const float *beta; /* NULL unless the rule is a delta rule */
} StateUpdate;

/* One channel of CausalConvWithState. */
typedef struct {
    const float *padded, *weight;
    float *y;
    int64_t length, taps, dilation;
    float bias;
    bool silu;
} CausalRow;

typedef struct {
    void (*add)(float *row, const float *bias, int64_t count);
    void (*softcap)(float *row, int64_t count, float cap);
    void (*rotate)(const float *x, const float *cos, const float *sin, int64_t pairs,
                   bool interleaved, float *y);
    void (*update)(const StateUpdate *update);
    void (*convolve)(const CausalRow *row);
} FastAttention;

DECLARE_WIDE_FAST(FastAttention, fast_attention);
