/* ConvTranspose: a matrix product makes the columns, which are folded into the image. */
#include "tuned/window/convolution.h"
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
            multiply_in_task(&p, NULL, job->workspaces + (int64_t)worker * PRODUCT_WORKSPACE);
            fold((Columns){&job->window, p.type, filters, job->taps, first, count,
                           element(job->y, plane * job->window.inputs), matrix});
        }
    }
}

static bool take_transposed(Call *call, const Convolution *conv) {
    TransposedJob job = {conv->window, conv->groups, conv->channels, conv->filters, conv->taps,
                         .x = conv->x, conv->w,      conv->bias,     conv->y};
    job.block_filters = min_int(max_int(BLOCK_ROWS / job.taps, 1), job.filters);
    job.blocks = ceil_divide(job.filters, job.block_filters);
    int64_t rows = job.block_filters * job.taps, positions = job.window.outputs;
    job.matrices = new_tensor(call, job.y->type,
                              SHAPE(call->threads, rows, min_int(positions, BLOCK_COLUMNS)));
    job.workspaces = product_workspaces(call);
    parallel_for(call, conv->batch * job.groups * job.blocks,
                 checked_mul(call, rows, positions * (job.channels / 8 + 1)), transpose_blocks,
                 &job);
    return true;
}

TAKES(transposed_convolution, take_transposed)
