/* AveragePool, MaxPool and LpPool. A global pool is one whose window is the whole channel. */
#include "ops/window/pool.h"
#include <math.h>

static void find_covers(Call *call, PoolJob *job) {
    bool count_pads = attr_int_or(call, "count_include_pad", 0) != 0;
    job->most = 1;
    for (int a = 0; a < job->window.rank; a++) {
        const WindowAxis *axis = &job->window.axes[a];
        job->covers[a] = SCRATCH(call, Cover, axis->output);
        for (int64_t o = 0; o < axis->output; o++) {
            int64_t start = o * axis->stride - axis->begin;
            Span taps = span_inside(start, axis->dilation, axis->kernel, axis->input);
            /* What ceil_mode lets overhang counts as padding, as in the official cases. */
            job->covers[a][o] = (Cover){taps.count ? start + taps.first * axis->dilation : 0,
                                        taps.count, count_pads ? axis->kernel : taps.count};
        }
        job->most *= max_int(min_int(axis->kernel, axis->input), 1);
    }
    job->places = SCRATCH(call, int64_t, checked_mul(call, call->threads, job->most));
    job->values = SCRATCH(call, double, call->threads * job->most);
}

int64_t list_places(const PoolJob *job, int axes, const int64_t *output, int64_t *places) {
    int64_t count = 1;
    places[0] = 0;
    for (int a = 0; a < axes; a++) {
        Cover cover = job->covers[a][output[a]];
        int64_t length = job->window.axes[a].input, dilation = job->window.axes[a].dilation;
        for (int64_t i = count - 1; i >= 0; i--)
            for (int64_t k = 0, first = places[i] * length + cover.first; k < cover.count; k++)
                places[i * cover.count + k] = first + k * dilation;
        count *= cover.count;
    }
    return count;
}

double divisor(const PoolJob *job, const int64_t *output) {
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

void pool_range(void *context, int64_t begin, int64_t end, int worker) {
    const PoolJob *job = context;
    int64_t *places = job->places + worker * job->most, index[MAX_RANK] = {0};
    double *values = job->values + worker * job->most;
    Type type = job->y->type;
    index_at(&job->y->shape, begin, index);
    for (int64_t at = begin; at < end; at++, next_index(&job->y->shape, index)) {
        int64_t plane = index[0] * job->y->dims[1] + index[1];
        int64_t count = list_places(job, job->window.rank, index + 2, places);
        const void *x = element(job->x, plane * job->window.inputs);
        for (int64_t i = 0; i < count; i++)
            values[i] = real_at(type, x, places[i]);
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
        put_real(type, job->y->data, at, y);
    }
}

void run_pool(Call *call, PoolJob *job) {
    const Tensor *x = job->x;
    job->y = new_tensor(call, x->type, output_shape(call, &job->window, x->dims[0], x->dims[1]));
    if (wants_output(call, 1))
        job->indices = output(call, 1, TYPE_INT64, job->y->shape)->data;
    if (job->y->count == 0)
        return;
    find_covers(call, job);
    if (!TAKEN(pooling, call, job))
        parallel_for(call, job->y->count, 4 * job->most + 16, pool_range, job);
}

static void pool_over(Call *call, Window window) {
    const Tensor *x = input(call, 0);
    int64_t order = attr_int_or(call, "storage_order", 0);
    PoolJob job = {*(const Pooling *)call->data, window, attr_float_or(call, "p", 1), order == 1};
    require(call, order == 0 || order == 1, "storage_order must be 0 or 1");
    require(call, job.p > 0, "p is %g, but must be positive", job.p);
    job.x = converted(call, x, x->type == TYPE_DOUBLE ? TYPE_DOUBLE : TYPE_FLOAT);
    run_pool(call, &job);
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
