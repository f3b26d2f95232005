/* Concat and Split, for the operators that do the same with sequences. */
#pragma once
#include "core/kernel.h"

/* There must be at least one part, and all must have one type. */
const Tensor *concatenated(Call *call, const Tensor *const *parts, int64_t count, int axis);

/* A new sequence of the parts. Fails unless the lengths add up to that of the axis. */
const Value *split_parts(Call *call, const Tensor *x, int axis, Ints lengths);
/* `count` lengths, each `most` until `total` runs out. */
Ints equal_lengths(Call *call, int64_t total, int64_t most, int64_t count);
