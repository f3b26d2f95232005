/* The innermost steps of the attention operators, in float32. Tasks may offer these. */
#pragma once
#include "core/offer.h"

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

OFFER(state_update, const StateUpdate *update);
OFFER(causal_row, const CausalRow *row);
OFFER(rotation, const float *x, const float *cos, const float *sin, int64_t pairs, bool interleaved,
      float *y);
/* In place, on a row that holds more than -inf. */
OFFER(softmax_row, float *row, int64_t count);
