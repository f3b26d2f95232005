/* TopK. The result is always sorted, which is also a valid order for sorted=0. */
#include "ops/reduce/order.h"
#include <string.h>

/* The sort is stable, so of equal elements the one with the lower index comes first. */
static void sort_line(const Tensor *x, AxisSplit split, int64_t line, bool largest,
                      Entry *entries) {
    for (int64_t i = 0; i < split.length; i++) {
        uint64_t key;
        load_keys(x->type, element(x, in_line(split, line, i)), 1, 1, &key);
        entries[i] = (Entry){largest ? ~key : key, i};
    }
    sort_entries(entries, entries + split.length, split.length);
}

static void top_k(Call *call) {
    const Tensor *x = input(call, 0);
    int axis = normalize_axis(call, attr_int(call, "axis"), x->rank);
    int64_t k = call->version < 10 ? attr_int(call, "k") : scalar_int(call, input(call, 1), "K");
    AxisSplit split = split_at_axis(x, axis);
    require(call, k >= 0 && k <= split.length,
            "k is %" PRId64 ", but the axis has %" PRId64 " elements", k, split.length);
    Shape shape = x->shape;
    shape.dims[axis] = k;
    bool largest = attr_int_or(call, "largest", 1);
    Tensor *values = output(call, 0, x->type, shape);
    int64_t *indices = output(call, 1, TYPE_INT64, shape)->data;
    if (values->count == 0 || TAKEN(top_k, call, x, split, k, largest, values, indices))
        return;
    Entry *entries = SCRATCH(call, Entry, 2 * split.length);
    for (int64_t line = 0; line < split.outer * split.inner; line++) {
        check_interrupt(call);
        sort_line(x, split, line, largest, entries);
        for (int64_t i = 0; i < k; i++) {
            int64_t at = in_line(split_at_axis(values, axis), line, i);
            indices[at] = entries[i].index;
            memcpy(element(values, at), element(x, in_line(split, line, indices[at])),
                   (size_t)type_size(x->type));
        }
    }
}

KERNELS({"TopK", 1, 24, top_k})
