/* The one loop behind the reductions, and the statistics of the normalizations. */
#pragma once
#include "core/kernel.h"
#include "ops/reduce/steps.h"

typedef struct {
    Fold fold;
    bool mean;                  /* divide by the number of terms, */
    double (*finish)(double x); /* and then apply this */
    /* Doubles in the shape of the result; NULL for zeros. Only FOLD_SQUARE and FOLD_EXP use it. */
    const Tensor *centre;
} Reduction;

/* A bit for each of the axes begin..end-1. */
static inline uint64_t axis_range(int begin, int end) {
    return ((uint64_t)1 << end) - ((uint64_t)1 << begin);
}

/* Reduces the axes in a set, which stay with size 1, to a new tensor of `type`. Integers are exact
 * and wrap, unless there is a `finish` or `type` is a float; all else is done in double. */
Tensor *reduce(Call *call, const Tensor *x, uint64_t axes, Reduction how, Type type);

/* The same, into y, for an x that is not empty. */
OFFER(reduction, const Tensor *x, uint64_t axes, Reduction how, Tensor *y);

/* The tensor as doubles, repeated to a shape that it broadcasts to. */
const Tensor *spread(Call *call, const Tensor *tensor, Shape shape);

/* A result of `reduce`, without those axes if the node's keepdims is 0. */
const Tensor *apply_keepdims(Call *call, const Tensor *y, uint64_t axes);
