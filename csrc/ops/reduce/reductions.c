/* The ten Reduce operators. */
#include "ops/reduce/fold.h"
#include <math.h>

/* Naming an axis twice is naming it once, as in the operators' shape inference. */
static uint64_t reduced_axes(Call *call, int rank) {
    Ints axes = ints_from(call, "axes", 1);
    if (axes.count == 0)
        return attr_int_or(call, "noop_with_empty_axes", 0) ? 0 : axis_range(0, rank);
    uint64_t set = 0;
    for (int64_t i = 0; i < axes.count; i++)
        set |= (uint64_t)1 << normalize_axis(call, axes.at[i], rank);
    return set;
}

static void reduction(Call *call) {
    const Tensor *x = input(call, 0);
    uint64_t axes = reduced_axes(call, x->rank);
    const Tensor *y = reduce(call, x, axes, *(const Reduction *)call->data, x->type);
    set_output(call, 0, apply_keepdims(call, y, axes));
}

static double finite_or_zero(double x) { return isfinite(x) ? x : 0; }

/* max + log(sum(exp(x - max))), so that exp never overflows. */
static void log_sum_exp(Call *call) {
    const Tensor *x = input(call, 0);
    uint64_t axes = reduced_axes(call, x->rank);
    Tensor *top =
        reduce(call, x, axes, (Reduction){FOLD_MAX, .finish = finite_or_zero}, TYPE_DOUBLE);
    Tensor *y =
        reduce(call, x, axes, (Reduction){FOLD_EXP, .finish = log, .centre = top}, TYPE_DOUBLE);
    for (int64_t i = 0; i < y->count; i++)
        ((double *)y->data)[i] += ((const double *)top->data)[i];
    set_output(call, 0, apply_keepdims(call, converted(call, y, x->type), axes));
}

static const Reduction SUM = {FOLD_SUM}, MEAN = {FOLD_SUM, .mean = true};
static const Reduction LOG_SUM = {FOLD_SUM, .finish = log}, PRODUCT = {FOLD_PRODUCT};
static const Reduction L1 = {FOLD_ABS}, L2 = {FOLD_SQUARE, .finish = sqrt};
static const Reduction SUM_SQUARE = {FOLD_SQUARE}, GREATEST = {FOLD_MAX}, LEAST = {FOLD_MIN};

KERNELS({"ReduceSum", 1, 13, reduction, &SUM}, {"ReduceMean", 1, 18, reduction, &MEAN},
        {"ReduceLogSum", 1, 28, reduction, &LOG_SUM}, {"ReduceProd", 1, 18, reduction, &PRODUCT},
        {"ReduceL1", 1, 18, reduction, &L1}, {"ReduceL2", 1, 18, reduction, &L2},
        {"ReduceSumSquare", 1, 18, reduction, &SUM_SQUARE},
        {"ReduceMax", 1, 20, reduction, &GREATEST}, {"ReduceMin", 1, 20, reduction, &LEAST},
        {"ReduceLogSumExp", 1, 28, log_sum_exp})
