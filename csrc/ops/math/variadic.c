/* Elementwise operators of any number of inputs, and Clip, which is Min after Max. */
#include "ops/math/elementwise.h"
#include "ops/math/scalar.h"

static uint64_t max_natural(uint64_t a, uint64_t b) { return a > b ? a : b; }
static uint64_t min_natural(uint64_t a, uint64_t b) { return a < b ? a : b; }

const Binary MAX = {maximum, max_int, max_natural};
const Binary MIN = {minimum, min_int, min_natural};

/* Combines the inputs from left to right, in `type`. */
static const Tensor *fold(Call *call, const Binary *op, Type type) {
    const Tensor *result = converted(call, input(call, 0), type);
    for (int i = 1; i < call->input_count; i++) {
        if (call->version < 8)
            require_shape(call, input(call, i), result->shape, "before opset 8, each input");
        const Tensor *next = apply_binary(call, op, result, converted(call, input(call, i), type));
        discard(call, result);
        result = next;
    }
    return result;
}

static void extremum(Call *call) {
    set_output(call, 0, fold(call, call->data, input(call, 0)->type));
}

/* 16-bit floats are summed in float32, so that the result is rounded once. */
static Type sum_type(Type type) { return type == TYPE_DOUBLE ? TYPE_DOUBLE : TYPE_FLOAT; }

static void sum(Call *call) {
    Type type = input(call, 0)->type;
    const Tensor *total = fold(call, &ADD, call->input_count > 2 ? sum_type(type) : type);
    set_output(call, 0, converted(call, total, type));
}

static const Tensor *constant(Call *call, Type type, double value) {
    Tensor *tensor = new_tensor(call, type, SCALAR);
    set_double(tensor, 0, value);
    return tensor;
}

static void mean(Call *call) {
    Type type = input(call, 0)->type;
    const Tensor *total = fold(call, &ADD, sum_type(type));
    const Tensor *count = constant(call, total->type, call->input_count);
    set_output(call, 0, converted(call, apply_binary(call, &DIV, total, count), type));
}

static const Tensor *clip_bound(Call *call, const char *name, int index, double absent) {
    const Tensor *bound = optional_input(call, index);
    if (!bound)
        return constant(call, input(call, 0)->type, attr_float_or(call, name, absent));
    require(call, bound->count == 1, "%s must be a scalar", name);
    return reshaped(call, bound, SCALAR);
}

static void clip(Call *call) {
    const Tensor *x = input(call, 0);
    const Tensor *low = clip_bound(call, "min", 1, type_lowest(x->type));
    const Tensor *high = clip_bound(call, "max", 2, type_highest(x->type));
    set_output(call, 0, apply_binary(call, &MIN, apply_binary(call, &MAX, x, low), high));
}

KERNELS({"Max", 1, 13, extremum, &MAX}, {"Min", 1, 13, extremum, &MIN}, {"Sum", 1, 13, sum},
        {"Mean", 1, 13, mean}, {"Clip", 1, 13, clip})
