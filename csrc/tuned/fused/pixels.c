/* Depthwise Conv and MaxPool on images whose channels come last. */
#include "tuned/vector/pixels.h"
#include "ops/quantization/linear.h"
#include "ops/window/window.h"
#include "tuned/fused/fused.h"
#include <string.h>

typedef struct {
    const Tensor *x;
    Window window;
    Tensor *y;
    const Filters *filters; /* NULL for a pool */
    const char *padding;    /* a pixel of it; a pool leaves those taps out */
    PixelTap *taps;         /* for each worker */
    int64_t tap_count;
} Sliding;

enum { APART = 8 }; /* taps between two workers', which must not share a cache line */

/* The taps of the window at (row, column), where the row counts on through the images. */
static int64_t find_taps(const Sliding *s, int64_t row, int64_t column, PixelTap *taps) {
    const WindowAxis *down = &s->window.axes[0], *across = &s->window.axes[1];
    int64_t pixel = s->x->dims[3] * type_size(s->x->type), count = 0;
    const char *image = (const char *)s->x->data + row / down->output * s->window.inputs * pixel;
    int64_t top = row % down->output * down->stride - down->begin;
    int64_t left = column * across->stride - across->begin;
    int64_t step = min_int(across->stride, across->input) * pixel;
    for (int64_t i = 0; i < down->kernel; i++)
        for (int64_t j = 0; j < across->kernel; j++) {
            int64_t y = top + i * down->dilation, x = left + j * across->dilation;
            if (y >= 0 && y < down->input && x >= 0 && x < across->input)
                taps[count++] = (PixelTap){image + (y * across->input + x) * pixel, step};
            else if (s->padding)
                taps[count++] = (PixelTap){s->padding, 0};
        }
    return count;
}

static void slide_rows(void *context, int64_t begin, int64_t end, int worker) {
    const Sliding *s = context;
    const WindowAxis *across = &s->window.axes[1];
    const FastPixels *fast = FAST(fast_pixels);
    /* The windows that lie wholly between the pads go together. */
    Span inner = span_inside(-across->begin, across->stride, across->output,
                             max_int(across->input - extent(across) + 1, 0));
    PixelTap *taps = s->taps + worker * (s->tap_count + APART);
    Pixels pixels = {s->x->type, .channels = s->x->dims[3], .taps = taps};
    for (int64_t row = begin; row < end; row++)
        for (int64_t column = 0; column < across->output; column += pixels.count) {
            int64_t at = (row * across->output + column) * pixels.channels;
            pixels.count = column == inner.first ? max_int(inner.count, 1) : 1;
            pixels.tap_count = find_taps(s, row, column, taps);
            pixels.y = element(s->y, at);
            if (!s->filters) {
                fast->maximum(&pixels);
                continue;
            }
            Filters filters = *s->filters;
            filters.ending.residual = filters.ending.residual ? filters.ending.residual + at : NULL;
            fast->depthwise(&pixels, &filters);
        }
}

static Sliding read_sliding(Call *call, const Tensor *x) {
    require(call, x->rank == 4 && x->count > 0, "x must be images");
    Sliding s = {x, read_window(call, (Ints){2, x->dims + 1}, attr_ints(call, "kernel_shape"))};
    s.tap_count = count_taps(call, &s.window);
    s.taps = SCRATCH(call, PixelTap, checked_mul(call, call->threads, s.tap_count + APART));
    return s;
}

static Shape slid_shape(const Sliding *s) {
    return SHAPE(s->x->dims[0], s->window.axes[0].output, s->window.axes[1].output, s->x->dims[3]);
}

static void slide(Call *call, Sliding *s) {
    parallel_for(call, s->y->dims[0] * s->y->dims[1],
                 checked_mul(call, s->y->dims[2] * s->y->dims[3] / 8 + 1, s->tap_count + 2),
                 slide_rows, s);
}

static void depthwise(Call *call) {
    Sliding s = read_sliding(call, fused_input(call));
    require(call, s.x->dims[3] == attr_int(call, "filters"), "x does not fit the weights");
    Result result = begin_result(call, slid_shape(&s), false);
    const Tensor *weights = attr(call, "weights");
    Tensor *padding = new_tensor(call, s.x->type, SHAPE(s.x->dims[3]));
    s.padding = memset(padding->data, result.zero_point, (size_t)byte_size(padding));
    s.filters = &(Filters){weights->data, weights->dims[1], result.starts, result.ending};
    s.y = result.y;
    slide(call, &s);
    end_result(call, &result);
}

static void max_pool(Call *call) {
    const Tensor *x = input(call, 0);
    require(call,
            has_attr(call, "x_type") ? x->type == attr_type(call, "x_type", 0)
                                     : fits_float(x->type),
            "x has another type");
    Sliding s = read_sliding(call, is_real(x->type) ? converted(call, x, TYPE_FLOAT) : x);
    s.y = new_tensor(call, s.x->type, slid_shape(&s));
    slide(call, &s);
    set_output(call, 0, converted(call, s.y, x->type));
}

KERNELS({"Depthwise", 1, 1, depthwise, .domain = FUSED},
        {"MaxPool", 1, 1, max_pool, .domain = FUSED})
