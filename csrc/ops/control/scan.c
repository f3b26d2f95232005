/* Scan, and its version 8, which scans each entry of a batch in turn. */
#include "ops/control/body.h"
#include "ops/tensor/copy.h"
#include "ops/tensor/transpose.h"

typedef struct {
    const Graph *body;
    int states, inputs, outputs; /* the specification's N, M and K */
    const int64_t *directions;   /* of the inputs */
} Scan;

/* A list attribute, which is all zeros if absent. */
static const int64_t *one_for_each(Call *call, const char *name, int count) {
    Ints list = attr_ints(call, name);
    require(call, !list.at || list.count == count, "%s must have %d elements, but has %" PRId64,
            name, count, list.count);
    return list.at ? list.at : SCRATCH(call, int64_t, count);
}

static const int64_t *directions(Call *call, const char *name, int count) {
    const int64_t *flags = one_for_each(call, name, count);
    for (int i = 0; i < count; i++)
        require(call, flags[i] == 0 || flags[i] == 1, "%s must hold only 0 and 1", name);
    return flags;
}

static Scan plan_scan(Call *call, int operands, const char *directions_name) {
    int64_t inputs = attr_int(call, "num_scan_inputs");
    require(call, inputs >= 1 && inputs <= operands,
            "num_scan_inputs is %" PRId64 ", but must be from 1 to %d", inputs, operands);
    int states = operands - (int)inputs, outputs = (int)max_int(call->output_count - states, 0);
    return (Scan){body_graph(call, "body", operands, states + outputs), states, (int)inputs,
                  outputs, directions(call, directions_name, (int)inputs)};
}

/* `operands` are the initial states, and then the inputs with their scanned axis first. Returns a
 * new sequence that starts with the final states. */
static const Value *run_scan(Call *call, const Scan *scan, const Tensor *const *operands,
                             int64_t length, Stack *stacks) {
    Value *initial = new_container(call, OL_SEQUENCE);
    for (int i = 0; i < scan->states; i++)
        append(call, initial, operands[i]);
    const Value *state = initial;
    for (int64_t t = 0; t < length; t++) {
        Value *inputs = new_container(call, OL_SEQUENCE);
        for (int i = 0; i < scan->states; i++)
            append(call, inputs, state->items[i]);
        for (int i = 0; i < scan->inputs; i++) {
            int64_t step = scan->directions[i] ? length - 1 - t : t;
            const Tensor *layer = layer_of(call, operands[scan->states + i], step);
            append(call, inputs, layer);
            discard(call, layer);
        }
        const Value *next = run_trip(call, scan->body, inputs);
        for (int i = 0; i < scan->states; i++) {
            require(call, next->items[i]->kind == OL_TENSOR, "state %d must be a tensor", i);
            if (t > 0)
                require_shape(call, next->items[i], state->items[i]->shape,
                              "on each trip, a state");
        }
        for (int i = 0; i < scan->outputs; i++)
            push(call, &stacks[i], next->items[scan->states + i]);
        discard(call, state);
        state = next;
    }
    return state;
}

static const Tensor *reversed(Call *call, const Tensor *x) {
    Region from = region_of(x, x->shape);
    from.offset = x->count - from.strides[0];
    from.strides[0] = -from.strides[0];
    return region_copied(call, x->shape, &from);
}

static void scan_axes(Call *call) {
    Scan scan = plan_scan(call, call->input_count, "scan_input_directions");
    const int64_t *input_axes = one_for_each(call, "scan_input_axes", scan.inputs);
    const int64_t *output_axes = one_for_each(call, "scan_output_axes", scan.outputs);
    const int64_t *prepends = directions(call, "scan_output_directions", scan.outputs);
    const Tensor **operands = SCRATCH(call, const Tensor *, call->input_count);
    for (int i = 0; i < scan.states; i++)
        operands[i] = input(call, i);
    int64_t length = 0;
    for (int i = 0; i < scan.inputs; i++) {
        const Tensor *x = input(call, scan.states + i);
        int axis = normalize_axis(call, input_axes[i], x->rank);
        require(call, i == 0 || x->dims[axis] == length,
                "the scan inputs have lengths %" PRId64 " and %" PRId64, length, x->dims[axis]);
        length = x->dims[axis];
        operands[scan.states + i] = axis_moved(call, x, axis, 0);
    }
    Stack *stacks = SCRATCH(call, Stack, scan.outputs);
    for (int i = 0; i < scan.outputs; i++)
        stacks[i].expected = length;
    const Value *state = run_scan(call, &scan, operands, length, stacks);
    for (int i = 0; i < scan.states; i++)
        set_output(call, i, state->items[i]);
    for (int i = 0; i < scan.outputs; i++) {
        const Tensor *y = stacked(call, &stacks[i], scan.body->declared[scan.states + i]);
        int axis = normalize_axis(call, output_axes[i], y->rank);
        y = prepends[i] ? reversed(call, y) : y;
        set_output(call, scan.states + i, axis_moved(call, y, 0, axis));
    }
}

/* Spreads the trips of all entries over (batch, longest, ...), with zeros past each entry's end. */
static const Tensor *padded_entries(Call *call, const Tensor *trips, const int64_t *lengths,
                                    int64_t batch, int64_t longest) {
    Shape shape = with_axis(call, trips->shape, 0, batch);
    shape.dims[1] = longest;
    Tensor *y = new_zeros(call, trips->type, shape);
    int64_t inner = dims_product(trips, 1, trips->rank);
    for (int64_t b = 0, done = 0; y->count && b < batch; b++) {
        int64_t length = lengths ? lengths[b] : longest;
        memcpy(element(y, b * longest * inner), element(trips, done * inner),
               (size_t)(length * inner * type_size(y->type)));
        done += length;
    }
    return y;
}

static void scan_batch(Call *call) {
    int count = call->input_count - 1;
    Scan scan = plan_scan(call, count, "directions");
    const Tensor *first = input(call, 1 + scan.states), *given = optional_input(call, 0);
    require(call, first->rank >= 2, "a scan input must have a batch axis and a sequence axis");
    int64_t batch = first->dims[0], longest = first->dims[1];
    for (int i = 0; i < count; i++) {
        const Tensor *x = input(call, 1 + i);
        require(call, x->rank >= 1 && x->dims[0] == batch,
                "input %d must have the batch size %" PRId64, 1 + i, batch);
        require(call, i < scan.states || (x->rank >= 2 && x->dims[1] == longest),
                "input %d must have the sequence length %" PRId64, 1 + i, longest);
    }
    const int64_t *lengths = sequence_lengths(call, given, batch, longest, "sequence_lens");
    const Tensor **operands = SCRATCH(call, const Tensor *, count);
    Stack *finals = SCRATCH(call, Stack, scan.states), *stacks = SCRATCH(call, Stack, scan.outputs);
    for (int64_t b = 0; longest && b < batch; b++) {
        int64_t length = lengths ? lengths[b] : longest;
        for (int i = 0; i < count; i++)
            operands[i] = layer_of(call, input(call, 1 + i), b);
        const Value *state = run_scan(call, &scan, operands, length, stacks);
        for (int i = 0; i < scan.states; i++)
            push(call, &finals[i], state->items[i]);
        discard(call, state);
        for (int i = 0; i < count; i++)
            discard(call, operands[i]);
    }
    const ol_declared *declared = scan.body->declared;
    for (int i = 0; i < scan.states; i++)
        set_output(call, i,
                   finals[i].count ? stacked(call, &finals[i], declared[i]) : input(call, 1 + i));
    for (int i = 0; i < scan.outputs; i++) {
        const Tensor *trips = stacked(call, &stacks[i], declared[scan.states + i]);
        set_output(call, scan.states + i, padded_entries(call, trips, lengths, batch, longest));
    }
}

KERNELS({"Scan", 8, 8, scan_batch}, {"Scan", 9, 25, scan_axes})
