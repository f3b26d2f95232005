#include "ops/tensor/concat.h"
#include "ops/tensor/copy.h"

const Tensor *concatenated(Call *call, const Tensor *const *parts, int64_t count, int axis) {
    Shape shape = parts[0]->shape;
    int64_t total = 0;
    for (int64_t i = 0; i < count; i++) {
        shape.dims[axis] = parts[i]->dims[axis];
        require(call, same_shape(shape, parts[i]->shape),
                "shapes %s and %s may differ only on axis %d", shape_text(parts[0]->shape).text,
                shape_text(parts[i]->shape).text, axis);
        total = checked_add(call, total, shape.dims[axis]);
    }
    shape.dims[axis] = total;
    Tensor *y = new_tensor(call, parts[0]->type, shape);
    Region to = region_of(y, shape);
    for (int64_t i = 0; i < count; i++) {
        Region from = region_of(parts[i], parts[i]->shape);
        copy_region(call, parts[i]->shape, &to, &from);
        to.offset += parts[i]->dims[axis] * to.strides[axis];
    }
    return y;
}

const Value *split_parts(Call *call, const Tensor *x, int axis, Ints lengths) {
    int64_t total = 0;
    for (int64_t i = 0; i < lengths.count; i++) {
        require(call, lengths.at[i] >= 0, "split has the negative length %" PRId64, lengths.at[i]);
        total = checked_add(call, total, lengths.at[i]);
    }
    require(call, total == x->dims[axis],
            "split adds up to %" PRId64 ", but axis %d has length %" PRId64, total, axis,
            x->dims[axis]);
    Value *parts = new_container(call, OL_SEQUENCE);
    Region from = region_of(x, x->shape);
    Shape shape = x->shape;
    for (int64_t i = 0; i < lengths.count; i++) {
        check_interrupt(call);
        shape.dims[axis] = lengths.at[i];
        append(call, parts, region_copied(call, shape, &from));
        from.offset += lengths.at[i] * from.strides[axis];
    }
    return parts;
}

Ints equal_lengths(Call *call, int64_t total, int64_t most, int64_t count) {
    int64_t *lengths = SCRATCH(call, int64_t, count);
    for (int64_t i = 0; i < count; i++) {
        lengths[i] = min_int(most, total);
        total -= lengths[i];
    }
    return (Ints){count, lengths};
}

static void concat(Call *call) {
    const Tensor **parts = SCRATCH(call, const Tensor *, call->input_count);
    for (int i = 0; i < call->input_count; i++)
        parts[i] = input(call, i);
    int axis = normalize_axis(call, attr_int_or(call, "axis", 1), input(call, 0)->rank);
    set_output(call, 0, concatenated(call, parts, call->input_count, axis));
}

static void split(Call *call) {
    const Tensor *x = input(call, 0);
    int axis = normalize_axis(call, attr_int_or(call, "axis", 0), x->rank);
    int64_t total = x->dims[axis], count = call->output_count;
    Ints lengths = ints_from(call, "split", 1);
    if (call->version >= 18)
        require(call, !lengths.at != !attr(call, "num_outputs"),
                "it needs either split or num_outputs, and not both");
    else
        require(call, lengths.at || total % count == 0,
                "length %" PRId64 " does not divide into %" PRId64 " equal parts", total, count);
    int64_t asked = lengths.at ? lengths.count : attr_int_or(call, "num_outputs", count);
    require(call, asked == count, "it makes %" PRId64 " parts, but has %" PRId64 " outputs", asked,
            count);
    if (!lengths.at)
        lengths = equal_lengths(call, total, ceil_divide(total, count), count);
    const Value *parts = split_parts(call, x, axis, lengths);
    for (int i = 0; i < count; i++)
        set_output(call, i, parts->items[i]);
}

KERNELS({"Concat", 1, 13, concat}, {"Split", 1, 18, split})
