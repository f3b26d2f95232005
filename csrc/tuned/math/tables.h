/* A costly function of a 16-bit float, by looking it up among its results for every value. The
 * table takes the node's cache. */
#pragma once
#include "core/kernel.h"
#include "tuned/vector/elementwise.h"

bool worth_a_table(const Tensor *x);

/* y = loop(x), with the same bits. */
void map_by_table(Call *call, UnaryLoop loop, LoopSetting setting, const Tensor *x, Tensor *y);

/* op(a) * b for operands of one shape, rounded once. */
Tensor *gate_by_table(Call *call, FastUnary op, double parameter, const Tensor *a, const Tensor *b);
