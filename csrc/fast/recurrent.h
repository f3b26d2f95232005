/* The float32 cells of RNN, GRU and LSTM, with their default activations. */
#pragma once
#include "core/dispatch.h"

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

typedef struct {
    void (*stages[CELL_STAGE_COUNT])(const Cell *cell);
} FastRecurrent;

DECLARE_WIDE_FAST(FastRecurrent, fast_recurrent);
