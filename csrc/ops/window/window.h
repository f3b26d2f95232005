/* The geometry of a sliding window, over any number of spatial axes. Along one axis, tap k of the
 * window at position o lies on input element o * stride + k * dilation - begin. */
#pragma once
#include "core/kernel.h"

typedef struct {
    int64_t input, output, kernel, stride, dilation;
    int64_t begin, end; /* the pads; only those of a transposed window can be negative */
} WindowAxis;

typedef struct {
    int rank;
    WindowAxis axes[MAX_RANK];
    int64_t inputs, outputs; /* in one channel */
} Window;

/* The dimensions after the batch and the channels; fails if there are none. */
Ints spatial_dims(Call *call, const Tensor *tensor, const char *name);
/* The weights' spatial dimensions, which kernel_shape must repeat if it is given. */
Ints kernel_of_weights(Call *call, const Tensor *w);

/* From strides, dilations, pads, auto_pad and ceil_mode, wherever the node has them. */
Window read_window(Call *call, Ints input, Ints kernel);
/* The window whose outputs are given; its inputs are a transposed operator's result. */
Window read_transposed_window(Call *call, Ints output, Ints kernel);
/* Sets `inputs` and `outputs` from the axes. */
void count_positions(Call *call, Window *window);

Shape input_shape(Call *call, const Window *window, int64_t batch, int64_t channels);
Shape output_shape(Call *call, const Window *window, int64_t batch, int64_t channels);
/* Fails if that overflows, which only a pool's kernel can. */
int64_t count_taps(Call *call, const Window *window);

static inline int64_t extent(const WindowAxis *axis) {
    return (axis->kernel - 1) * axis->dilation + 1;
}

/* The element of a channel under one tap of the window at one position, or -1 in the padding.
 * All three are row-major positions. */
int64_t place_of_tap(const Window *window, int64_t position, int64_t tap);

/* Those i in [0, count) for which start + i * step lies in [0, length). */
typedef struct {
    int64_t first, count;
} Span;

Span span_inside(int64_t start, int64_t step, int64_t count, int64_t length);

/* Col2Im: y is the sum of x's (batch, channels, taps, positions) blocks, both read as `type`. */
OFFER(block_sums, const Window *window, Type type, const Tensor *x, Tensor *y);
