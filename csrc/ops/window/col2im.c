/* Col2Im: adds blocks back into the image that they were cut from. */
#include "ops/linalg/product.h"
#include "ops/window/window.h"
#include <string.h>

static void add_element(Tensor *y, int64_t to, Type type, const void *x, int64_t from) {
    if (type == TYPE_INT64)
        ((uint64_t *)y->data)[to] += ((const uint64_t *)x)[from];
    else
        put_real(type, y->data, to, real_at(type, y->data, to) + real_at(type, x, from));
}

static void add_blocks(const Window *window, Type type, const Tensor *x, Tensor *y) {
    memset(y->data, 0, (size_t)byte_size(y));
    int64_t from = 0;
    for (int64_t plane = 0; plane < dims_product(x, 0, 2); plane++)
        for (int64_t tap = 0; tap < x->dims[2]; tap++)
            for (int64_t position = 0; position < window->outputs; position++, from++) {
                int64_t place = place_of_tap(window, position, tap);
                if (place >= 0)
                    add_element(y, plane * window->inputs + place, type, x->data, from);
            }
}

/* `x` has shape (batch, channels, taps, positions). */
static const Tensor *fold_numbers(Call *call, Window window, const Tensor *x, Shape shape) {
    Type type = product_type(x->type);
    bool is_complex = TYPES[x->type].class == CLASS_OTHER;
    Tensor *y = new_tensor(call, is_complex ? x->type : type, shape);
    if (is_complex) {
        /* The two parts are one more axis, along which the window does not slide. */
        type = x->type == TYPE_COMPLEX64 ? TYPE_FLOAT : TYPE_DOUBLE;
        window.axes[window.rank++] = (WindowAxis){2, 2, 1, 1, 1};
        count_positions(call, &window);
    }
    const Tensor *blocks = converted(call, x, y->type);
    if (!TAKEN(block_sums, call, &window, type, blocks, y))
        add_blocks(&window, type, blocks, y);
    return converted(call, y, x->type);
}

static const Tensor *fold_strings(Call *call, const Window *window, const Tensor *x, Shape shape) {
    Tensor *y = new_zeros(call, TYPE_STRING, shape);
    for (int64_t i = 0; i < x->count; i++) {
        int64_t row = i / window->outputs;
        int64_t place = place_of_tap(window, i % window->outputs, row % x->dims[2]);
        String from = ((const String *)x->data)[i];
        if (place < 0 || !from.length)
            continue;
        String *to = element(y, row / x->dims[2] * window->inputs + place);
        require(call, !to->length, "blocks of strings overlap, and have no sum");
        *to = from;
    }
    return y;
}

static void col2im(Call *call) {
    const Tensor *x = input(call, 0);
    require_rank(call, x, 3, "input");
    Window window =
        read_window(call, ints_from(call, "image_shape", 1), ints_from(call, "block_shape", 2));
    int64_t taps = count_taps(call, &window), channels = x->dims[1] / taps;
    require(call, x->dims[1] % taps == 0,
            "the input's %" PRId64 " rows are no multiple of a block's %" PRId64 " elements",
            x->dims[1], taps);
    require(call, x->dims[2] == window.outputs,
            "the image holds %" PRId64 " blocks, but the input has %" PRId64, window.outputs,
            x->dims[2]);
    Shape shape = input_shape(call, &window, x->dims[0], channels);
    if (x->count == 0) {
        set_output(call, 0, new_zeros(call, x->type, shape));
        return;
    }
    x = reshaped(call, x, SHAPE(x->dims[0], channels, taps, window.outputs));
    set_output(call, 0,
               x->type == TYPE_STRING ? fold_strings(call, &window, x, shape)
                                      : fold_numbers(call, window, x, shape));
}

KERNELS({"Col2Im", 18, 18, col2im})
