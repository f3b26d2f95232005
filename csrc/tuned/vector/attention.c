#include "tuned/vector/attention.h"
#include "tuned/vector/exponential.h"
#include "tuned/vector/partial.h"

static void add(float *restrict row, const float *restrict bias, int64_t count) {
    for (int64_t j = 0; j < count; j++)
        row[j] += bias[j];
}

static void softcap(float *row, int64_t count, float cap) {
    for (int64_t j = 0; j < count; j += LANES)
        store_up_to(row + j, count - j, cap * vector_tanh(load_up_to(row + j, count - j) / cap));
}

static void rotate(const float *restrict x, const float *restrict cos, const float *restrict sin,
                   int64_t pairs, bool interleaved, float *restrict y) {
    for (int64_t i = 0; interleaved && i < pairs; i++) {
        y[2 * i] = cos[i] * x[2 * i] - sin[i] * x[2 * i + 1];
        y[2 * i + 1] = sin[i] * x[2 * i] + cos[i] * x[2 * i + 1];
    }
    for (int64_t i = 0; !interleaved && i < pairs; i += LANES) {
        int64_t left = pairs - i;
        Floats x1 = load_up_to(x + i, left), x2 = load_up_to(x + pairs + i, left);
        Floats c = load_up_to(cos + i, left), s = load_up_to(sin + i, left);
        store_up_to(y + i, left, c * x1 - s * x2);
        store_up_to(y + pairs + i, left, s * x1 + c * x2);
    }
}

/* `vectors` vectors of columns from j on, each of `count` lanes. */
INLINE void update_columns(StateUpdate u, int64_t j, int vectors, int64_t count) {
    Floats written[4], recalled[4] = {0};
    for (int64_t i = 0; u.beta && i < u.rows; i++)
        for (int64_t v = 0; v < vectors; v++) {
            Floats decayed =
                load_up_to(u.state + i * u.columns + j + v * LANES, count) * u.factors[i];
            recalled[v] = multiply_add(decayed, splat(u.key[i]), recalled[v]);
        }
    for (int64_t v = 0; v < vectors; v++) {
        Floats value = load_up_to(u.value + j + v * LANES, count);
        written[v] = u.beta ? *u.beta * (value - recalled[v]) : value;
    }
    for (int64_t i = 0; i < u.rows; i++) {
        Floats key = splat(u.key[i]), factor = splat(u.factors[i]);
        for (int64_t v = 0; v < vectors; v++) {
            float *at = u.state + i * u.columns + j + v * LANES;
            store_up_to(at, count, multiply_add(key, written[v], load_up_to(at, count) * factor));
        }
    }
}

static void update(const StateUpdate *u) {
    const int64_t wide = 4 * (int64_t)LANES;
    int64_t j = 0;
    for (; j + wide <= u->columns; j += wide)
        update_columns(*u, j, 4, LANES);
    for (; j < u->columns; j += LANES)
        update_columns(*u, j, 1, u->columns - j);
}

static void convolve(const CausalRow *causal_row) {
    CausalRow row = *causal_row;
    for (int64_t t = 0; t < row.length; t += LANES) {
        Floats z = splat(row.bias);
        for (int64_t j = 0; j < row.taps; j++)
            z = multiply_add(splat(row.weight[j]),
                             load_up_to(row.padded + t + j * row.dilation, row.length - t), z);
        store_up_to(row.y + t, row.length - t, row.silu ? z * vector_sigmoid(z) : z);
    }
}

const FastAttention FAST_TABLE(fast_attention) = {add, softcap, rotate, update, convolve};
