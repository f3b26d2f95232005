/* Col2Im: adds blocks back into the image that they were cut from. */
#include "ops/linalg/product.h"
#include "ops/window/columns.h"
#include <string.h>

enum { CACHED_PIXELS = 1 << 14 };

static void fold_channels(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Columns *all = context;
    int64_t size = type_size(all->type);
    /* A few channels share the work of finding each segment, while their images stay cached. */
    int64_t together = max_int(CACHED_PIXELS / (all->window->inputs + 1), 1);
    for (int64_t channel = begin; channel < end; channel += together) {
        Columns one = *all;
        one.channels = min_int(together, end - channel);
        one.image = (char *)all->image + channel * all->window->inputs * size;
        one.matrix = (char *)all->matrix + channel * all->taps * all->count * size;
        memset(one.image, 0, (size_t)(one.channels * all->window->inputs * size));
        fold(one);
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
    Columns columns = {&window, type,           1,       x->dims[2],
                       0,       window.outputs, y->data, converted(call, x, y->type)->data};
    parallel_for(call, dims_product(x, 0, 2), window.inputs + columns.taps * columns.count,
                 fold_channels, &columns);
    return converted(call, y, x->type);
}

typedef struct {
    Call *call;
    const Window *window;
    const String *columns;
    String *image;
} StringFold;

static void place_strings(void *context, Segment s) {
    const StringFold *f = context;
    for (int64_t i = 0; i < s.count; i++) {
        String *to = &f->image[s.input + i * f->window->axes[f->window->rank - 1].stride];
        String from = f->columns[s.tap * f->window->outputs + s.output + i];
        require(f->call, !to->length || !from.length, "blocks of strings overlap, and have no sum");
        *to = from.length ? from : *to;
    }
}

static const Tensor *fold_strings(Call *call, const Window *window, const Tensor *x, Shape shape) {
    Tensor *y = new_zeros(call, TYPE_STRING, shape);
    for (int64_t c = 0; c < dims_product(x, 0, 2); c++)
        visit_segments(window, 0, window->outputs, place_strings,
                       &(StringFold){call, window, element(x, c * dims_product(x, 2, 4)),
                                     element(y, c * window->inputs)});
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
