/* DFT and STFT. A DFT is an STFT of one frame, whose samples need not be adjacent. */
#include "ops/signal/fft.h"

typedef struct {
    const double *x;
    int64_t parts;   /* of a sample: 1 if real, 2 if complex */
    AxisSplit split; /* of the samples */
    int64_t frames, frame_step, length;
    const double *window;
    bool inverse, onesided;

    Fft fft;
    Complex *room;
    double *y;
} Transform;

static bool gives_reals(const Transform *job) { return job->onesided && job->inverse; }

static int64_t result_length(const Transform *job) {
    return job->onesided && !job->inverse ? job->length / 2 + 1 : job->length;
}

/* Cuts or pads to the length. An inverse transform is a forward one between two conjugations. */
static void load_frame(const Transform *job, int64_t first, Complex *frame) {
    int64_t n = job->length, given = gives_reals(job) ? n / 2 + 1 : n;
    for (int64_t k = 0; k < given; k++) {
        Complex z = {0};
        if (k < job->split.length) {
            const double *sample = job->x + (first + k * job->split.inner) * job->parts;
            double weight = job->window ? job->window[k] : 1;
            z = (Complex){sample[0] * weight, job->parts == 2 ? sample[1] * weight : 0};
        }
        frame[k] = job->inverse ? conjugate(z) : z;
    }
    if (!gives_reals(job))
        return;
    /* The spectrum of a real signal is conjugate symmetric, so bins 0 and n / 2 are real. */
    for (int64_t k = given; k < n; k++)
        frame[k] = conjugate(frame[n - k]);
    frame[0].im = 0;
    if (n % 2 == 0)
        frame[n / 2].im = 0;
}

static void transform_range(void *context, int64_t begin, int64_t end, int worker) {
    const Transform *job = context;
    AxisSplit split = job->split;
    Complex *room = job->room + 2 * job->fft.size * worker;
    int64_t bins = result_length(job), parts = gives_reals(job) ? 1 : 2;
    for (int64_t line = begin; line < end; line++) {
        int64_t frame = line / split.inner, inner = line % split.inner;
        int64_t sample = frame / job->frames * split.length + frame % job->frames * job->frame_step;
        load_frame(job, sample * split.inner + inner, room);
        const Complex *result = run_fft(&job->fft, room);
        for (int64_t k = 0; k < bins; k++) {
            double *y = job->y + ((frame * bins + k) * split.inner + inner) * parts;
            y[0] = job->inverse ? result[k].re / (double)job->length : result[k].re;
            if (parts == 2)
                y[1] = job->inverse ? -result[k].im / (double)job->length : result[k].im;
        }
    }
}

static void transform(Call *call, Transform *job, Shape shape) {
    const Tensor *x = input(call, 0);
    job->y = output_doubles(call, 0, x->type, shape);
    if (shape_count(call, shape) == 0)
        return;
    int64_t lines = job->split.outer * job->frames * job->split.inner;
    job->x = as_doubles(call, x);
    job->fft = plan_fft(call, job->length);
    job->room = SCRATCH(call, Complex, 2 * job->fft.size * min_int(call->threads, lines));
    parallel_for(call, lines, 32 * job->fft.size, transform_range, job);
}

static int64_t sample_parts(Call *call, const Tensor *x) {
    require(call, x->rank >= 2 && (x->dims[x->rank - 1] == 1 || x->dims[x->rank - 1] == 2),
            "the input has shape %s, but needs a signal axis and a last axis of 1 (real) or 2 "
            "(complex)",
            shape_text(x->shape).text);
    return x->dims[x->rank - 1];
}

static void dft(Call *call) {
    const Tensor *x = input(call, 0), *length = optional_input(call, 1),
                 *along = optional_input(call, 2);
    Transform job = {.parts = sample_parts(call, x),
                     .frames = 1,
                     .inverse = attr_int(call, "inverse"),
                     .onesided = attr_int(call, "onesided")};
    int axis = normalize_axis(
        call, along ? scalar_int(call, along, "axis") : attr_int_or(call, "axis", -2), x->rank);
    require(call, axis < x->rank - 1, "the last axis holds real and imaginary parts, not a signal");
    require(call, !job.onesided || job.parts == (job.inverse ? 2 : 1), "a onesided %s",
            job.inverse ? "inverse transform needs a complex input"
                        : "forward transform needs a real input");
    job.split = split_at_axis(x, axis);
    job.split.inner /= job.parts;
    job.length = gives_reals(&job) ? 2 * (job.split.length - 1) : job.split.length;
    if (length)
        job.length = scalar_int(call, length, "dft_length");
    require(call, job.length > 0, "dft_length is %" PRId64 ", but must be positive", job.length);
    Shape shape = x->shape;
    shape.dims[axis] = result_length(&job);
    shape.dims[x->rank - 1] = gives_reals(&job) ? 1 : 2;
    transform(call, &job, shape);
}

static void stft(Call *call) {
    const Tensor *x = input(call, 0), *window = optional_input(call, 2),
                 *length = optional_input(call, 3);
    if (x->rank == 2) /* as torch exports a real signal */
        x = reshaped(call, x, SHAPE(x->dims[0], x->dims[1], 1));
    require_rank(call, x, 3, "the signal");
    Transform job = {.parts = sample_parts(call, x),
                     .split = {x->dims[0], x->dims[1], 1},
                     .frame_step = scalar_int(call, input(call, 1), "frame_step"),
                     .window = as_doubles(call, window),
                     .onesided = attr_int(call, "onesided")};
    require(call, !job.onesided || job.parts == 1, "a complex signal needs onesided=0");
    job.length = length   ? scalar_int(call, length, "frame_length")
                 : window ? window->count
                          : x->dims[1];
    require(call, job.length > 0, "frame_length is %" PRId64 ", but must be positive", job.length);
    require(call, job.frame_step > 0, "frame_step is %" PRId64 ", but must be positive",
            job.frame_step);
    if (window)
        require_shape(call, window, SHAPE(job.length), "the window");
    /* The count of frames is floor(slack / frame_step) + 1, which must not be negative. */
    int64_t slack = x->dims[1] - job.length;
    require(call, slack >= -job.frame_step,
            "a frame of %" PRId64 " samples is too long for a signal of %" PRId64, job.length,
            x->dims[1]);
    job.frames = slack < 0 ? 0 : slack / job.frame_step + 1;
    transform(call, &job, SHAPE(x->dims[0], job.frames, result_length(&job), 2));
}

KERNELS({"DFT", 17, 20, dft}, {"STFT", 17, 17, stft})
