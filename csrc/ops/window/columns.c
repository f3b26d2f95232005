#include "ops/window/columns.h"
#include "fast/stencil.h"
#include <string.h>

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
    if (fast && c->type == TYPE_FLOAT && c->window->axes[c->window->rank - 1].stride == 1) {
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
