#include "ops/reduce/fold.h"

const Tensor *spread(Call *call, const Tensor *tensor, Shape shape) {
    if (same_shape(tensor->shape, shape))
        return converted(call, tensor, TYPE_DOUBLE);
    Tensor *repeated = new_tensor(call, TYPE_DOUBLE, shape);
    Layout layout = {shape};
    add_broadcast(&layout, tensor->shape);
    coalesce(&layout);
    for (Walk w = walk(&layout, 0, repeated->count, INT64_MAX); next_run(&w);)
        load_doubles(tensor->type, element(tensor, w.offset[0]), w.step[0], w.length,
                     element(repeated, w.position));
    return repeated;
}

/* An integer type stores an infinity as its own bound, which is what Max and Min should give. */
static Tensor *reduce_nothing(Call *call, Reduction how, Type type, Shape shape) {
    double value = how.mean ? NAN : fold_identity(how.fold) + 0.0;
    if (how.finish)
        value = how.finish(value);
    if (type == TYPE_BOOL)
        value = value > 0;
    Tensor *y = new_tensor(call, type, shape);
    for (int64_t i = 0; i < y->count; i++)
        set_double(y, i, value);
    return y;
}

/* In both, the layout leads from each element of x to its element of y. */
static void reduce_reals(Call *call, const Tensor *x, const Layout *layout, Reduction how,
                         Tensor *y) {
    const double *terms = as_doubles(call, x), *centres = as_doubles(call, how.centre);
    double *totals = SCRATCH(call, double, y->count);
    for (int64_t j = 0; j < y->count; j++)
        totals[j] = fold_identity(how.fold);
    for (Walk w = walk(layout, 0, x->count, 1); next_run(&w);) {
        int64_t j = w.offset[0];
        totals[j] = real_step(how.fold, totals[j], terms[w.position] - (centres ? centres[j] : 0));
    }
    int64_t divisor = how.mean ? x->count / y->count : 1;
    for (int64_t j = 0; j < y->count; j++) {
        double total = totals[j] / (double)divisor;
        set_double(y, j, how.finish ? how.finish(total) : total);
    }
}

static void reduce_integers(Call *call, const Tensor *x, const Layout *layout, Reduction how,
                            Tensor *y) {
    const int64_t *terms = as_ints(call, x);
    int64_t *totals = SCRATCH(call, int64_t, y->count);
    bool natural = !is_signed(x->type);
    for (int64_t j = 0; j < y->count; j++)
        totals[j] = integer_identity(how.fold, natural);
    for (Walk w = walk(layout, 0, x->count, 1); next_run(&w);)
        totals[w.offset[0]] =
            integer_step(how.fold, natural, totals[w.offset[0]], terms[w.position]);
    int64_t divisor = how.mean ? x->count / y->count : 1;
    for (int64_t j = 0; j < y->count; j++)
        set_int(y, j,
                natural ? (int64_t)((uint64_t)totals[j] / (uint64_t)divisor) : totals[j] / divisor);
}

Tensor *reduce(Call *call, const Tensor *x, uint64_t axes, Reduction how, Type type) {
    Shape result = x->shape;
    for (int axis = 0; axis < x->rank; axis++)
        if (axes >> axis & 1)
            result.dims[axis] = 1;
    if (x->count == 0)
        return reduce_nothing(call, how, type, result);
    Tensor *y = new_tensor(call, type, result);
    if (TAKEN(reduction, call, x, axes, how, y))
        return y;
    Layout layout = {x->shape};
    add_broadcast(&layout, result);
    bool integral = !is_real(x->type) && !is_real(type) && !how.finish;
    (integral ? reduce_integers : reduce_reals)(call, x, &layout, how, y);
    return y;
}

const Tensor *apply_keepdims(Call *call, const Tensor *y, uint64_t axes) {
    if (attr_int(call, "keepdims"))
        return y;
    Shape shape = SCALAR;
    for (int axis = 0; axis < y->rank; axis++)
        if (!(axes >> axis & 1))
            push_dim(call, &shape, y->dims[axis]);
    return reshaped(call, y, shape);
}
