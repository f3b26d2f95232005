#include "tuned/window/convolution.h"
#include "ops/tensor/copy.h"

/* The elements in one worker's columns, unless a single panel of them is more. */
enum { COLUMNS_BUDGET = 1 << 17 };

Product group_product(const Convolution *conv, int64_t group) {
    int64_t depth = conv->channels * conv->taps, filter = group % conv->groups * conv->filters;
    return (Product){conv->y->type,
                     conv->filters,
                     conv->window.outputs,
                     depth,
                     .a = {element(conv->w, filter * depth), depth, 1},
                     .c = {conv->bias ? element(conv->bias, filter) : NULL, 1, 0},
                     .y = element(conv->y, group * conv->filters * conv->window.outputs),
                     .y_step = conv->window.outputs};
}

typedef struct {
    const Convolution *conv;
    ColumnWriter write;
    void *context;
    int64_t width, blocks;
    Tensor *matrices; /* one for each worker */
    float *workspaces;
} ColumnJob;

static void convolve_blocks(void *context, int64_t begin, int64_t end, int worker) {
    const ColumnJob *job = context;
    const Convolution *conv = job->conv;
    for (int64_t item = begin; item < end; item++) {
        int64_t group = item / job->blocks, first = item % job->blocks * job->width;
        Product p = group_product(conv, group);
        p.n = min_int(job->width, p.n - first);
        p.y = (char *)p.y + first * type_size(p.type);
        void *image = element(conv->x, group * conv->channels * conv->window.inputs);
        void *matrix = element(job->matrices, worker * p.k * job->width);
        job->write(
            job->context,
            (Columns){&conv->window, p.type, conv->channels, conv->taps, first, p.n, image, matrix},
            group, worker);
        p.b = (Matrix){matrix, p.n, 1};
        multiply_in_task(&p, NULL, workspace_of(job->workspaces, worker));
    }
}

void convolve_columns(Call *call, const Convolution *conv, ColumnWriter write, void *context) {
    int64_t depth = conv->channels * conv->taps, outputs = conv->window.outputs;
    int64_t width = max_int(COLUMNS_BUDGET / (depth + 1) / PANEL, 1) * PANEL;
    width = min_int(min_int(width, WIDEST_COLUMNS), outputs);
    ColumnJob job = {conv,
                     write,
                     context,
                     width,
                     ceil_divide(outputs, width),
                     new_tensor(call, conv->y->type, SHAPE(call->threads, depth, width)),
                     product_workspaces(call)};
    parallel_for(call, conv->batch * conv->groups * job.blocks,
                 width * (depth + 1) * (conv->filters / 8 + 1), convolve_blocks, &job);
    discard(call, job.matrices);
}

static void write_unfolded(UNUSED void *context, Columns columns, UNUSED int64_t group,
                           UNUSED int worker) {
    unfold(columns);
}

static bool is_pointwise(const Window *window) {
    for (const WindowAxis *axis = window->axes; axis < window->axes + window->rank; axis++)
        if (axis->kernel > 1 || axis->stride > 1 || axis->begin > 0 || axis->end > 0)
            return false;
    return true;
}

/* Patches without padding or overlap, at a stride for which staging has no vector loop. */
static bool cuts_patches(const Window *window) {
    for (const WindowAxis *axis = window->axes; axis < window->axes + window->rank; axis++)
        if (axis->kernel > axis->stride || axis->begin > 0 || axis->end > 0)
            return false;
    return window->axes[window->rank - 1].stride > 2 && 2 * window->rank < MAX_RANK;
}

/* The columns of all images, which for patches are a transpose of x, and no larger. */
static const Tensor *patch_columns(Call *call, const Convolution *conv) {
    int rank = conv->window.rank;
    Shape shape = {2 * rank + 1, {conv->batch * conv->groups * conv->channels}};
    Region from = {conv->x, 0, {conv->window.inputs}};
    for (int64_t a = rank, step = 1; a > 0; a--) {
        const WindowAxis *axis = &conv->window.axes[a - 1];
        shape.dims[a] = axis->kernel;
        shape.dims[rank + a] = axis->output;
        from.strides[a] = axis->kernel > 1 ? step * axis->dilation : 0;
        from.strides[rank + a] = axis->output > 1 ? step * axis->stride : 0;
        step *= axis->input;
    }
    return region_copied(call, shape, &from);
}

static void multiply_columns(Call *call, const Convolution *conv, const Tensor *columns) {
    Product p = group_product(conv, 0);
    p.b = (Matrix){columns->data, p.n, 1};
    Layout batch = {SHAPE(conv->batch, conv->groups)};
    add_strided(&batch, (int64_t[]){0, p.m * p.k});
    add_strided(&batch, (int64_t[]){conv->groups * p.k * p.n, p.k * p.n});
    add_strided(&batch, (int64_t[]){0, p.m});
    multiply_batch(call, &p, &batch);
}

static bool take_convolution(Call *call, const Convolution *conv) {
    if (is_pointwise(&conv->window))
        multiply_columns(call, conv, conv->x); /* the image is its own columns */
    else if (cuts_patches(&conv->window))
        multiply_columns(call, conv, patch_columns(call, conv));
    else if (type_size(conv->y->type) != 4 || conv->x->count == 0 || !convolve_staged(call, conv))
        convolve_columns(call, conv, write_unfolded, NULL);
    return true;
}

TAKES(convolution, take_convolution)
