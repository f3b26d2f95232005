#include "ops/control/body.h"
#include <string.h>

const Graph *body_graph(Call *call, const char *name, int inputs, int outputs) {
    const Graph *graph = attr_graph(call, name);
    require(call, graph->inputs.count == inputs && graph->outputs.count == outputs,
            "%s must have %d inputs and %d outputs, but has %d and %d", name, inputs, outputs,
            graph->inputs.count, graph->outputs.count);
    return graph;
}

const Value *run_trip(Call *call, const Graph *body, const Value *inputs) {
    const Value *outputs = run_subgraph(call, body, inputs);
    discard(call, inputs);
    return outputs;
}

static Shape layer_shape(const Tensor *x) { return without_axis(x->shape, 0); }

void push(Call *call, Stack *stack, const Value *item) {
    require(call, item->kind == OL_TENSOR, "a scan output must be a tensor");
    Tensor *old = stack->room;
    require(call, !old || (item->type == old->type && same_shape(item->shape, layer_shape(old))),
            "an output of the body changes from %s%s to %s%s", type_name(old->type),
            shape_text(layer_shape(old)).text, type_name(item->type), shape_text(item->shape).text);
    if (!old || stack->count == old->dims[0]) {
        int64_t capacity = old ? 2 * stack->count : max_int(stack->expected, 1);
        stack->room = new_tensor(call, item->type, with_axis(call, item->shape, 0, capacity));
        if (old) {
            memcpy(stack->room->data, old->data, (size_t)byte_size(old));
            discard(call, old);
        }
    }
    if (item->count)
        memcpy(element(stack->room, stack->count * item->count), item->data,
               (size_t)byte_size(item));
    stack->count++;
}

const Tensor *stacked(Call *call, const Stack *stack, ol_declared declared) {
    if (stack->room) {
        Shape shape = stack->room->shape;
        shape.dims[0] = stack->count;
        return new_view(call, stack->room, stack->room->type, shape, 0);
    }
    require(call, declared.type > TYPE_UNDEFINED && declared.type < TYPE_COUNT,
            "there are no trips, and the body does not declare the type of an output");
    Shape shape = SHAPE(0);
    for (int i = 0; i < declared.rank; i++)
        push_dim(call, &shape, max_int(declared.dims[i], 0));
    return new_tensor(call, (Type)declared.type, shape);
}

const Tensor *layer_of(Call *call, const Tensor *x, int64_t index) {
    int64_t bytes = dims_product(x, 1, x->rank) * type_size(x->type);
    return new_view(call, x, x->type, layer_shape(x), index * bytes);
}
