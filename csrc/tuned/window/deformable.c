/* DeformConv as a matrix product, whose columns are sampled for all channels at once. */
#include "ops/image/taps.h"
#include "tuned/window/convolution.h"

typedef struct {
    Call *call;
    const Deformation *deformation;
    Samples *samples; /* for each worker */
} Job;

/* `field` numbers an image's offset group, as n * offset_groups + g. */
static void find_samples(const Deformation *d, const Columns *columns, int64_t field, int64_t tap,
                         Samples *samples) {
    const Window *window = columns->window;
    int64_t row = field * columns->taps + tap, start[MAX_RANK], index[MAX_RANK];
    Shape outputs = {window->rank};
    for (int64_t a = window->rank - 1, position = columns->first; a >= 0; a--) {
        const WindowAxis *axis = &window->axes[a];
        start[a] = tap % axis->kernel * axis->dilation - axis->begin;
        index[a] = position % axis->output;
        outputs.dims[a] = axis->output;
        tap /= axis->kernel;
        position /= axis->output;
    }
    samples->count = columns->count;
    for (int64_t i = 0, end = 0; i < columns->count; i++, next_index(&outputs, index)) {
        int64_t position = columns->first + i, count = 1;
        Tap *taps = samples->taps + end, next[2];
        taps[0] = (Tap){0, d->mask ? d->mask[row * window->outputs + position] : 1};
        for (int a = 0; a < window->rank; a++) {
            const WindowAxis *axis = &window->axes[a];
            double x = (double)(start[a] + index[a] * axis->stride) +
                       d->offsets[(row * window->rank + a) * window->outputs + position];
            count = cross_taps(taps, count, next, linear_taps(x, axis->input, next), axis->input);
        }
        samples->ends[i] = end += count;
    }
}

static void write_deformed(void *context, Columns columns, int64_t group, int worker) {
    const Job *job = context;
    const Deformation *d = job->deformation;
    int64_t in_field = d->conv->x->dims[1] / d->offset_groups, size = type_size(columns.type);
    for (int64_t tap = 0; columns.channels > 0 && tap < columns.taps; tap++)
        for (int64_t c = 0, count; c < columns.channels; c += count) {
            int64_t channel = group * columns.channels + c;
            int64_t x_step = columns.window->inputs, y_step = columns.taps * columns.count;
            count = min_int(in_field - channel % in_field, columns.channels - c);
            find_samples(d, &columns, channel / in_field, tap, &job->samples[worker]);
            take_samples(job->call, &job->samples[worker], columns.type, count,
                         (char *)columns.image + c * x_step * size, x_step,
                         (char *)columns.matrix + (c * y_step + tap * columns.count) * size,
                         y_step);
        }
}

static bool take_deformed(Call *call, const Deformation *d) {
    Job job = {call, d, SCRATCH(call, Samples, call->threads)};
    for (int i = 0; i < call->threads; i++)
        job.samples[i] = new_samples(call, WIDEST_COLUMNS, d->corners);
    convolve_columns(call, d->conv, write_deformed, &job);
    return true;
}

TAKES(deformed_convolution, take_deformed)
