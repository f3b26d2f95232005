/* What RNN, GRU and LSTM do at each time step, once the matrix products are summed. */
#pragma once
#include "ops/recurrent/activation.h"

/* One sequence at one time step. Each row has `size` elements, all float32 or all double. */
typedef struct {
    int64_t size;
    void *gates[4];        /* the sums that go into the activations */
    const void *input;     /* for GRU's linear_before_reset: X Wh^T + Wbh. Otherwise NULL. */
    const void *peepholes; /* NULL, or three rows */
    void *hidden, *cell;   /* the state, updated in place */
    double clip;
    bool coupled; /* input_forget */
} Cell;

typedef enum { RNN_CELL, GRU_RESET, GRU_CELL, LSTM_CELL, CELL_STAGE_COUNT } CellStage;

/* `activations` are the specification's f, g and h. GRU_RESET leaves rt (.) Ht-1 in the place of
 * the reset gate; the other stages update the state. */
void run_cell(CellStage stage, Type type, const Activation *activations, const Cell *cell);

/* For float32 with the default activations. Tasks may offer this. */
OFFER(default_cell, CellStage stage, const Cell *cell);
