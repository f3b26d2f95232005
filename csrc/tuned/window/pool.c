/* Averages and maxima of float32, with the vector kernels. */
#include "ops/window/pool.h"
#include "ops/math/scalar.h"
#include "tuned/window/staging.h"

/* Beyond this, a sum in float32 loses too much, and padding may be most of the work. */
enum { MOST_STAGED_TAPS = 256 };
enum { STAGING_COST = 12 }; /* of one element, in taps */

/* What a worker's stage holds, which its next task may need again. */
typedef struct {
    const float *x;
    bool ordinary;
} StagedPlane;

typedef struct {
    PoolJob *job;
    Staging staging;
    Bands bands;
    Tensor *stages;
    StagedPlane *staged; /* for each worker */
    float *divisors;
} StagedPool;

static void pool_whole_channels(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const PoolJob *job = context;
    const FastStencil *fast = FAST(fast_stencil);
    int64_t count = job->window.inputs;
    double counted = divisor(job, (int64_t[MAX_RANK]){0});
    for (int64_t plane = begin; plane < end; plane++) {
        const float *x = element(job->x, plane * count);
        ((float *)job->y->data)[plane] = job->pooling == AVERAGE
                                             ? (float)(fast->sum_all(x, count) / counted)
                                             : fast->maximum_of_all(x, count);
    }
}

/* For wide windows, each of whose rows is a run of elements. */
static void pool_by_rows(void *context, int64_t begin, int64_t end, int worker) {
    const PoolJob *job = context;
    const FastStencil *fast = FAST(fast_stencil);
    int outer = job->window.rank - 1;
    int64_t *rows = job->places + worker * job->most, index[MAX_RANK] = {0};
    index_at(&job->y->shape, begin, index);
    for (int64_t at = begin; at < end; at++, next_index(&job->y->shape, index)) {
        const float *x = element(job->x, at / job->window.outputs * job->window.inputs);
        Cover cover = job->covers[outer][index[2 + outer]];
        double sum = 0, greatest = -INFINITY;
        for (int64_t i = 0, count = list_places(job, outer, index + 2, rows); i < count; i++) {
            const float *row = x + rows[i] * job->window.axes[outer].input + cover.first;
            if (job->pooling == AVERAGE)
                sum += fast->sum_all(row, cover.count);
            else
                greatest = maximum(fast->maximum_of_all(row, cover.count), greatest);
        }
        ((float *)job->y->data)[at] =
            (float)(job->pooling == AVERAGE ? sum / divisor(job, index + 2) : greatest);
    }
}

/* A channel with NaN or huge values is left to the plain kernel. */
static void pool_bands(void *context, int64_t begin, int64_t end, int worker) {
    const StagedPool *pool = context;
    const PoolJob *job = pool->job;
    const Staging *staging = &pool->staging;
    float *staged = element(pool->stages, worker * pool->stages->dims[1]);
    StagedPlane held = pool->staged[worker];
    for (int64_t item = begin; item < end; item++) {
        int64_t plane = item / pool->bands.count, band = item % pool->bands.count;
        int64_t first = plane * job->window.outputs;
        const float *x = element(job->x, plane * job->window.inputs);
        if (x != held.x)
            held = (StagedPlane){x, staging->fast->stage(&staging->copy, x, staged)};
        Stencil s = band_stencil(staging, &pool->bands, band, staged, element(job->y, first));
        const Piece *last = &s.pieces[s.piece_count - 1];
        if (!held.ordinary)
            pool_range(pool->job, first + s.pieces->to, first + last->to + last->count, worker);
        else if (job->pooling == AVERAGE)
            staging->fast->average(&s, pool->divisors);
        else
            staging->fast->maximum(&s);
    }
    pool->staged[worker] = held;
}

static float *list_divisors(Call *call, const PoolJob *job) {
    float *divisors = SCRATCH(call, float, job->window.outputs + OVERRUN);
    Shape outputs = output_shape(call, &job->window, 1, 1);
    int64_t index[MAX_RANK] = {0};
    for (int64_t i = 0; i < job->window.outputs; i++, next_index(&outputs, index))
        divisors[i] = (float)divisor(job, index + 2);
    return divisors;
}

static bool pool_staged(Call *call, StagedPool *pool) {
    const PoolJob *job = pool->job;
    if (!plan_staging(call, &job->window, 1, job->pooling == AVERAGE ? 0 : -INFINITY,
                      &pool->staging))
        return false;
    pool->bands = cut_into_bands(call, &pool->staging);
    pool->stages = new_stages(call, &pool->staging, call->threads, 1);
    pool->staged = SCRATCH(call, StagedPlane, call->threads);
    if (job->pooling == AVERAGE)
        pool->divisors = list_divisors(call, job);
    parallel_for(call, dims_product(job->y, 0, 2) * pool->bands.count,
                 pool->bands.piece_count / pool->bands.count * (pool->staging.taps + 4), pool_bands,
                 pool);
    return true;
}

/* A maximum is also that of the maxima along each axis, which for a large window is less work. */
static bool is_quicker_by_axes(const PoolJob *job) {
    double size = (double)job->window.inputs, work = 0;
    for (int a = job->window.rank - 1; a >= 0; a--) {
        const WindowAxis *axis = &job->window.axes[a];
        work += STAGING_COST * size;
        size = size / (double)axis->input * (double)axis->output;
        work += size * (double)min_int(axis->kernel, axis->input);
    }
    return job->pooling == MAXIMUM && work < size * (double)job->most;
}

/* From the last axis to the first, so that of two zeros the first stays. */
static void pool_by_axes(Call *call, PoolJob *job) {
    const Tensor *x = job->x;
    for (int a = job->window.rank - 1; a >= 0; a--) {
        PoolJob pass = {MAXIMUM, {job->window.rank}, .x = x};
        for (int other = 0; other < pass.window.rank; other++)
            pass.window.axes[other] = (WindowAxis){x->dims[2 + other], x->dims[2 + other], 1, 1, 1};
        pass.window.axes[a] = job->window.axes[a];
        count_positions(call, &pass.window);
        run_pool(call, &pass);
        x = job->y = pass.y;
    }
}

static bool take_pooling(Call *call, PoolJob *job) {
    const Window *window = &job->window;
    if (job->x->type != TYPE_FLOAT || job->x->count == 0 || job->pooling == NORM || job->indices)
        return false;
    int64_t planes = dims_product(job->y, 0, 2), covered = 1;
    double taps = 1;
    for (int a = 0; a < window->rank; a++) {
        covered *= job->covers[a][0].count;
        taps *= (double)window->axes[a].kernel;
    }
    if (window->outputs == 1 && covered == window->inputs) {
        parallel_for(call, planes, window->inputs / 4 + 8, pool_whole_channels, job);
        return true;
    }
    if (is_quicker_by_axes(job)) {
        pool_by_axes(call, job);
        return true;
    }
    const WindowAxis *last = &window->axes[window->rank - 1];
    if (last->dilation == 1 &&
        (taps > MOST_STAGED_TAPS || (last->kernel >= 16 && last->stride > 2))) {
        parallel_for(call, job->y->count, job->most / 2 + 16, pool_by_rows, job);
        return true;
    }
    return taps <= MOST_STAGED_TAPS && pool_staged(call, &(StagedPool){job});
}

TAKES(pooling, take_pooling)
