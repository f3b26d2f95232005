/* Operators on sequences. A new sequence shares its tensors with the old one. */
#include "ops/tensor/concat.h"

static const Value *input_sequence(Call *call) {
    const Value *sequence = input_value(call, 0);
    require(call, sequence->kind == OL_SEQUENCE, "input 0 must be a sequence");
    return sequence;
}

static int64_t position_or(Call *call, int index, int64_t absent) {
    const Tensor *position = optional_input(call, index);
    return position ? scalar_int(call, position, "position") : absent;
}

static void require_alike(Call *call, const Value *a, const Value *b) {
    require(call, a->kind == OL_TENSOR && b->kind == OL_TENSOR, "the sequence must hold tensors");
    require(call, a->type == b->type, "a sequence cannot hold both %s and %s", type_name(a->type),
            type_name(b->type));
}

static void sequence_empty(Call *call) {
    attr_type(call, "dtype", TYPE_FLOAT);
    set_output(call, 0, new_container(call, OL_SEQUENCE));
}

static void sequence_construct(Call *call) {
    Value *y = new_container(call, OL_SEQUENCE);
    for (int i = 0; i < call->input_count; i++)
        append(call, y, input(call, i));
    set_output(call, 0, y);
}

static void sequence_length(Call *call) {
    set_int(output(call, 0, TYPE_INT64, SCALAR), 0, input_sequence(call)->count);
}

static void sequence_at(Call *call) {
    const Value *x = input_sequence(call);
    set_output(call, 0, x->items[normalize_index(call, position_or(call, 1, 0), x->count)]);
}

static void sequence_erase(Call *call) {
    const Value *x = input_sequence(call);
    int64_t position = normalize_index(call, position_or(call, 1, -1), x->count);
    Value *y = new_container(call, OL_SEQUENCE);
    for (int64_t i = 0; i < x->count; i++)
        if (i != position)
            append(call, y, x->items[i]);
    set_output(call, 0, y);
}

static void sequence_insert(Call *call) {
    const Value *x = input_sequence(call), *tensor = input(call, 1);
    if (x->count)
        require_alike(call, x->items[0], tensor);
    int64_t position = position_or(call, 2, x->count);
    if (position == x->count) {
        set_output(call, 0, extended(call, x, tensor));
        return;
    }
    position = normalize_index(call, position, x->count);
    Value *y = new_container(call, OL_SEQUENCE);
    for (int64_t i = 0; i <= x->count; i++)
        append(call, y, i == position ? tensor : x->items[i - (i > position)]);
    set_output(call, 0, y);
}

static Ints chunk_lengths(Call *call, int64_t total, int64_t chunk) {
    require(call, chunk > 0, "a scalar split must be positive, but is %" PRId64, chunk);
    int64_t count = ceil_divide(total, chunk);
    require_room_for_items(call, count);
    return equal_lengths(call, total, chunk, count);
}

static void split_to_sequence(Call *call) {
    const Tensor *x = input(call, 0), *split = optional_input(call, 1);
    int axis = normalize_axis(call, attr_int(call, "axis"), x->rank);
    Ints lengths = split && split->rank
                       ? ints_from(call, "split", 1)
                       : chunk_lengths(call, x->dims[axis], split ? get_int(split, 0) : 1);
    const Value *parts = split_parts(call, x, axis, lengths);
    if (split || attr_int(call, "keepdims")) {
        set_output(call, 0, parts);
        return;
    }
    Shape shape = without_axis(x->shape, axis);
    Value *y = new_container(call, OL_SEQUENCE);
    for (int64_t i = 0; i < parts->count; i++)
        append(call, y, reshaped(call, parts->items[i], shape));
    set_output(call, 0, y);
}

static void concat_from_sequence(Call *call) {
    const Value *x = input_sequence(call);
    require(call, x->count > 0, "the sequence is empty");
    for (int64_t i = 0; i < x->count; i++)
        require_alike(call, x->items[0], x->items[i]);
    const Tensor *first = x->items[0];
    bool new_axis = attr_int(call, "new_axis");
    int axis = normalize_axis(call, attr_int(call, "axis"), first->rank + new_axis);
    if (new_axis) {
        Shape shape = with_axis(call, first->shape, axis, 1);
        Value *layers = new_container(call, OL_SEQUENCE);
        for (int64_t i = 0; i < x->count; i++) {
            require_shape(call, x->items[i], first->shape, "with new_axis, each tensor");
            append(call, layers, reshaped(call, x->items[i], shape));
        }
        x = layers;
    }
    set_output(call, 0, concatenated(call, x->items, x->count, axis));
}

KERNELS({"SequenceEmpty", 11, 11, sequence_empty},
        {"SequenceConstruct", 11, 11, sequence_construct},
        {"SequenceLength", 11, 11, sequence_length}, {"SequenceAt", 11, 11, sequence_at},
        {"SequenceErase", 11, 11, sequence_erase}, {"SequenceInsert", 11, 11, sequence_insert},
        {"SplitToSequence", 11, 24, split_to_sequence},
        {"ConcatFromSequence", 11, 11, concat_from_sequence})
