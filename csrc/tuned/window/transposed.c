/* ConvTranspose: a matrix product makes the columns, which are folded into the image. */
#include "tuned/window/convolution.h"
#include <string.h>

/* A task's block of columns: enough rows to repay packing x, and small enough for the cache. */
enum { BLOCK_ROWS = 192, BLOCK_COLUMNS = 256 };

typedef struct {
    const Convolution *conv;
    int64_t block_filters, blocks; /* in one block, and of one group */
    Tensor *matrices;              /* one for each worker */
    float *workspaces;
} Job;

static void fill_with_bias(const Convolution *conv, int64_t plane) {
    int64_t count = conv->window.inputs, size = type_size(conv->y->type);
    char *y = element(conv->y, plane * count);
    set_double(conv->y, plane * count,
               conv->bias ? get_double(conv->bias, plane % conv->bias->count) : 0);
    for (int64_t done = 1; done < count; done *= 2)
        memcpy(y + done * size, y, (size_t)(min_int(done, count - done) * size));
}

static void transpose_blocks(void *context, int64_t begin, int64_t end, int worker) {
    const Job *job = context;
    const Convolution *conv = job->conv;
    int64_t positions = conv->window.outputs, rows = conv->filters * conv->taps;
    void *matrix = element(job->matrices, worker * dims_product(job->matrices, 1, 3));
    for (int64_t item = begin; item < end; item++) {
        int64_t group = item / job->blocks, filter = item % job->blocks * job->block_filters;
        int64_t filters = min_int(job->block_filters, conv->filters - filter);
        int64_t plane = group * conv->filters + filter;
        for (int64_t i = 0; i < filters; i++)
            fill_with_bias(conv, plane + i);
        for (int64_t first = 0; conv->channels > 0 && first < positions; first += BLOCK_COLUMNS) {
            int64_t count = min_int(BLOCK_COLUMNS, positions - first);
            int64_t weight = group % conv->groups * conv->channels * rows + filter * conv->taps;
            Product p = {
                conv->y->type,
                filters * conv->taps,
                count,
                conv->channels,
                .a = {element(conv->w, weight), 1, rows},
                .b = {element(conv->x, group * conv->channels * positions + first), positions, 1},
                .y = matrix,
                .y_step = count};
            multiply_in_task(&p, NULL, workspace_of(job->workspaces, worker));
            fold((Columns){&conv->window, p.type, filters, conv->taps, first, count,
                           element(conv->y, plane * conv->window.inputs), matrix});
        }
    }
}

static bool take_transposed(Call *call, const Convolution *conv) {
    Job job = {conv, min_int(max_int(BLOCK_ROWS / conv->taps, 1), conv->filters)};
    job.blocks = ceil_divide(conv->filters, job.block_filters);
    int64_t rows = job.block_filters * conv->taps, positions = conv->window.outputs;
    job.matrices = new_tensor(call, conv->y->type,
                              SHAPE(call->threads, rows, min_int(positions, BLOCK_COLUMNS)));
    job.workspaces = product_workspaces(call);
    parallel_for(call, conv->batch * conv->groups * job.blocks,
                 checked_mul(call, rows, positions * (conv->channels / 8 + 1)), transpose_blocks,
                 &job);
    return true;
}

TAKES(transposed_convolution, take_transposed)
