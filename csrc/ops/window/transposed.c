/* The operators that run a window backwards: ConvTranspose, Col2Im and MaxUnpool. */
#include "ops/linalg/product.h"
#include "ops/window/columns.h"
#include <string.h>

/* A task's block of columns: enough rows to repay packing x, and small enough for the cache. */
enum { BLOCK_ROWS = 192, BLOCK_COLUMNS = 256 };
enum { CACHED_PIXELS = 1 << 14 };

typedef struct {
    Window window;
    int64_t groups, channels, filters, taps; /* channels and filters of one group */
    int64_t block_filters, blocks;
    const Tensor *x, *w, *bias;
    Tensor *y, *matrices;
    float *workspaces;
} TransposedJob;

static void fill_with_bias(const TransposedJob *job, int64_t plane) {
    int64_t count = job->window.inputs, size = type_size(job->y->type);
    char *y = element(job->y, plane * count);
    set_double(job->y, plane * count,
               job->bias ? get_double(job->bias, plane % job->bias->count) : 0);
    for (int64_t done = 1; done < count; done *= 2)
        memcpy(y + done * size, y, (size_t)(min_int(done, count - done) * size));
}

static void transpose_blocks(void *context, int64_t begin, int64_t end, int worker) {
    const TransposedJob *job = context;
    int64_t positions = job->window.outputs, rows = job->filters * job->taps;
    void *matrix = element(job->matrices, worker * dims_product(job->matrices, 1, 3));
    for (int64_t item = begin; item < end; item++) {
        int64_t group = item / job->blocks, filter = item % job->blocks * job->block_filters;
        int64_t filters = min_int(job->block_filters, job->filters - filter);
        int64_t plane = group * job->filters + filter;
        for (int64_t i = 0; i < filters; i++)
            fill_with_bias(job, plane + i);
        for (int64_t first = 0; job->channels > 0 && first < positions; first += BLOCK_COLUMNS) {
            int64_t count = min_int(BLOCK_COLUMNS, positions - first);
            int64_t weight = group % job->groups * job->channels * rows + filter * job->taps;
            Product p = {
                job->y->type,
                filters * job->taps,
                count,
                job->channels,
                .a = {element(job->w, weight), 1, rows},
                .b = {element(job->x, group * job->channels * positions + first), positions, 1},
                .y = matrix,
                .y_step = count};
            multiply_in_task(&p, job->workspaces + (int64_t)worker * PRODUCT_WORKSPACE);
            fold((Columns){&job->window, p.type, filters, job->taps, first, count,
                           element(job->y, plane * job->window.inputs), matrix});
        }
    }
}

static void conv_transpose(Call *call) {
    const Tensor *x = input(call, 0), *w = input(call, 1), *bias = optional_input(call, 2);
    Ints image = spatial_dims(call, x, "X");
    require_rank(call, w, x->rank, "W");
    TransposedJob job = {read_transposed_window(call, image, kernel_of_weights(call, w)),
                         attr_int(call, "group"), .filters = w->dims[1], .bias = bias};
    require(call, w->dims[0] == x->dims[1], "X has %" PRId64 " channels, but W takes %" PRId64,
            x->dims[1], w->dims[0]);
    require(call, job.groups > 0 && x->dims[1] % job.groups == 0,
            "group must divide the number of channels");
    int64_t filters = checked_mul(call, job.groups, job.filters);
    if (bias)
        require_shape(call, bias, SHAPE(filters), "B");
    Type type = product_type(x->type);
    job.y = new_tensor(call, type, input_shape(call, &job.window, x->dims[0], filters));
    if (job.y->count > 0) {
        job.x = converted(call, x, type);
        job.w = converted(call, w, type);
        job.channels = x->dims[1] / job.groups;
        job.taps = count_taps(call, &job.window);
        job.block_filters = min_int(max_int(BLOCK_ROWS / job.taps, 1), job.filters);
        job.blocks = (job.filters + job.block_filters - 1) / job.block_filters;
        int64_t rows = job.block_filters * job.taps, positions = job.window.outputs;
        job.matrices =
            new_tensor(call, type, SHAPE(call->threads, rows, min_int(positions, BLOCK_COLUMNS)));
        job.workspaces = product_workspaces(call);
        parallel_for(call, x->dims[0] * job.groups * job.blocks,
                     checked_mul(call, rows, positions * (job.channels / 8 + 1)), transpose_blocks,
                     &job);
    }
    set_output(call, 0, converted(call, job.y, x->type));
}

static void fold_channels(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Columns *all = context;
    int64_t size = type_size(all->type);
    /* A few channels share the work of finding each segment, while their images stay in the cache.
     */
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

static void max_unpool(Call *call) {
    const Tensor *x = input(call, 0), *indices = input(call, 1);
    Ints image = spatial_dims(call, x, "X"), wanted = ints_from(call, "output_shape", 2);
    require_shape(call, indices, x->shape, "I");
    Shape shape;
    if (wanted.at) {
        shape = shape_of_ints(call, wanted);
        require(call,
                shape.rank == x->rank && shape.dims[0] == x->dims[0] && shape.dims[1] == x->dims[1],
                "output_shape %s must have X's rank, batch and channels", shape_text(shape).text);
    } else {
        Window window = read_transposed_window(call, image, attr_ints(call, "kernel_shape"));
        shape = input_shape(call, &window, x->dims[0], x->dims[1]);
    }
    Tensor *y = new_zeros(call, x->type, shape);
    const int64_t *at = indices->data;
    size_t size = (size_t)type_size(x->type);
    for (int64_t i = 0; i < x->count; i++) {
        require(call, at[i] >= 0 && at[i] < y->count,
                "index %" PRId64 " is outside an output of %" PRId64 " elements", at[i], y->count);
        if (x->type == TYPE_FLOAT)
            ((float *)y->data)[at[i]] = ((const float *)x->data)[i];
        else
            memcpy(element(y, at[i]), element(x, i), size);
    }
    set_output(call, 0, y);
}

KERNELS({"ConvTranspose", 1, 22, conv_transpose}, {"Col2Im", 18, 18, col2im},
        {"MaxUnpool", 9, 22, max_unpool})
