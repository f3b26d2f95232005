#pragma once
#include "core/kernel.h"

/* Softmax, or with `logarithm` LogSoftmax, along the middle of `split`. */
const Tensor *apply_softmax(Call *call, const Tensor *x, AxisSplit split, bool logarithm);

OFFER(softmax, const Tensor *x, AxisSplit split, bool logarithm, const Tensor **y);
