/* The rows of the attention operators, each by its vector loop. */
#include "ops/attention/attention.h"
#include "tuned/linalg/product.h"
#include "tuned/vector/attention.h"
#include "tuned/vector/softmax.h"

static bool take_state_update(UNUSED Call *call, const StateUpdate *update) {
    FAST(fast_attention)->update(update);
    return true;
}

static bool take_state_reading(UNUSED Call *call, const Product *product) {
    multiply_in_task(product, NULL, NULL);
    return true;
}

static bool take_causal_row(UNUSED Call *call, const CausalRow *row) {
    FAST(fast_attention)->convolve(row);
    return true;
}

static bool take_rotation(UNUSED Call *call, const float *x, const float *cos, const float *sin,
                          int64_t pairs, bool interleaved, float *y) {
    FAST(fast_attention)->rotate(x, cos, sin, pairs, interleaved, y);
    return true;
}

static bool take_softmax_row(UNUSED Call *call, float *row, int64_t count) {
    FAST(fast_softmax)->row(row, row, count);
    return true;
}

static bool take_softcap(UNUSED Call *call, float *scores, int64_t count, float cap) {
    FAST(fast_attention)->softcap(scores, count, cap);
    return true;
}

static bool take_score_bias(UNUSED Call *call, float *scores, const float *bias, int64_t count) {
    FAST(fast_attention)->add(scores, bias, count);
    return true;
}

TAKES(state_update, take_state_update)
TAKES(state_reading, take_state_reading)
TAKES(causal_row, take_causal_row)
TAKES(rotation, take_rotation)
TAKES(softmax_row, take_softmax_row)
TAKES(softcap, take_softcap)
TAKES(score_bias, take_score_bias)
