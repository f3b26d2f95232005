/* If, Loop and SequenceMap. */
#include "ops/control/body.h"

static bool is_true(Call *call, const Value *condition, const char *name) {
    require(call, condition->kind == OL_TENSOR && condition->type == TYPE_BOOL,
            "%s must be a tensor of bool", name);
    return scalar_int(call, condition, name) != 0;
}

static void if_else(Call *call) {
    const Graph *yes = body_graph(call, "then_branch", 0, call->output_count);
    const Graph *no = body_graph(call, "else_branch", 0, call->output_count);
    const Graph *branch = is_true(call, input(call, 0), "cond") ? yes : no;
    const Value *results = run_trip(call, branch, new_container(call, OL_SEQUENCE));
    for (int i = 0; i < call->output_count; i++)
        set_output(call, i, results->items[i]);
}

static void append_scalar(Call *call, Value *sequence, Type type, int64_t value) {
    Tensor *scalar = new_tensor(call, type, SCALAR);
    set_int(scalar, 0, value);
    append(call, sequence, scalar);
    discard(call, scalar);
}

/* `state` is laid out as the body's outputs are: the condition, and then the carried values. */
static void loop(Call *call) {
    const Tensor *limit = optional_input(call, 0), *condition = optional_input(call, 1);
    int carried = (int)max_int(call->input_count - 2, 0);
    int outputs = (int)max_int(call->output_count, carried), scanned = outputs - carried;
    const Graph *body = body_graph(call, "body", 2 + carried, 1 + outputs);
    int64_t trips = limit ? scalar_int(call, limit, "M") : INT64_MAX;
    Stack *stacks = SCRATCH(call, Stack, scanned);
    for (int i = 0; limit && !condition && i < scanned; i++)
        stacks[i].expected = trips;

    Value *initial = new_container(call, OL_SEQUENCE);
    if (condition)
        append(call, initial, condition);
    else
        append_scalar(call, initial, TYPE_BOOL, true);
    for (int i = 0; i < carried; i++)
        append(call, initial, input_value(call, 2 + i));

    const Value *state = initial;
    for (int64_t trip = 0; trip < trips; trip++) {
        /* Without the input, the body's condition is ignored. */
        if (condition && !is_true(call, state->items[0], "the condition"))
            break;
        Value *inputs = new_container(call, OL_SEQUENCE);
        append_scalar(call, inputs, TYPE_INT64, trip);
        for (int i = 0; i <= carried; i++)
            append(call, inputs, state->items[i]);
        discard(call, state);
        state = run_trip(call, body, inputs);
        for (int i = 0; i < scanned; i++)
            if (wants_output(call, carried + i))
                push(call, &stacks[i], state->items[1 + carried + i]);
    }
    for (int i = 0; i < outputs; i++)
        if (wants_output(call, i))
            set_output(call, i,
                       i < carried ? state->items[1 + i]
                                   : stacked(call, &stacks[i - carried], body->declared[1 + i]));
}

static void sequence_map(Call *call) {
    const Graph *body = body_graph(call, "body", call->input_count, call->output_count);
    int64_t length = input_value(call, 0)->count;
    for (int i = 1; i < call->input_count; i++) {
        const Value *x = input_value(call, i);
        require(call, x->kind != OL_SEQUENCE || x->count == length,
                "the sequences have lengths %" PRId64 " and %" PRId64, length, x->count);
    }
    Value **outputs = SCRATCH(call, Value *, call->output_count);
    for (int i = 0; i < call->output_count; i++)
        set_output(call, i, outputs[i] = new_container(call, OL_SEQUENCE));
    for (int64_t sample = 0; sample < length; sample++) {
        Value *inputs = new_container(call, OL_SEQUENCE);
        for (int i = 0; i < call->input_count; i++) {
            const Value *x = input_value(call, i);
            append(call, inputs, x->kind == OL_SEQUENCE ? x->items[sample] : x);
        }
        const Value *results = run_trip(call, body, inputs);
        for (int i = 0; i < call->output_count; i++) {
            require(call, results->items[i]->kind == OL_TENSOR, "the body must return tensors");
            append(call, outputs[i], results->items[i]);
        }
        discard(call, results);
    }
}

KERNELS({"If", 1, 25, if_else}, {"Loop", 1, 25, loop}, {"SequenceMap", 17, 17, sequence_map})
