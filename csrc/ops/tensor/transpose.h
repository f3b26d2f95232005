/* Transpose, for the operators that are defined in terms of it. */
#pragma once
#include "core/kernel.h"

/* Axis i of the new tensor is axis permutation[i] of x. The permutation is not checked. */
const Tensor *transposed(Call *call, const Tensor *x, const int64_t *permutation);

/* The other axes keep their order. Returns x itself if nothing moves. */
const Tensor *axis_moved(Call *call, const Tensor *x, int from, int to);
