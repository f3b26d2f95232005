#include "ops/recurrent/cell.h"

static double get(Type type, const void *row, int64_t j) {
    return type == TYPE_FLOAT ? ((const float *)row)[j] : ((const double *)row)[j];
}

static void put(Type type, void *row, int64_t j, double x) {
    if (type == TYPE_FLOAT)
        ((float *)row)[j] = (float)x;
    else
        ((double *)row)[j] = x;
}

static void rnn_cell(Type type, const Activation *f, const Cell *c, int64_t j) {
    put(type, c->hidden, j, activate(f, get(type, c->gates[0], j)));
}

static void gru_reset(Type type, const Activation *f, const Cell *c, int64_t j) {
    put(type, c->gates[1], j, activate(f, get(type, c->gates[1], j)) * get(type, c->hidden, j));
}

static void gru_cell(Type type, const Activation *f, const Cell *c, int64_t j) {
    const Activation *g = f + 1;
    double z = activate(f, get(type, c->gates[0], j)), sum = get(type, c->gates[2], j);
    if (c->input)
        sum = get(type, c->input, j) + activate(f, get(type, c->gates[1], j)) * sum;
    put(type, c->hidden, j, (1 - z) * activate(g, sum) + z * get(type, c->hidden, j));
}

static double peeping_sum(Type type, const Cell *c, int gate, int64_t j, double cell) {
    double sum = get(type, c->gates[gate], j);
    return c->peepholes ? sum + get(type, c->peepholes, gate * c->size + j) * cell : sum;
}

static void lstm_cell(Type type, const Activation *f, const Cell *c, int64_t j) {
    enum { INPUT, OUTPUT, FORGET, CANDIDATE };
    const Activation *g = f + 1, *h = f + 2;
    double cell = get(type, c->cell, j);
    double in = activate(f, peeping_sum(type, c, INPUT, j, cell));
    double forget = c->coupled ? 1 - in : activate(f, peeping_sum(type, c, FORGET, j, cell));
    cell = forget * cell + in * activate(g, get(type, c->gates[CANDIDATE], j));
    put(type, c->cell, j, cell);
    put(type, c->hidden, j, activate(f, peeping_sum(type, c, OUTPUT, j, cell)) * activate(h, cell));
}

void run_cell(CellStage stage, Type type, const Activation *activations, const Cell *cell) {
    static void (*const STAGES[])(Type, const Activation *, const Cell *,
                                  int64_t) = {rnn_cell, gru_reset, gru_cell, lstm_cell};
    for (int64_t j = 0; j < cell->size; j++)
        STAGES[stage](type, activations, cell, j);
}
