#include "tuned/window/columns.h"
#include "tuned/vector/stencil.h"
#include <string.h>

/* Where a row of the input starts in its channel, or -1 if the row is padding. */
static int64_t row_start(const Window *window, const int64_t *output, const int64_t *tap) {
    int64_t start = 0;
    for (int a = 0; a < window->rank - 1; a++) {
        const WindowAxis *axis = &window->axes[a];
        int64_t i = output[a] * axis->stride + tap[a] * axis->dilation - axis->begin;
        if (i < 0 || i >= axis->input)
            return -1;
        start = (start + i) * window->axes[a + 1].input;
    }
    return start;
}

void visit_segments(const Window *window, int64_t first, int64_t count, SegmentVisitor visit,
                    void *context) {
    if (count == 0)
        return;
    int outer = window->rank - 1;
    const WindowAxis *last = &window->axes[outer];
    Shape kernel = {window->rank}, rows = {outer};
    for (int a = 0; a < window->rank; a++) {
        kernel.dims[a] = window->axes[a].kernel;
        rows.dims[a] = window->axes[a].output;
    }
    int64_t tap[MAX_RANK] = {0}, output[MAX_RANK], number = 0;
    do {
        int64_t shift = tap[outer] * last->dilation - last->begin, row = first / last->output;
        Span span = span_inside(shift, last->stride, last->output, last->input);
        for (int64_t a = outer - 1, rest = row; a >= 0; rest /= window->axes[a--].output)
            output[a] = rest % window->axes[a].output;
        for (int64_t at = row * last->output; at < first + count; at += last->output) {
            int64_t begin = max_int(span.first, first - at);
            int64_t end = min_int(span.first + span.count, first + count - at);
            int64_t start = row_start(window, output, tap);
            if (start >= 0 && begin < end)
                visit(context, (Segment){number, at + begin, start + begin * last->stride + shift,
                                         end - begin});
            next_index(&rows, output);
        }
        number++;
    } while (next_index(&kernel, tap));
}

static int64_t pixel_index(const Columns *c, Segment s, int64_t channel) {
    return channel * c->window->inputs + s.input;
}

static int64_t entry_index(const Columns *c, Segment s, int64_t channel) {
    return (channel * c->taps + s.tap) * c->count + (s.output - c->first);
}

/* Runs `statement` on each `pixel` of the segment and its `entry` in the matrix. */
#define FOR_SEGMENT(T, statement)                                                                  \
    for (int64_t channel = 0; channel < c->channels; channel++) {                                  \
        __typeof__(T) *pixel = (T *)c->image + pixel_index(c, s, channel);                         \
        __typeof__(T) *entry = (T *)c->matrix + entry_index(c, s, channel);                        \
        int64_t stride = c->window->axes[c->window->rank - 1].stride;                              \
        for (int64_t i = 0; i < s.count; i++)                                                      \
            (statement);                                                                           \
    }

static void unfold_segment(void *context, Segment s) {
    const Columns *c = context;
    if (type_size(c->type) == 4) {
        FOR_SEGMENT(uint32_t, memcpy(entry + i, pixel + i * stride, 4))
    } else {
        FOR_SEGMENT(uint64_t, memcpy(entry + i, pixel + i * stride, 8))
    }
}

static void fold_segment(void *context, Segment s) {
    const Columns *c = context;
    const FastStencil *fast = FAST(fast_stencil);
    if (c->type == TYPE_FLOAT && c->window->axes[c->window->rank - 1].stride == 1) {
        for (int64_t channel = 0; channel < c->channels; channel++)
            fast->add_to((float *)c->image + pixel_index(c, s, channel),
                         (float *)c->matrix + entry_index(c, s, channel), s.count);
    } else if (c->type == TYPE_FLOAT) {
        FOR_SEGMENT(float, pixel[i * stride] += entry[i])
    } else if (c->type == TYPE_DOUBLE) {
        FOR_SEGMENT(double, pixel[i * stride] += entry[i])
    } else {
        FOR_SEGMENT(uint64_t, pixel[i * stride] += entry[i])
    }
}

void unfold(Columns c) {
    memset(c.matrix, 0, (size_t)(c.channels * c.taps * c.count * type_size(c.type)));
    if (c.channels > 0)
        visit_segments(c.window, c.first, c.count, unfold_segment, &c);
}

void fold(Columns c) { visit_segments(c.window, c.first, c.count, fold_segment, &c); }
