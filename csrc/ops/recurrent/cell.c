#include "ops/recurrent/cell.h"

static void rnn_cell(Type type, const Activation *f, const Cell *c, int64_t j) {
    put_real(type, c->hidden, j, activate(f, real_at(type, c->gates[0], j)));
}

static void gru_reset(Type type, const Activation *f, const Cell *c, int64_t j) {
    put_real(type, c->gates[1], j,
             activate(f, real_at(type, c->gates[1], j)) * real_at(type, c->hidden, j));
}

static void gru_cell(Type type, const Activation *f, const Cell *c, int64_t j) {
    const Activation *g = f + 1;
    double z = activate(f, real_at(type, c->gates[0], j)), sum = real_at(type, c->gates[2], j);
    if (c->input)
        sum = real_at(type, c->input, j) + activate(f, real_at(type, c->gates[1], j)) * sum;
    put_real(type, c->hidden, j, (1 - z) * activate(g, sum) + z * real_at(type, c->hidden, j));
}

static double peeping_sum(Type type, const Cell *c, int gate, int64_t j, double cell) {
    double sum = real_at(type, c->gates[gate], j);
    return c->peepholes ? sum + real_at(type, c->peepholes, gate * c->size + j) * cell : sum;
}

static void lstm_cell(Type type, const Activation *f, const Cell *c, int64_t j) {
    enum { INPUT, OUTPUT, FORGET, CANDIDATE };
    const Activation *g = f + 1, *h = f + 2;
    double cell = real_at(type, c->cell, j);
    double in = activate(f, peeping_sum(type, c, INPUT, j, cell));
    double forget = c->coupled ? 1 - in : activate(f, peeping_sum(type, c, FORGET, j, cell));
    cell = forget * cell + in * activate(g, real_at(type, c->gates[CANDIDATE], j));
    put_real(type, c->cell, j, cell);
    put_real(type, c->hidden, j,
             activate(f, peeping_sum(type, c, OUTPUT, j, cell)) * activate(h, cell));
}

void run_cell(CellStage stage, Type type, const Activation *activations, const Cell *cell) {
    static void (*const STAGES[])(Type, const Activation *, const Cell *,
                                  int64_t) = {rnn_cell, gru_reset, gru_cell, lstm_cell};
    for (int64_t j = 0; j < cell->size; j++)
        STAGES[stage](type, activations, cell, j);
}
