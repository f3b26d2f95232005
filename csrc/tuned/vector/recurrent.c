#include "tuned/vector/recurrent.h"
#include "tuned/vector/exponential.h"
#include "tuned/vector/partial.h"

INLINE Floats get(const Cell *c, const void *row, int64_t j) {
    return load_up_to((const float *)row + j, c->size - j);
}

INLINE void put(const Cell *c, void *row, int64_t j, Floats x) {
    store_up_to((float *)row + j, c->size - j, x);
}

INLINE Floats clipped(const Cell *c, Floats x) {
    return at_most(at_least(x, splat((float)-c->clip)), splat((float)c->clip));
}

INLINE Floats gate(const Cell *c, Floats x) { return vector_sigmoid(clipped(c, x)); }
INLINE Floats squash(const Cell *c, Floats x) { return vector_tanh(clipped(c, x)); }

static void rnn_cell(const Cell *c) {
    for (int64_t j = 0; j < c->size; j += LANES)
        put(c, c->hidden, j, squash(c, get(c, c->gates[0], j)));
}

static void gru_reset(const Cell *c) {
    for (int64_t j = 0; j < c->size; j += LANES)
        put(c, c->gates[1], j, gate(c, get(c, c->gates[1], j)) * get(c, c->hidden, j));
}

static void gru_cell(const Cell *c) {
    for (int64_t j = 0; j < c->size; j += LANES) {
        Floats z = gate(c, get(c, c->gates[0], j)), sum = get(c, c->gates[2], j);
        if (c->input)
            sum = multiply_add(gate(c, get(c, c->gates[1], j)), sum, get(c, c->input, j));
        put(c, c->hidden, j, multiply_add(1 - z, squash(c, sum), z * get(c, c->hidden, j)));
    }
}

INLINE Floats peeping_gate(const Cell *c, int index, int64_t j, Floats cell) {
    Floats sum = get(c, c->gates[index], j);
    if (c->peepholes)
        sum = multiply_add(get(c, (const float *)c->peepholes + index * c->size, j), cell, sum);
    return gate(c, sum);
}

/* Two loops, since shorter chains of dependent instructions overlap better. */
static void lstm_cell(const Cell *c) {
    for (int64_t j = 0; j < c->size; j += LANES) {
        Floats cell = get(c, c->cell, j), in = peeping_gate(c, 0, j, cell);
        Floats forget = c->coupled ? 1 - in : peeping_gate(c, 2, j, cell);
        put(c, c->cell, j, multiply_add(forget, cell, in * squash(c, get(c, c->gates[3], j))));
    }
    for (int64_t j = 0; j < c->size; j += LANES) {
        Floats cell = get(c, c->cell, j);
        put(c, c->hidden, j, peeping_gate(c, 1, j, cell) * squash(c, cell));
    }
}

const FastRecurrent FAST_TABLE(fast_recurrent) = {{rnn_cell, gru_reset, gru_cell, lstm_cell}};
