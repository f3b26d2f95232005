#pragma once
#include "core/kernel.h"

/* A new tensor: Softmax, or with `logarithm` LogSoftmax, along the middle of `split`. */
const Tensor *apply_softmax(Call *call, const Tensor *x, AxisSplit split, bool logarithm);
