#include "ops/normalization/standardize.h"
#include <math.h>

Moments moments(Call *call, const Tensor *x, uint64_t axes) {
    const Tensor *mean = reduce(call, x, axes, (Reduction){FOLD_SUM, .mean = true}, TYPE_DOUBLE);
    Reduction squares = {FOLD_SQUARE, .mean = true, .centre = mean};
    return (Moments){mean, reduce(call, x, axes, squares, TYPE_DOUBLE)};
}

const Tensor *inverse_deviation(Call *call, const Tensor *variance, double epsilon) {
    Tensor *result = new_tensor(call, TYPE_DOUBLE, variance->shape);
    const double *from = as_doubles(call, variance);
    for (int64_t i = 0; i < result->count; i++)
        ((double *)result->data)[i] = 1 / sqrt(from[i] + epsilon);
    return result;
}

static void affine_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Affine *job = context;
    for (Walk w = walk(&job->layout, begin, end, BLOCK); next_run(&w);) {
        double x[BLOCK];
        load_doubles(job->x->type, element(job->x, w.position), 1, w.length, x);
        for (int64_t i = 0, k = w.offset[0]; i < w.length; i++, k += w.step[0])
            x[i] = (x[i] - job->centre[k]) * job->slope[k] + job->bias[k];
        store_doubles(job->y->type, x, w.length, element(job->y, w.position));
    }
}

static const double *spread_or(Call *call, const Tensor *tensor, double absent, Shape shape) {
    if (tensor)
        return spread(call, tensor, shape)->data;
    Tensor *filler = new_tensor(call, TYPE_DOUBLE, SCALAR);
    set_double(filler, 0, absent);
    return spread(call, filler, shape)->data;
}

static const double *slopes(Call *call, Standard standard, Shape shape) {
    const double *factor = spread(call, standard.factor, shape)->data;
    if (!standard.scale)
        return factor;
    const double *scale = spread(call, standard.scale, shape)->data;
    Tensor *slope = new_tensor(call, TYPE_DOUBLE, shape);
    for (int64_t i = 0; i < slope->count; i++)
        ((double *)slope->data)[i] = factor[i] * scale[i];
    return slope->data;
}

Tensor *standardize(Call *call, const Tensor *x, Standard standard, Type type) {
    Tensor *y = new_tensor(call, type, x->shape);
    if (y->count == 0)
        return y;
    Shape shape = standard.factor->shape;
    const Tensor *others[] = {standard.centre, standard.scale, standard.bias};
    for (int i = 0; i < 3; i++)
        if (others[i])
            shape = broadcast_shapes(call, shape, others[i]->shape);

    /* Adding a negative zero keeps the sign of either zero. */
    Affine job = {x,
                  y,
                  {x->shape},
                  spread_or(call, standard.centre, 0, shape),
                  slopes(call, standard, shape),
                  spread_or(call, standard.bias, -0.0, shape)};
    add_broadcast(&job.layout, shape);
    coalesce(&job.layout);
    if (!TAKEN(affine_map, call, &job))
        parallel_for(call, y->count, 4, affine_range, &job);
    return y;
}
