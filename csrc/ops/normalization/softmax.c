/* Softmax, LogSoftmax and Hardmax. */
#include "ops/normalization/softmax.h"
#include "ops/math/scalar.h"
#include "ops/reduce/order.h"

/* In place. The maximum is subtracted so that exp never overflows. Its own term, exactly 1, is kept
 * out of the sum, so that the logarithm of a probability near 1 keeps its digits. */
static void softmax_line(double *x, int64_t length, bool logarithm) {
    double top = -INFINITY, rest = 0;
    for (int64_t k = 0; k < length; k++)
        top = maximum(top, x[k]);
    bool top_seen = false;
    for (int64_t k = 0; k < length; k++) {
        x[k] -= top;
        if (x[k] == 0 && !top_seen)
            top_seen = true;
        else
            rest += exp(x[k]);
    }
    for (int64_t k = 0; k < length; k++)
        x[k] = logarithm ? x[k] - log1p(rest) : exp(x[k]) / (1 + rest);
}

const Tensor *apply_softmax(Call *call, const Tensor *x, AxisSplit split, bool logarithm) {
    const Tensor *taken = x;
    if (x->count == 0 || TAKEN(softmax, call, x, split, logarithm, &taken))
        return taken;
    Tensor *y = new_tensor(call, x->type, x->shape);
    double *values = SCRATCH(call, double, split.length);
    for (int64_t line = 0; line < split.outer * split.inner; line++) {
        check_interrupt(call);
        load_doubles(x->type, element(x, in_line(split, line, 0)), split.inner, split.length,
                     values);
        softmax_line(values, split.length, logarithm);
        for (int64_t k = 0; k < split.length; k++)
            set_double(y, in_line(split, line, k), values[k]);
    }
    return y;
}

/* Before version 13 the input is a matrix, whose rows hold all the axes from `axis` on. */
static AxisSplit split_input(Call *call, const Tensor *x) {
    AxisSplit split = split_at_axis(x, normalize_axis(call, attr_int(call, "axis"), x->rank));
    return call->version < 13 ? (AxisSplit){split.outer, split.length * split.inner, 1} : split;
}

static void softmax(Call *call) {
    const Tensor *x = input(call, 0);
    set_output(call, 0, apply_softmax(call, x, split_input(call, x), false));
}

static void log_softmax(Call *call) {
    const Tensor *x = input(call, 0);
    set_output(call, 0, apply_softmax(call, x, split_input(call, x), true));
}

static void hardmax(Call *call) {
    const Tensor *x = input(call, 0);
    AxisSplit split = split_input(call, x);
    Tensor *y = new_zeros(call, x->type, x->shape);
    set_output(call, 0, y);
    if (x->count == 0)
        return;
    const int64_t *first =
        find_extremes(call, x, split, false, false, SHAPE(split.outer, split.inner))->data;
    for (int64_t outer = 0; outer < split.outer; outer++)
        for (int64_t inner = 0; inner < split.inner; inner++)
            set_double(y, (outer * split.length + *first++) * split.inner + inner, 1);
}

KERNELS({"Softmax", 1, 13, softmax}, {"LogSoftmax", 1, 13, log_softmax},
        {"Hardmax", 1, 13, hardmax})
