/* Operators that pick slices of their input by position. */
#include "ops/tensor/copy.h"
#include "ops/tensor/indices.h"

static void gather(Call *call) {
    const Tensor *data = input(call, 0), *indices = input(call, 1);
    int axis = normalize_axis(call, attr_int(call, "axis"), data->rank);
    Shape shape = data->shape;
    shape.rank = axis;
    for (int i = 0; i < indices->rank; i++)
        push_dim(call, &shape, indices->dims[i]);
    for (int i = axis + 1; i < data->rank; i++)
        push_dim(call, &shape, data->dims[i]);
    const int64_t *given = as_ints(call, indices);
    int64_t *positions = new_tensor(call, TYPE_INT64, indices->shape)->data;
    for (int64_t i = 0; i < indices->count; i++)
        positions[i] = normalize_index(call, given[i], data->dims[axis]);
    Ints list = {indices->count, positions};
    set_output(call, 0, taken(call, data, split_at_axis(data, axis), list, shape));
}

static const Tensor *gathered(Call *call, const Tensor *data, Addresses at) {
    return taken(call, data, (AxisSplit){.outer = 1, .inner = at.width}, at.positions, at.shape);
}

static void gather_elements(Call *call) {
    set_output(call, 0, elements_at(call, input(call, 0), input(call, 1), attr_int(call, "axis")));
}

static void gather_nd(Call *call) {
    const Tensor *data = input(call, 0), *indices = input(call, 1);
    require(call, !indices->rank || indices->dims[indices->rank - 1] > 0,
            "a tuple must have at least one index");
    Addresses at = address_slices(call, data, indices, attr_int_or(call, "batch_dims", 0));
    set_output(call, 0, gathered(call, data, at));
}

static void compress(Call *call) {
    const Tensor *x = input(call, 0), *condition = input(call, 1);
    require_rank(call, condition, 1, "condition");
    if (!attr(call, "axis"))
        x = reshaped(call, x, SHAPE(x->count));
    int axis = normalize_axis(call, attr_int_or(call, "axis", 0), x->rank);
    const uint8_t *keep = condition->data;
    int64_t count = 0, *positions = new_tensor(call, TYPE_INT64, condition->shape)->data;
    for (int64_t i = 0; i < condition->count; i++) {
        positions[count] = i;
        count += keep[i] != 0;
    }
    require(call, count == 0 || positions[count - 1] < x->dims[axis],
            "condition selects position %" PRId64 ", but there are only %" PRId64,
            positions[count - 1], x->dims[axis]);
    Shape shape = x->shape;
    shape.dims[axis] = count;
    set_output(call, 0, taken(call, x, split_at_axis(x, axis), (Ints){count, positions}, shape));
}

static void reverse_sequence(Call *call) {
    const Tensor *x = input(call, 0);
    int64_t batch_axis = attr_int(call, "batch_axis"), time_axis = attr_int(call, "time_axis");
    require(call, (batch_axis == 0 && time_axis == 1) || (batch_axis == 1 && time_axis == 0),
            "one of batch_axis and time_axis must be 0, and the other 1");
    require(call, x->rank >= 2, "input must have at least 2 axes");
    int64_t batches = x->dims[batch_axis], steps = x->dims[time_axis];
    const int64_t *lengths =
        sequence_lengths(call, input(call, 1), batches, steps, "sequence_lens");
    int64_t count = x->count ? batches * steps : 0, *positions = SCRATCH(call, int64_t, count);
    int64_t strides[] = {x->dims[1], 1};
    for (int64_t b = 0; count && b < batches; b++)
        for (int64_t t = 0, first = b * strides[batch_axis]; t < steps; t++)
            positions[first + t * strides[time_axis]] =
                first + (t < lengths[b] ? lengths[b] - 1 - t : t) * strides[time_axis];
    Addresses at = {{count, positions}, dims_product(x, 2, x->rank), x->shape};
    set_output(call, 0, gathered(call, x, at));
}

KERNELS({"Gather", 1, 13, gather}, {"GatherElements", 11, 13, gather_elements},
        {"GatherND", 11, 29, gather_nd}, {"Compress", 9, 28, compress},
        {"ReverseSequence", 10, 28, reverse_sequence})
