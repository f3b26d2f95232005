/* Elementwise operators on the vector loops. Each gives a new tensor, or NULL if it has no loop. */
#pragma once
#include "core/kernel.h"
#include "tuned/vector/elementwise.h"

Tensor *map_unary(Call *call, FastUnary op, const Tensor *x, double first, double second);
Tensor *map_binary(Call *call, FastBinary op, const Tensor *a, const Tensor *b, double parameter);

/* Sets the first output, unless `y` is NULL. */
static inline bool answer(Call *call, const Tensor *y) {
    if (y)
        set_output(call, 0, y);
    return y != NULL;
}
