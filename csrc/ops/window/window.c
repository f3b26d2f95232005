#include "ops/window/window.h"

typedef enum { NOTSET, SAME_UPPER, SAME_LOWER, VALID } AutoPad;

/* Every length along an axis is held below this, so that a sum of a few cannot overflow. */
static const int64_t LONGEST = INT64_C(1) << 58;

Ints spatial_dims(Call *call, const Tensor *tensor, const char *name) {
    require(call, tensor->rank >= 3, "%s must have rank 3 or more, but has shape %s", name,
            shape_text(tensor->shape).text);
    return (Ints){tensor->rank - 2, tensor->dims + 2};
}

Ints kernel_of_weights(Call *call, const Tensor *w) {
    Ints kernel = spatial_dims(call, w, "W"), declared = attr_ints(call, "kernel_shape");
    require(call,
            !declared.at || same_shape(shape_of_ints(call, declared), shape_of_ints(call, kernel)),
            "kernel_shape differs from W's spatial dimensions");
    return kernel;
}

static int64_t bounded(Call *call, int64_t value, int64_t least, const char *name) {
    require(call, value >= least, "%s must be at least %" PRId64 ", but is %" PRId64, name, least,
            value);
    require(call, value < LONGEST, "%s is too large", name);
    return value;
}

/* Element `index` of a list of `count`. The least value allowed is also the default. */
static int64_t listed(Call *call, const char *name, Ints list, int count, int index,
                      int64_t least) {
    if (!list.at)
        return least;
    require(call, list.count == count, "%s must have %d elements, but has %" PRId64, name, count,
            list.count);
    return bounded(call, list.at[index], least, name);
}

static int64_t listed_attr(Call *call, const char *name, int count, int index, int64_t least) {
    return listed(call, name, attr_ints(call, name), count, index, least);
}

static AutoPad read_auto_pad(Call *call) {
    return (AutoPad)attr_choice(call, "auto_pad", "NOTSET|SAME_UPPER|SAME_LOWER|VALID");
}

static Window read_attributes(Call *call, int64_t rank, Ints kernel) {
    require(call, rank >= 1 && rank <= MAX_RANK - 2, "there cannot be %" PRId64 " spatial axes",
            rank);
    require(call, kernel.at, "attribute kernel_shape is missing");
    Window window = {(int)rank};
    for (int a = 0; a < window.rank; a++) {
        WindowAxis *axis = &window.axes[a];
        axis->kernel = listed(call, "the kernel's shape", kernel, window.rank, a, 1);
        axis->stride = listed_attr(call, "strides", window.rank, a, 1);
        axis->dilation = listed_attr(call, "dilations", window.rank, a, 1);
        axis->begin = listed_attr(call, "pads", 2 * window.rank, a, 0);
        axis->end = listed_attr(call, "pads", 2 * window.rank, window.rank + a, 0);
        bounded(call, checked_mul(call, axis->kernel - 1, axis->dilation), 0, "the dilated kernel");
        require(call, axis->begin + axis->end == 0 || read_auto_pad(call) == NOTSET,
                "pads cannot be given together with auto_pad");
    }
    return window;
}

/* A negative total adds elements, and the odd one of those always goes at the end. */
static void split_padding(WindowAxis *axis, int64_t total, bool extra_at_end) {
    axis->begin = extra_at_end || total < 0 ? total / 2 : total - total / 2;
    axis->end = total - axis->begin;
}

static int64_t floor_divide(int64_t a, int64_t b) { return a / b - (a % b < 0); }

Window read_window(Call *call, Ints input, Ints kernel) {
    Window window = read_attributes(call, input.count, kernel);
    AutoPad auto_pad = read_auto_pad(call);
    /* With auto_pad, the formulas for the two modes give the same size. */
    bool ceil_mode = attr_int_or(call, "ceil_mode", 0) != 0 && auto_pad == NOTSET;
    for (int a = 0; a < window.rank; a++) {
        WindowAxis *axis = &window.axes[a];
        axis->input = bounded(call, input.at[a], 0, "the image's shape");
        if (auto_pad == SAME_UPPER || auto_pad == SAME_LOWER) {
            axis->output = ceil_divide(axis->input, axis->stride);
            int64_t total = (axis->output - 1) * axis->stride + extent(axis) - axis->input;
            split_padding(axis, max_int(total, 0), auto_pad == SAME_UPPER);
            continue;
        }
        int64_t room = axis->begin + axis->input + axis->end - extent(axis);
        axis->output = (ceil_mode ? ceil_divide : floor_divide)(room, axis->stride) + 1;
        require(call, axis->output >= 0, "the kernel is larger than the padded input");
        /* A last window that would start in the padding at the end is dropped. */
        if (ceil_mode && (axis->output - 1) * axis->stride >= axis->begin + axis->input)
            axis->output--;
    }
    count_positions(call, &window);
    return window;
}

Window read_transposed_window(Call *call, Ints output, Ints kernel) {
    Window window = read_attributes(call, output.count, kernel);
    AutoPad auto_pad = read_auto_pad(call);
    Ints wanted = attr_ints(call, "output_shape");
    for (int a = 0; a < window.rank; a++) {
        WindowAxis *axis = &window.axes[a];
        axis->output = output.at[a];
        int64_t extra = listed_attr(call, "output_padding", window.rank, a, 0);
        require(call, extra < max_int(axis->stride, axis->dilation),
                "output_padding must be less than the stride or the dilation");
        int64_t same = bounded(call, checked_mul(call, axis->output, axis->stride), 0, "strides");
        int64_t full = same - axis->stride + extra + extent(axis);
        if (wanted.at) {
            axis->input = listed(call, "output_shape", wanted, window.rank, a, 0);
            /* Version 1's equations put the odd element on the other side. */
            split_padding(axis, full - axis->input,
                          (auto_pad == SAME_UPPER) != (call->version == 1));
        } else if (auto_pad == SAME_UPPER || auto_pad == SAME_LOWER) {
            axis->input = same;
            split_padding(axis, full - same, auto_pad == SAME_UPPER);
        } else {
            axis->input = full - axis->begin - axis->end;
            require(call, axis->input >= 0, "the pads are larger than the output");
        }
    }
    count_positions(call, &window);
    return window;
}

Shape input_shape(Call *call, const Window *window, int64_t batch, int64_t channels) {
    Shape shape = SHAPE(batch, channels);
    for (int a = 0; a < window->rank; a++)
        push_dim(call, &shape, window->axes[a].input);
    return shape;
}

Shape output_shape(Call *call, const Window *window, int64_t batch, int64_t channels) {
    Shape shape = SHAPE(batch, channels);
    for (int a = 0; a < window->rank; a++)
        push_dim(call, &shape, window->axes[a].output);
    return shape;
}

void count_positions(Call *call, Window *window) {
    window->inputs = shape_count(call, input_shape(call, window, 1, 1));
    window->outputs = shape_count(call, output_shape(call, window, 1, 1));
}

int64_t count_taps(Call *call, const Window *window) {
    int64_t taps = 1;
    for (int a = 0; a < window->rank; a++)
        taps = checked_mul(call, taps, window->axes[a].kernel);
    return taps;
}

int64_t place_of_tap(const Window *window, int64_t position, int64_t tap) {
    int64_t place = 0, step = 1;
    for (int a = window->rank - 1; a >= 0; a--) {
        const WindowAxis *axis = &window->axes[a];
        int64_t i = position % axis->output * axis->stride + tap % axis->kernel * axis->dilation -
                    axis->begin;
        if (i < 0 || i >= axis->input)
            return -1;
        place += i * step;
        step *= axis->input;
        position /= axis->output;
        tap /= axis->kernel;
    }
    return place;
}

Span span_inside(int64_t start, int64_t step, int64_t count, int64_t length) {
    int64_t first = max_int(ceil_divide(-start, step), 0);
    return (Span){first, max_int(min_int(ceil_divide(length - start, step), count) - first, 0)};
}
