/* Operators that read or change only the shape. The elements are shared, not copied. */
#include "core/kernel.h"

static void identity(Call *call) { set_output(call, 0, input_value(call, 0)); }

static int clamped_axis(int64_t axis, int rank) {
    return (int)min_int(max_int(axis < 0 ? axis + rank : axis, 0), rank);
}

static void shape_of(Call *call) {
    const Tensor *x = input(call, 0);
    int start = clamped_axis(attr_int_or(call, "start", 0), x->rank);
    int end = clamped_axis(attr_int_or(call, "end", x->rank), x->rank);
    int64_t *y = output(call, 0, TYPE_INT64, SHAPE(max_int(end - start, 0)))->data;
    for (int axis = start; axis < end; axis++)
        y[axis - start] = x->dims[axis];
}

static void size_of(Call *call) {
    set_int(output(call, 0, TYPE_INT64, SCALAR), 0, input(call, 0)->count);
}

static void reshape(Call *call) {
    const Tensor *x = input(call, 0);
    Ints dims = ints_from(call, "shape", 1);
    require(call, dims.at, "shape is missing");
    const Shape asked = shape_of_ints(call, dims);
    Shape shape = asked;
    bool allow_zero = attr_int_or(call, "allowzero", 0);
    int inferred = -1;
    for (int axis = 0; axis < shape.rank; axis++) {
        if (shape.dims[axis] == -1) {
            require(call, inferred < 0, "shape %s has more than one -1", shape_text(asked).text);
            inferred = axis;
            shape.dims[axis] = 1;
        } else if (shape.dims[axis] == 0 && !allow_zero) {
            require(call, axis < x->rank, "shape %s copies axis %d, which the input lacks",
                    shape_text(asked).text, axis);
            shape.dims[axis] = x->dims[axis];
        }
    }
    if (inferred >= 0) {
        int64_t known = shape_count(call, shape);
        require(call, known > 0 && x->count % known == 0, "cannot infer the -1 to reshape %s to %s",
                shape_text(x->shape).text, shape_text(asked).text);
        shape.dims[inferred] = x->count / known;
    }
    set_output(call, 0, reshaped(call, x, shape));
}

static void flatten(Call *call) {
    const Tensor *x = input(call, 0);
    int64_t given = attr_int(call, "axis");
    int axis = given == x->rank ? x->rank : normalize_axis(call, given, x->rank);
    Shape shape = SHAPE(dims_product(x, 0, axis), dims_product(x, axis, x->rank));
    set_output(call, 0, reshaped(call, x, shape));
}

static void squeeze(Call *call) {
    const Tensor *x = input(call, 0);
    Ints axes = ints_from(call, "axes", 1);
    uint64_t chosen = axis_set(call, axes, x->rank);
    Shape shape = SCALAR;
    for (int axis = 0; axis < x->rank; axis++) {
        int64_t dim = x->dims[axis];
        if (axes.at ? chosen >> axis & 1 : dim == 1)
            require(call, dim == 1, "cannot squeeze axis %d, of length %" PRId64, axis, dim);
        else
            push_dim(call, &shape, dim);
    }
    set_output(call, 0, reshaped(call, x, shape));
}

static void unsqueeze(Call *call) {
    const Tensor *x = input(call, 0);
    Ints axes = ints_from(call, "axes", 1);
    Shape shape = x->shape;
    for (int64_t i = 0; i < axes.count; i++)
        push_dim(call, &shape, 1);
    uint64_t added = axis_set(call, axes, shape.rank);
    for (int axis = 0, old = 0; axis < shape.rank; axis++)
        shape.dims[axis] = added >> axis & 1 ? 1 : x->dims[old++];
    set_output(call, 0, reshaped(call, x, shape));
}

KERNELS({"Identity", 1, 25, identity}, {"Shape", 1, 25, shape_of}, {"Size", 1, 25, size_of},
        {"Reshape", 1, 25, reshape}, {"Flatten", 1, 25, flatten}, {"Squeeze", 1, 25, squeeze},
        {"Unsqueeze", 1, 25, unsqueeze})
