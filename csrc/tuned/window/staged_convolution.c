/* Convolution of float32 or pairs on staged channels, whose columns are never built as a whole. */
#include "tuned/window/convolution.h"
#include "tuned/window/staging.h"

enum { FEW_FILTERS = 2, PANELS_IN_BLOCK = 12, TASKS_PER_THREAD = 4 };

/* The first channel in each of a worker's two stages, which its next task may need again. */
typedef struct {
    const float *x[2];
} Held;

typedef struct {
    const Convolution *conv;
    Staging staging;
    Tensor *stages;
    Held *held; /* for each worker */
    Bands bands;
    int64_t columns, column_blocks, rows, row_blocks; /* of one task's block of a group's y */
    float *workspaces;
} StagedJob;

static const float *channel_of(const Convolution *conv, int64_t channel) {
    return element(conv->x, channel * conv->window.inputs);
}

/* ---- Depthwise and the like: each worker stages a group, and sums its taps directly ---- */

static const float *stage_group(const StagedJob *job, int64_t group, int worker, Held *held) {
    int64_t stage = 2 * (int64_t)worker + group % 2, first = group * job->conv->channels;
    float *staged = element(job->stages, stage * job->stages->dims[1]);
    if (held->x[group % 2] == channel_of(job->conv, first))
        return staged;
    held->x[group % 2] = channel_of(job->conv, first);
    for (int64_t c = 0; c < job->conv->channels; c++)
        job->staging.fast->stage(&job->staging.copy, channel_of(job->conv, first + c),
                                 staged + c * job->staging.copy.size);
    return staged;
}

/* A worker has two buffers and stages one group ahead, since loads that straddle fresh stores
 * stall. */
static void sum_bands(void *context, int64_t begin, int64_t end, int worker) {
    const StagedJob *job = context;
    const Convolution *conv = job->conv;
    int64_t bands = job->bands.count;
    const float *w = conv->w->data, *bias = conv->bias ? conv->bias->data : NULL;
    int64_t group = begin / bands, filter = group % conv->groups * conv->filters;
    Held held = job->held[worker]; /* a copy, since neighbours share a cache line */
    for (int64_t item = begin; item < end; group++) {
        int64_t last = min_int((group + 1) * bands, end);
        const float *staged = stage_group(job, group, worker, &held);
        if (last < end)
            stage_group(job, group + 1, worker, &held);
        for (; item < last; item++)
            for (int64_t f = 0; f < conv->filters; f++) {
                float *y =
                    (float *)conv->y->data + (group * conv->filters + f) * conv->window.outputs;
                Stencil stencil =
                    band_stencil(&job->staging, &job->bands, item - group * bands, staged, y);
                job->staging.fast->weighted_sum(&stencil, w + (filter + f) * stencil.taps,
                                                bias ? bias[filter + f] : 0);
            }
        filter = filter + conv->filters < conv->y->dims[1] ? filter + conv->filters : 0;
    }
    job->held[worker] = held;
}

static void convolve_directly(Call *call, StagedJob *job) {
    const Convolution *conv = job->conv;
    job->stages = new_stages(call, &job->staging, 2 * call->threads, conv->channels);
    job->held = SCRATCH(call, Held, call->threads);
    job->bands = cut_into_bands(call, &job->staging);
    parallel_for(call, conv->batch * conv->groups * job->bands.count,
                 job->bands.piece_count / job->bands.count * (job->staging.taps + 4), sum_bands,
                 job);
}

/* ---- Many filters: the product's panels are written straight from the staged image ---- */

static void stage_channels(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const StagedJob *job = context;
    for (int64_t channel = begin; channel < end; channel++) {
        float *staged = element(job->stages, channel * job->staging.copy.size);
        job->staging.fast->fill(staged, job->staging.copy.size, 0);
        job->staging.fast->stage(&job->staging.copy, channel_of(job->conv, channel), staged);
    }
}

static void multiply_block(const StagedJob *job, int64_t group, int64_t row, int64_t column,
                           float *panels) {
    const Convolution *conv = job->conv;
    const Staging *staging = &job->staging;
    Product p = group_product(conv, group);
    p.m = min_int(job->rows, p.m - row);
    p.n = min_int(job->columns, p.n - column);
    p.a.data = (const float *)p.a.data + row * p.k;
    p.c.data = p.c.data ? (const float *)p.c.data + row : NULL;
    p.y = (float *)p.y + row * p.y_step + column;

    Piece pieces[PANELS_IN_BLOCK][PANEL];
    int64_t counts[PANELS_IN_BLOCK], depth = ceil_divide(p.k, ceil_divide(p.k, MAX_DEPTH));
    for (int64_t j = 0; j < p.n; j += PANEL)
        counts[j / PANEL] =
            cut_outputs(staging, column + j, min_int(PANEL, p.n - j), PANEL, pieces[j / PANEL]);
    const float *staged = element(job->stages, group * conv->channels * staging->copy.size);
    for (int64_t l = 0; l < staging->taps; l += depth) {
        p.k = min_int(depth, staging->taps - l);
        for (int64_t j = 0; j < p.n; j += PANEL)
            staging->fast->write_panel(&(Stencil){staged, staging->offsets + l, p.k,
                                                  pieces[j / PANEL], counts[j / PANEL],
                                                  panels + panel_index(p.k, 0, j)});
        multiply_in_task(&p, panels, NULL);
        p.a.data = (const float *)p.a.data + p.k;
        p.c = (Matrix){p.y, p.y_step, 1};
    }
}

static void multiply_blocks(void *context, int64_t begin, int64_t end, int worker) {
    const StagedJob *job = context;
    for (int64_t item = begin; item < end; item++) {
        int64_t block = item / job->row_blocks;
        multiply_block(job, block / job->column_blocks, item % job->row_blocks * job->rows,
                       block % job->column_blocks * job->columns,
                       workspace_of(job->workspaces, worker));
    }
}

static void convolve_by_panels(Call *call, StagedJob *job) {
    _Static_assert(PANELS_IN_BLOCK * PANEL * MAX_DEPTH + OVERRUN <= PRODUCT_WORKSPACE,
                   "a block's panels must fit the workspace");
    const Convolution *conv = job->conv;
    int64_t groups = conv->batch * conv->groups, channels = groups * conv->channels;
    int64_t size = checked_mul(call, channels, job->staging.copy.size);
    job->stages = new_tensor(call, TYPE_FLOAT, SHAPE(size + OVERRUN));
    job->staging.fast->fill(element(job->stages, size), OVERRUN, 0);
    parallel_for(call, channels, job->staging.copy.size / 2, stage_channels, job);

    int64_t panels = ceil_divide(conv->window.outputs, PANEL);
    job->columns = ceil_divide(panels, ceil_divide(panels, PANELS_IN_BLOCK)) * PANEL;
    job->column_blocks = ceil_divide(conv->window.outputs, job->columns);
    /* Each block of rows writes the same panels again, so rows are cut only to occupy threads. */
    int64_t wanted = call->threads > 1 ? call->threads * TASKS_PER_THREAD : 1;
    int64_t cuts = min_int(ceil_divide(wanted, groups * job->column_blocks), call->threads);
    job->rows = ceil_divide(conv->filters, cuts * TILE_ROWS) * TILE_ROWS;
    job->row_blocks = ceil_divide(conv->filters, job->rows);
    job->workspaces = product_workspaces(call);
    parallel_for(call, groups * job->column_blocks * job->row_blocks,
                 job->rows * job->columns * job->staging.taps / 8, multiply_blocks, job);
}

bool convolve_staged(Call *call, const Convolution *conv) {
    StagedJob job = {conv};
    if (!plan_staging(call, &conv->window, conv->channels, 0, &job.staging))
        return false;
    /* A direct sum is one chain, whose rounding error grows with its length. */
    if (conv->y->type == TYPE_FLOAT && conv->filters <= FEW_FILTERS &&
        job.staging.taps <= MAX_DEPTH)
        convolve_directly(call, &job);
    else
        convolve_by_panels(call, &job);
    discard(call, job.stages);
    return true;
}
