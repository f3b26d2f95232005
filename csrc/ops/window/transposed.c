/* ConvTranspose: a matrix product makes the columns, which are folded into the image. */
#include "ops/linalg/product.h"
#include "ops/window/columns.h"
#include <string.h>

/* A task's block of columns: enough rows to repay packing x, and small enough for the cache. */
enum { BLOCK_ROWS = 192, BLOCK_COLUMNS = 256 };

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
        job.blocks = ceil_divide(job.filters, job.block_filters);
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

KERNELS({"ConvTranspose", 1, 22, conv_transpose})
