/* Operators that add margins to axes, or crop them. */
#include "ops/tensor/copy.h"

typedef enum { CONSTANT, REFLECT, EDGE, WRAP } Mode;

/* Of the output's positions on an axis, `kept` from `before` on are the input's from `first` on. */
typedef struct {
    int64_t before, kept, first;
} Span;

/* A row runs along the last axis that changes. Its items are the slices of the axes after it. */
typedef struct {
    Mode mode;
    const Tensor *x, *value;
    Tensor *y;
    Span spans[MAX_RANK];
    int axis;
    int64_t inner;
} Padding;

/* The input's position for one of the output's, or -1 for the constant. Cropping comes first. */
static int64_t source(Mode mode, Span span, int64_t position) {
    int64_t i = position - span.before, last = span.kept - 1;
    if (i >= 0 && i <= last)
        return span.first + i;
    if (mode == CONSTANT)
        return -1;
    if (mode == EDGE || last == 0)
        return span.first + (i < 0 ? 0 : last);
    int64_t period = mode == WRAP ? span.kept : 2 * last;
    i = i % period + (i % period < 0 ? period : 0);
    return span.first + (i <= last ? i : period - i);
}

static void fill_items(const Padding *p, char *to, int64_t count) {
    repeat_item(to, p->value->data, type_size(p->y->type), count * p->inner);
}

/* Only the first two sources need working out: from there on, a step either follows the one
 * before it or meets an end of the row. */
SIZED pad_margin(size_t size, const Padding *p, char *to, const char *from, int64_t begin,
                 int64_t end) {
    Span span = p->spans[p->axis];
    if (begin == end)
        return;
    if (p->mode == CONSTANT) {
        fill_items(p, to + begin * size, end - begin);
        return;
    }
    int64_t at = source(p->mode, span, begin), last = span.first + span.kept - 1;
    int64_t step = p->mode == WRAP   ? 1
                   : end - begin > 1 ? source(p->mode, span, begin + 1) - at
                                     : 0;
    for (int64_t i = begin; i < end;) {
        int64_t room = step > 0 ? last - at + 1 : step < 0 ? at - span.first + 1 : end - i;
        for (int64_t stop = min_int(i + room, end); i < stop; i++, at += step)
            memcpy(to + i * size, from + at * size, size);
        step = p->mode == REFLECT ? -step : step;
        at = p->mode == REFLECT ? at + 2 * step : span.first;
    }
}

static void pad_rows(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Padding *p = context;
    Span span = p->spans[p->axis];
    int64_t length = p->y->dims[p->axis], size = p->inner * type_size(p->y->type);
    Layout rows = {p->y->shape};
    rows.shape.rank = p->axis;
    for (Walk w = walk(&rows, begin, end, 1); next_run(&w);) {
        int64_t row = span.kept ? 0 : -1;
        for (int axis = 0; axis < p->axis && row >= 0; axis++) {
            int64_t position = source(p->mode, p->spans[axis], w.index[axis]);
            row = position < 0 ? -1 : row * p->x->dims[axis] + position;
        }
        char *to = (char *)p->y->data + w.position * length * size;
        if (row < 0) {
            fill_items(p, to, length);
            continue;
        }
        const char *from = (char *)p->x->data + row * p->x->dims[p->axis] * size;
        WITH_SIZE(pad_margin, size, p, to, from, 0, span.before);
        memcpy(to + span.before * size, from + span.first * size, span.kept * size);
        WITH_SIZE(pad_margin, size, p, to, from, span.before + span.kept, length);
    }
}

static const Tensor *padded(Call *call, const Tensor *x, const int64_t *before,
                            const int64_t *after, Mode mode, const Tensor *value) {
    Padding p = {mode, x, value, .axis = -1};
    Shape shape = x->shape;
    for (int axis = 0; axis < x->rank; axis++) {
        int64_t size = x->dims[axis];
        shape.dims[axis] = checked_add(call, size, checked_add(call, before[axis], after[axis]));
        require(call, shape.dims[axis] >= 0, "pads remove more than all of axis %d", axis);
        int64_t first = -max_int(min_int(before[axis], 0), -size);
        int64_t kept = max_int(size - first + min_int(after[axis], 0), 0);
        p.spans[axis] = (Span){max_int(before[axis], 0), kept, first};
        if (before[axis] || after[axis])
            p.axis = axis;
    }
    if (p.axis < 0)
        return x;
    p.y = new_tensor(call, x->type, shape);
    if (p.y->count == 0)
        return p.y;
    for (int axis = 0; axis < x->rank; axis++)
        require(call, mode == CONSTANT || p.spans[axis].kept, "axis %d has no elements to pad with",
                axis);
    AxisSplit split = split_at_axis(p.y, p.axis);
    p.inner = split.inner;
    parallel_for(call, split.outer, 8 + moving_cost(byte_size(p.y) / split.outer), pad_rows, &p);
    return p.y;
}

/* The axes that are given, made non-negative, or else all of them. */
static Ints chosen_axes(Call *call, Ints given, int rank) {
    axis_set(call, given, rank);
    int64_t count = given.at ? given.count : rank, *axes = SCRATCH(call, int64_t, count);
    for (int64_t i = 0; i < count; i++)
        axes[i] = given.at ? normalize_axis(call, given.at[i], rank) : i;
    return (Ints){count, axes};
}

static const Tensor *pad_value(Call *call, Type type) {
    const Tensor *given = optional_input(call, 2);
    if (given) {
        require(call, given->count == 1, "constant_value must have one element, but has shape %s",
                shape_text(given->shape).text);
        return given;
    }
    return call->version < 11 ? converted(call, attr(call, "value"), type)
                              : new_zeros(call, type, SCALAR);
}

static void pad(Call *call) {
    const Tensor *x = input(call, 0);
    Ints pads = ints_from(call, call->version == 1 ? "paddings" : "pads", 1);
    Ints axes = chosen_axes(call, ints_from(call, "axes", 3), x->rank);
    require(call, pads.count == 2 * axes.count,
            "pads must have %" PRId64 " elements, but has %" PRId64, 2 * axes.count, pads.count);
    int64_t before[MAX_RANK] = {0}, after[MAX_RANK] = {0};
    for (int64_t i = 0; i < axes.count; i++) {
        before[axes.at[i]] = pads.at[i];
        after[axes.at[i]] = pads.at[axes.count + i];
    }
    const char *modes = call->version < 19 ? "constant|reflect|edge" : "constant|reflect|edge|wrap";
    Mode mode = (Mode)attr_choice(call, "mode", modes);
    const Tensor *value = mode == CONSTANT ? pad_value(call, x->type) : NULL;
    set_output(call, 0, padded(call, x, before, after, mode, value));
}

static void center_crop_pad(Call *call) {
    const Tensor *x = input(call, 0);
    Ints axes = chosen_axes(call, attr_ints(call, "axes"), x->rank);
    require_shape(call, input(call, 1), SHAPE(axes.count), "shape");
    const int64_t *sizes = as_ints(call, input(call, 1));
    int64_t before[MAX_RANK] = {0}, after[MAX_RANK] = {0};
    for (int64_t i = 0; i < axes.count; i++) {
        require(call, sizes[i] >= 0, "shape has the negative length %" PRId64, sizes[i]);
        /* Division truncates, so the odd element is added, or cropped, at the end. */
        int64_t growth = sizes[i] - x->dims[axes.at[i]];
        before[axes.at[i]] = growth / 2;
        after[axes.at[i]] = growth - growth / 2;
    }
    set_output(call, 0, padded(call, x, before, after, CONSTANT, new_zeros(call, x->type, SCALAR)));
}

KERNELS({"Pad", 1, 25, pad}, {"CenterCropPad", 18, 18, center_crop_pad})
