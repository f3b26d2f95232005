/* GridSample. A grid's coordinates run from -1 to 1, innermost axis first. */
#include "ops/image/taps.h"
#include "ops/tensor/copy.h"
#include <math.h>

typedef enum { ZEROS, BORDER, REFLECTION } Padding;

/* The positions whose taps are worked out together, before they are applied to each channel. */
enum { BATCH_TAPS = 1 << 13 };

typedef struct {
    Interpolation mode;
    Padding padding;
    bool align_corners;
    const Tensor *x, *grid;
    Tensor *y;
    int axes;
    int64_t parts; /* 2 if the elements are complex */
    int64_t plane, positions, batch, batches;
    Samples *samples; /* one for each worker */
    Call *call;
} GridJob;

/* Mirrors at the centres of the outer pixels if corners are aligned, and else at their edges. */
static double reflect(const GridJob *job, double x, int64_t length) {
    double low = job->align_corners ? 0 : -0.5, span = (double)(length - job->align_corners);
    if (span == 0)
        return 0;
    if (x >= low && x <= low + span)
        return x;
    return low + span - fabs(fmod(fabs(x - low), 2 * span) - span);
}

static int64_t add_padded_tap(const GridJob *job, Tap *taps, int64_t count, int64_t index,
                              double weight, int64_t length) {
    if (index < 0 || index >= length) {
        if (job->padding == ZEROS)
            return count;
        if (job->padding == REFLECTION)
            index = (int64_t)reflect(job, (double)index, length);
        index = min_int(max_int(index, 0), length - 1);
    }
    return add_tap(taps, count, index, weight);
}

static int64_t axis_taps(const GridJob *job, double normalized, int64_t length, Tap *taps) {
    double size = (double)length;
    double x =
        job->align_corners ? (normalized + 1) / 2 * (size - 1) : ((normalized + 1) * size - 1) / 2;
    if (job->mode == LINEAR && job->padding == ZEROS)
        return linear_taps(x, length, taps);
    if (job->padding == REFLECTION)
        x = reflect(job, x, length);
    if (isnan(x))
        return 0;
    x = x < -3 ? -3 : x > size + 2 ? size + 2 : x; /* further out, every tap is padding too */
    if (job->mode == NEAREST)
        return add_padded_tap(job, taps, 0, (int64_t)rint(x), 1, length);
    int64_t below = (int64_t)floor(x), reach = job->mode == CUBIC ? 2 : 1, count = 0;
    for (int64_t i = below + 1 - reach; i <= below + reach; i++)
        count = add_padded_tap(job, taps, count, i, filter_weight(job->mode, -0.75, x - (double)i),
                               length);
    return count;
}

static void find_samples(const GridJob *job, int64_t first, int64_t count, Samples *samples) {
    samples->count = count * job->parts;
    for (int64_t i = 0, end = 0; i < count; i++) {
        double position[MAX_RANK];
        load_doubles(job->grid->type, element(job->grid, (first + i) * job->axes), 1, job->axes,
                     position);
        Tap *taps = samples->taps + end, next[4];
        int64_t found = 1;
        taps[0] = (Tap){0, 1};
        for (int a = 0; a < job->axes; a++) {
            int64_t length = job->x->dims[2 + a];
            found = cross_taps(taps, found, next,
                               axis_taps(job, position[job->axes - 1 - a], length, next), length);
        }
        for (int64_t t = 0; job->parts == 2 && t < found; t++) {
            taps[t].index *= 2;
            taps[found + t] = (Tap){taps[t].index + 1, taps[t].weight};
        }
        for (int64_t part = 0; part < job->parts; part++)
            samples->ends[i * job->parts + part] = end += found;
    }
}

/* Where there is no tap, cleared bytes are zero in every type, and the empty string. */
SIZED copy_samples(size_t size, const Samples *samples, const char *x, char *y) {
    for (int64_t i = 0, t = 0; i < samples->count; i++)
        if (t < samples->ends[i])
            memcpy(y + i * size, x + samples->taps[t++].index * size, size);
        else
            memset(y + i * size, 0, size);
}

static void sample_batches(void *context, int64_t begin, int64_t end, int worker) {
    const GridJob *job = context;
    Samples *samples = &job->samples[worker];
    int64_t channels = job->x->dims[1], size = type_size(job->x->type);
    for (int64_t item = begin; item < end; item++) {
        int64_t n = item / job->batches, first = item % job->batches * job->batch;
        find_samples(job, n * job->positions + first, min_int(job->batch, job->positions - first),
                     samples);
        int64_t x_step = job->plane * job->parts, y_step = job->positions * job->parts;
        const char *x = element(job->x, n * channels * x_step);
        char *y = element(job->y, n * channels * y_step + first * job->parts);
        if (job->mode != NEAREST) {
            take_samples(job->call, samples, job->x->type, channels, x, x_step, y, y_step);
            continue;
        }
        for (int64_t c = 0; c < channels; c++, x += x_step * size, y += y_step * size)
            WITH_SIZE(copy_samples, (size_t)size, samples, x, y);
    }
}

static void run_sampling(Call *call, GridJob *job) {
    int64_t taps = 1;
    for (int a = 0; a < job->axes; a++)
        taps *= min_int(job->x->dims[2 + a], job->mode == CUBIC ? 4 : job->mode == LINEAR ? 2 : 1);
    job->call = call;
    job->plane = dims_product(job->x, 2, 2 + job->axes);
    job->positions = dims_product(job->y, 2, 2 + job->axes);
    job->batch = min_int(job->positions, max_int(1, BATCH_TAPS / max_int(taps, 4)));
    job->batches = ceil_divide(job->positions, job->batch);
    job->samples = SCRATCH(call, Samples, call->threads);
    for (int i = 0; i < call->threads; i++)
        job->samples[i] = new_samples(call, job->batch * job->parts, taps);
    parallel_for(call, job->x->dims[0] * job->batches, job->batch * taps * (job->x->dims[1] + 8),
                 sample_batches, job);
}

static void grid_sample(Call *call) {
    const Tensor *x = input(call, 0), *grid = input(call, 1);
    const char *modes = call->version < 20 ? "nearest|bilinear|bicubic" : "nearest|linear|cubic";
    GridJob job = {(Interpolation)attr_choice(call, "mode", modes),
                   (Padding)attr_choice(call, "padding_mode", "zeros|border|reflection"),
                   attr_int(call, "align_corners") != 0, .grid = grid, .axes = x->rank - 2};
    if (call->version < 20)
        require_rank(call, x, 4, "X");
    require(call, x->rank >= 3, "X must have a batch, a channel and a spatial axis");
    require_rank(call, grid, x->rank, "grid");
    Shape shape = SHAPE(x->dims[0], x->dims[1]), expected = grid->shape;
    expected.dims[0] = x->dims[0];
    expected.dims[grid->rank - 1] = job.axes;
    require_shape(call, grid, expected, "grid");
    for (int a = 0; a < job.axes; a++)
        push_dim(call, &shape, grid->dims[1 + a]);
    if (shape_count(call, shape) == 0 || x->count == 0) {
        require(call, shape_count(call, shape) == 0 || job.padding == ZEROS,
                "an empty image has no border to pad with");
        set_output(call, 0, new_zeros(call, x->type, shape));
        return;
    }
    job.x = job.mode == NEAREST ? x : to_interpolate(call, x);
    job.parts = job.x->count / x->count;
    if (job.parts == 2)
        push_dim(call, &shape, 2);
    job.y = new_tensor(call, job.x->type, shape);
    run_sampling(call, &job);
    set_output(call, 0, job.mode == NEAREST ? job.y : from_interpolated(call, job.y, x->type));
}

KERNELS({"GridSample", 16, 22, grid_sample})
