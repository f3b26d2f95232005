/* The float32 cells of RNN, GRU and LSTM, with their default activations. */
#pragma once
#include "ops/recurrent/cell.h"
#include "tuned/dispatch.h"

typedef struct {
    void (*stages[CELL_STAGE_COUNT])(const Cell *cell);
} FastRecurrent;

DECLARE_WIDE_FAST(FastRecurrent, fast_recurrent);
