/* AveragePool, MaxPool and LpPool. A global pool is one whose window is the whole channel. */
#include "ops/window/staging.h"
#include <math.h>

typedef enum { AVERAGE, MAXIMUM, NORM } Pooling;

/* Beyond this, a sum in float32 loses too much, and padding may be most of the work. */
enum { MOST_STAGED_TAPS = 256 };

/* Along one axis, the window at some position. */
typedef struct {
    int64_t first, count; /* of the input elements under it */
    int64_t divisor;
} Cover;

typedef struct {
    Pooling pooling;
    Window window;
    double p;
    bool column_major;
    const Tensor *x; /* float32 or double, like y */
    Tensor *y;
    int64_t *indices; /* optional */
    Cover *covers[MAX_RANK];
    /* For each worker, room for the `most` elements under a window, and their places. */
    int64_t most, *places;
    double *values;

    Staging staging;
    Bands bands;
    Tensor *stages;
    float *divisors;
} PoolJob;

/* ---- The plain kernel ---- */

static void find_covers(Call *call, PoolJob *job) {
    bool count_pads = attr_int_or(call, "count_include_pad", 0) != 0;
    job->most = 1;
    for (int a = 0; a < job->window.rank; a++) {
        const WindowAxis *axis = &job->window.axes[a];
        job->covers[a] = SCRATCH(call, Cover, axis->output);
        for (int64_t o = 0; o < axis->output; o++) {
            int64_t start = o * axis->stride - axis->begin;
            Span taps = span_inside(start, axis->dilation, axis->kernel, axis->input);
            /* What ceil_mode lets hang over the pads counts as padding, as in the official cases.
             */
            job->covers[a][o] = (Cover){taps.count ? start + taps.first * axis->dilation : 0,
                                        taps.count, count_pads ? axis->kernel : taps.count};
        }
        job->most *= max_int(min_int(axis->kernel, axis->input), 1);
    }
    job->places = SCRATCH(call, int64_t, checked_mul(call, call->threads, job->most));
    job->values = SCRATCH(call, double, call->threads * job->most);
}

/* Lists the elements of a channel that lie under a window, in row-major order. */
static int64_t list_places(const PoolJob *job, const int64_t *output, int64_t *places) {
    int64_t count = 1;
    places[0] = 0;
    for (int a = 0; a < job->window.rank; a++) {
        Cover cover = job->covers[a][output[a]];
        int64_t length = job->window.axes[a].input, dilation = job->window.axes[a].dilation;
        for (int64_t i = count - 1; i >= 0; i--)
            for (int64_t k = 0, first = places[i] * length + cover.first; k < cover.count; k++)
                places[i * cover.count + k] = first + k * dilation;
        count *= cover.count;
    }
    return count;
}

static double divisor(const PoolJob *job, const int64_t *output) {
    double product = 1;
    for (int a = 0; a < job->window.rank; a++)
        product *= (double)job->covers[a][output[a]].divisor;
    return product;
}

/* The first of the greatest, or the first NaN; -1 if there are no values. */
static int64_t position_of_maximum(const double *values, int64_t count) {
    int64_t best = count > 0 ? 0 : -1;
    double greatest = -INFINITY;
    for (int64_t i = 0; i < count; i++) {
        if (isnan(values[i]))
            return i;
        best = values[i] > greatest ? i : best;
        greatest = values[i] > greatest ? values[i] : greatest;
    }
    return best;
}

/* Relative to the greatest magnitude, so that no power overflows. */
static double norm(double *values, int64_t count, double p) {
    for (int64_t i = 0; i < count; i++)
        values[i] = fabs(values[i]);
    double greatest = count > 0 ? values[position_of_maximum(values, count)] : 0, sum = 0;
    if (greatest == 0 || !isfinite(greatest))
        return greatest;
    for (int64_t i = 0; i < count; i++) {
        double x = p == 1 ? values[i] : values[i] / greatest;
        sum += p == 1 ? x : p == 2 ? x * x : pow(x, p);
    }
    return p == 1 ? sum : greatest * (p == 2 ? sqrt(sum) : pow(sum, 1 / p));
}

/* storage_order turns the spatial axes round, and leaves the batch and the channels first. */
static int64_t flat_index(const PoolJob *job, int64_t plane, int64_t place) {
    int64_t turned = 0;
    for (int a = job->window.rank - 1; job->column_major && a >= 0; a--) {
        turned = turned * job->window.axes[a].input + place % job->window.axes[a].input;
        place /= job->window.axes[a].input;
    }
    return plane * job->window.inputs + (job->column_major ? turned : place);
}

/* Positions are those of the whole of y. */
static void pool_range(void *context, int64_t begin, int64_t end, int worker) {
    const PoolJob *job = context;
    int64_t *places = job->places + worker * job->most, index[MAX_RANK] = {0};
    double *values = job->values + worker * job->most;
    bool narrow = job->y->type == TYPE_FLOAT;
    for (int64_t a = job->y->rank - 1, rest = begin; a >= 0; rest /= job->y->dims[a--])
        index[a] = rest % job->y->dims[a];
    for (int64_t at = begin; at < end; at++, next_index(&job->y->shape, index)) {
        int64_t plane = index[0] * job->y->dims[1] + index[1];
        int64_t count = list_places(job, index + 2, places);
        const void *x = element(job->x, plane * job->window.inputs);
        for (int64_t i = 0; i < count; i++)
            values[i] = narrow ? ((const float *)x)[places[i]] : ((const double *)x)[places[i]];
        double y = 0;
        if (job->pooling == AVERAGE) {
            for (int64_t i = 0; i < count; i++)
                y += values[i];
            y /= divisor(job, index + 2);
        } else if (job->pooling == NORM) {
            y = norm(values, count, job->p);
        } else {
            int64_t best = position_of_maximum(values, count);
            y = best < 0 ? -INFINITY : values[best];
            if (job->indices)
                job->indices[at] = best < 0 ? -1 : flat_index(job, plane, places[best]);
        }
        if (narrow)
            ((float *)job->y->data)[at] = (float)y;
        else
            ((double *)job->y->data)[at] = y;
    }
}

/* ---- The vector kernels ---- */

static void pool_whole_channels(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const PoolJob *job = context;
    const FastStencil *fast = job->staging.fast;
    int64_t count = job->window.inputs;
    double counted = divisor(job, (int64_t[MAX_RANK]){0});
    for (int64_t plane = begin; plane < end; plane++) {
        const float *x = element(job->x, plane * count);
        ((float *)job->y->data)[plane] = job->pooling == AVERAGE
                                             ? (float)(fast->sum_all(x, count) / counted)
                                             : fast->maximum_of_all(x, count);
    }
}

/* A channel with NaN or huge values is left to the plain kernel. */
static void pool_bands(void *context, int64_t begin, int64_t end, int worker) {
    const PoolJob *job = context;
    const Staging *staging = &job->staging;
    float *staged = element(job->stages, worker * job->stages->dims[1]);
    bool ordinary = true;
    for (int64_t item = begin; item < end; item++) {
        int64_t plane = item / job->bands.count, band = item % job->bands.count;
        int64_t first = plane * job->window.outputs;
        if (item == begin || band == 0)
            ordinary = stage_channel(staging, element(job->x, plane * job->window.inputs), staged);
        Stencil s = band_stencil(staging, &job->bands, band, staged, element(job->y, first));
        const Piece *last = &s.pieces[s.piece_count - 1];
        if (!ordinary)
            pool_range(context, first + s.pieces->to, first + last->to + last->count, worker);
        else if (job->pooling == AVERAGE)
            staging->fast->average(&s, job->divisors);
        else
            staging->fast->maximum(&s);
    }
}

static float *list_divisors(Call *call, const PoolJob *job) {
    float *divisors = SCRATCH(call, float, job->window.outputs + OVERRUN);
    Shape outputs = output_shape(call, &job->window, 1, 1);
    int64_t index[MAX_RANK] = {0};
    for (int64_t i = 0; i < job->window.outputs; i++, next_index(&outputs, index))
        divisors[i] = (float)divisor(job, index + 2);
    return divisors;
}

static bool pool_fast(Call *call, PoolJob *job) {
    const Window *window = &job->window;
    job->staging.fast = FAST(fast_stencil);
    if (!job->staging.fast || job->x->type != TYPE_FLOAT || job->x->count == 0 ||
        job->pooling == NORM || job->indices)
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
    if (taps > MOST_STAGED_TAPS || !plan_staging(call, window, 1, &job->staging))
        return false;
    job->bands = cut_into_bands(call, &job->staging);
    job->stages =
        new_stages(call, &job->staging, call->threads, 1, job->pooling == AVERAGE ? 0 : -INFINITY);
    if (job->pooling == AVERAGE)
        job->divisors = list_divisors(call, job);
    parallel_for(call, planes * job->bands.count,
                 job->bands.piece_count / job->bands.count * (job->staging.taps + 4), pool_bands,
                 job);
    return true;
}

/* ---- The operators ---- */

static void pool_over(Call *call, Window window) {
    const Tensor *x = input(call, 0);
    int64_t order = attr_int_or(call, "storage_order", 0);
    PoolJob job = {*(const Pooling *)call->data, window, attr_float_or(call, "p", 1), order == 1};
    require(call, order == 0 || order == 1, "storage_order must be 0 or 1");
    require(call, job.p > 0, "p is %g, but must be positive", job.p);
    job.x = converted(call, x, x->type == TYPE_DOUBLE ? TYPE_DOUBLE : TYPE_FLOAT);
    job.y = new_tensor(call, job.x->type, output_shape(call, &window, x->dims[0], x->dims[1]));
    if (wants_output(call, 1))
        job.indices = output(call, 1, TYPE_INT64, job.y->shape)->data;
    if (job.y->count > 0) {
        find_covers(call, &job);
        if (!pool_fast(call, &job))
            parallel_for(call, job.y->count, 4 * job.most + 16, pool_range, &job);
    }
    set_output(call, 0, converted(call, job.y, x->type));
}

static void pool(Call *call) {
    Ints image = spatial_dims(call, input(call, 0), "X");
    pool_over(call, read_window(call, image, attr_ints(call, "kernel_shape")));
}

static void global_pool(Call *call) {
    const Tensor *x = input(call, 0);
    require(call, x->rank >= 2, "X must have a batch and channels");
    Window window = {x->rank - 2};
    for (int a = 0; a < window.rank; a++)
        window.axes[a] = (WindowAxis){x->dims[2 + a], 1, x->dims[2 + a], 1, 1};
    count_positions(call, &window);
    pool_over(call, window);
}

static const Pooling POOLINGS[] = {AVERAGE, MAXIMUM, NORM};

KERNELS({"AveragePool", 1, 22, pool, &POOLINGS[AVERAGE]},
        {"MaxPool", 1, 22, pool, &POOLINGS[MAXIMUM]}, {"LpPool", 1, 22, pool, &POOLINGS[NORM]},
        {"GlobalAveragePool", 1, 22, global_pool, &POOLINGS[AVERAGE]},
        {"GlobalMaxPool", 1, 22, global_pool, &POOLINGS[MAXIMUM]},
        {"GlobalLpPool", 1, 22, global_pool, &POOLINGS[NORM]})
