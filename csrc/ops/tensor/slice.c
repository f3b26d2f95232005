/* Operators that read their input with other strides: greater, negative or zero. */
#include "ops/tensor/copy.h"

static void require_as_many(Call *call, Ints list, Ints starts, const char *name) {
    require(call, !list.at || list.count == starts.count,
            "%s has %" PRId64 " elements, but starts has %" PRId64, name, list.count, starts.count);
}

static int64_t clamped(int64_t index, int64_t size, int64_t low, int64_t high) {
    return min_int(max_int(index < 0 ? index + size : index, low), high);
}

static void slice(Call *call) {
    const Tensor *x = input(call, 0);
    Ints starts = ints_from(call, "starts", 1), ends = ints_from(call, "ends", 2);
    Ints axes = ints_from(call, "axes", 3), steps = ints_from(call, "steps", 4);
    require_as_many(call, ends, starts, "ends");
    require_as_many(call, axes, starts, "axes");
    require_as_many(call, steps, starts, "steps");
    axis_set(call, axes, x->rank);
    Region from = region_of(x, x->shape);
    Shape shape = x->shape;
    for (int64_t i = 0; i < starts.count; i++) {
        int axis = normalize_axis(call, axes.at ? axes.at[i] : i, x->rank);
        int64_t size = x->dims[axis], step = steps.at ? steps.at[i] : 1;
        /* Any step past the size takes one element, and this one cannot overflow. */
        step = min_int(max_int(step, -size - 1), size + 1);
        require(call, step != 0, "a step must not be zero");
        bool back = step < 0;
        int64_t start = clamped(starts.at[i], size, 0, size - back);
        int64_t end = clamped(ends.at[i], size, -back, size - back);
        shape.dims[axis] = max_int((end - start + step + (back ? 1 : -1)) / step, 0);
        from.offset += start * from.strides[axis];
        from.strides[axis] *= step;
    }
    set_output(call, 0, region_copied(call, shape, &from));
}

static void expand(Call *call) {
    const Tensor *x = input(call, 0);
    Shape asked = shape_of_ints(call, ints_from(call, "shape", 1));
    Layout layout = {broadcast_shapes(call, x->shape, asked)};
    add_broadcast(&layout, x->shape);
    Region from = {x};
    memcpy(from.strides, layout.strides[0], sizeof from.strides);
    set_output(call, 0, region_copied(call, layout.shape, &from));
}

static Ints tile_repeats(Call *call, int rank) {
    if (call->version >= 6) {
        require_shape(call, input(call, 1), SHAPE(rank), "repeats");
        return ints_from(call, "repeats", 1);
    }
    int axis = normalize_axis(call, scalar_int(call, input(call, 2), "axis"), rank);
    int64_t *repeats = SCRATCH(call, int64_t, rank);
    for (int i = 0; i < rank; i++)
        repeats[i] = i == axis ? scalar_int(call, input(call, 1), "tiles") : 1;
    return (Ints){rank, repeats};
}

/* Leaves out an axis of length 1, so that the rank stays low. */
static void add_axis(Call *call, Shape *shape, Region *region, int64_t length, int64_t stride) {
    if (length == 1)
        return;
    push_dim(call, shape, length);
    region->strides[shape->rank - 1] = stride;
}

/* Each axis gets one before it, of stride zero, that counts its repeats. */
static void tile(Call *call) {
    const Tensor *x = input(call, 0);
    Ints repeats = tile_repeats(call, x->rank);
    Region all = region_of(x, x->shape), from = {x};
    Shape shape = x->shape, pairs = SCALAR;
    for (int i = 0; i < x->rank; i++) {
        require(call, repeats.at[i] >= 0, "cannot repeat %" PRId64 " times", repeats.at[i]);
        shape.dims[i] = checked_mul(call, x->dims[i], repeats.at[i]);
    }
    if (shape_count(call, shape) == 0) {
        output(call, 0, x->type, shape);
        return;
    }
    for (int i = 0; i < x->rank; i++) {
        add_axis(call, &pairs, &from, repeats.at[i], 0);
        add_axis(call, &pairs, &from, x->dims[i], all.strides[i]);
    }
    set_output(call, 0, reshaped(call, region_copied(call, pairs, &from), shape));
}

KERNELS({"Slice", 1, 13, slice}, {"Expand", 8, 13, expand}, {"Tile", 1, 13, tile})
