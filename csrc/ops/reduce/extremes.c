/* ArgMax and ArgMin. */
#include "ops/reduce/fold.h"
#include "ops/reduce/order.h"

static int64_t find_extreme(const Tensor *x, AxisSplit split, int64_t line, bool least, bool last) {
    uint64_t best = 0;
    int64_t position = 0;
    for (int64_t k = 0; k < split.length; k++) {
        uint64_t key;
        load_keys(x->type, element(x, in_line(split, line, k)), 1, 1, &key);
        if (least && !(is_real(x->type) && key == NAN_KEY))
            key = ~key;
        if (key > best || (last && key == best)) {
            best = key;
            position = k;
        }
    }
    return position;
}

Tensor *find_extremes(Call *call, const Tensor *x, AxisSplit split, bool least, bool last,
                      Shape shape) {
    Tensor *y = new_tensor(call, TYPE_INT64, shape);
    if (y->count == 0)
        return y;
    require(call, split.length > 0, "the axis is empty, so it has no %s element",
            least ? "least" : "greatest");
    if (!TAKEN(extremes, call, x, split, least, last, y))
        for (int64_t line = 0; line < y->count; line++)
            set_int(y, line, find_extreme(x, split, line, least, last));
    return y;
}

static void arg_extreme(Call *call, bool least) {
    const Tensor *x = input(call, 0);
    int axis = normalize_axis(call, attr_int(call, "axis"), x->rank);
    bool last = attr_int_or(call, "select_last_index", 0);
    Shape shape = x->shape;
    shape.dims[axis] = 1;
    const Tensor *y = find_extremes(call, x, split_at_axis(x, axis), least, last, shape);
    set_output(call, 0, apply_keepdims(call, y, axis_range(axis, axis + 1)));
}

static void arg_max(Call *call) { arg_extreme(call, false); }
static void arg_min(Call *call) { arg_extreme(call, true); }

KERNELS({"ArgMax", 1, 13, arg_max}, {"ArgMin", 1, 13, arg_min})
