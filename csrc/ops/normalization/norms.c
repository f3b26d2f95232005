/* Normalizations without learned parameters: LpNormalization and MeanVarianceNormalization. */
#include "ops/normalization/standardize.h"
#include <math.h>

/* A line whose norm is zero gives zeros. */
static double inverse(double norm) { return norm == 0 ? 0 : 1 / norm; }
static double inverse_root(double squares) { return inverse(sqrt(squares)); }

static void lp_normalization(Call *call) {
    const Tensor *x = input(call, 0);
    int axis = normalize_axis(call, attr_int(call, "axis"), x->rank);
    int64_t p = attr_int(call, "p");
    require(call, p == 1 || p == 2, "p is %" PRId64 ", but must be 1 or 2", p);
    if (x->count == 0) {
        set_output(call, 0, x);
        return;
    }
    Reduction norm = {p == 1 ? FOLD_ABS : FOLD_SQUARE, .finish = p == 1 ? inverse : inverse_root};
    const Tensor *factor = reduce(call, x, axis_range(axis, axis + 1), norm, TYPE_DOUBLE);
    set_output(call, 0, standardize(call, x, (Standard){.factor = factor}, x->type));
}

static void mean_variance_normalization(Call *call) {
    const Tensor *x = input(call, 0);
    Ints list = attr_ints(call, "axes");
    uint64_t axes = list.count ? axis_set(call, list, x->rank) : axis_range(0, x->rank);
    if (x->count == 0) {
        set_output(call, 0, x);
        return;
    }
    Moments stats = moments(call, x, axes);
    double epsilon = attr_float_or(call, "epsilon", 1e-9F);
    Tensor *factor = new_tensor(call, TYPE_DOUBLE, stats.variance->shape);
    const double *variance = stats.variance->data;
    for (int64_t i = 0; i < factor->count; i++)
        ((double *)factor->data)[i] = 1 / (sqrt(variance[i]) + epsilon);
    set_output(call, 0, standardize(call, x, (Standard){stats.mean, factor}, x->type));
}

KERNELS({"LpNormalization", 1, 22, lp_normalization},
        {"MeanVarianceNormalization", 9, 29, mean_variance_normalization})
