/* What RNN, GRU and LSTM do at each time step, once the matrix products are summed. */
#pragma once
#include "fast/recurrent.h"
#include "ops/recurrent/activation.h"

/* `activations` are the specification's f, g and h. GRU_RESET leaves rt (.) Ht-1 in the place of
 * the reset gate; the other stages update the state. */
void run_cell(CellStage stage, Type type, const Activation *activations, const Cell *cell);
