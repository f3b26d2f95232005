#include "core/walk.h"

void add_broadcast(Layout *layout, Shape from) {
    int64_t *strides = layout->strides[layout->operands++], stride = 1;
    for (int axis = layout->shape.rank - 1, i = from.rank - 1; axis >= 0; axis--, i--) {
        int64_t dim = i >= 0 ? from.dims[i] : 1;
        strides[axis] = dim == 1 ? 0 : stride;
        stride *= dim;
    }
}

void add_strided(Layout *layout, const int64_t *strides) {
    for (int axis = 0; axis < layout->shape.rank; axis++)
        layout->strides[layout->operands][axis] = strides[axis];
    layout->operands++;
}

void coalesce(Layout *layout) {
    int64_t *dims = layout->shape.dims;
    int rank = 0;
    for (int axis = 0; axis < layout->shape.rank; axis++) {
        if (dims[axis] == 1)
            continue;
        bool merges = rank > 0;
        for (int k = 0; merges && k < layout->operands; k++)
            merges = layout->strides[k][rank - 1] == layout->strides[k][axis] * dims[axis];
        if (merges)
            dims[rank - 1] *= dims[axis];
        else
            dims[rank++] = dims[axis];
        for (int k = 0; k < layout->operands; k++)
            layout->strides[k][rank - 1] = layout->strides[k][axis];
    }
    layout->shape.rank = rank;
}

Walk walk(const Layout *layout, int64_t begin, int64_t end, int64_t longest) {
    Walk w = {.position = begin, .layout = layout, .end = end, .longest = longest};
    int last = layout->shape.rank - 1;
    int64_t rest = begin;
    for (int axis = last; axis >= 0 && begin < end; axis--) {
        w.index[axis] = rest % layout->shape.dims[axis];
        rest /= layout->shape.dims[axis];
        for (int k = 0; k < layout->operands; k++)
            w.offset[k] += w.index[axis] * layout->strides[k][axis];
    }
    for (int k = 0; last >= 0 && k < layout->operands; k++)
        w.step[k] = layout->strides[k][last];
    return w;
}

static void move(Walk *w, int axis, int64_t by) {
    w->index[axis] += by;
    for (int k = 0; k < w->layout->operands; k++)
        w->offset[k] += by * w->layout->strides[k][axis];
}

bool next_run(Walk *w) {
    const int64_t *dims = w->layout->shape.dims;
    int last = w->layout->shape.rank - 1;
    w->position += w->length;
    if (w->position >= w->end)
        return false;
    if (last < 0) {
        w->length = 1;
        return true;
    }
    move(w, last, w->length);
    for (int axis = last; axis > 0 && w->index[axis] == dims[axis]; axis--) {
        move(w, axis, -dims[axis]);
        move(w, axis - 1, 1);
    }
    w->length = min_int(min_int(dims[last] - w->index[last], w->end - w->position), w->longest);
    return true;
}
