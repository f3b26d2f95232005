/* DeformConv: a convolution whose columns are interpolated at displaced taps. */
#include "ops/image/taps.h"
#include "ops/window/convolution.h"

typedef struct {
    const Convolution *conv;
    const double *offsets, *mask; /* the mask is optional */
    int64_t offset_groups;
    Samples *samples; /* one for each worker */
} Deformation;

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
    const Deformation *d = context;
    int64_t in_field = d->conv->x->dims[1] / d->offset_groups, size = type_size(columns.type);
    for (int64_t tap = 0; columns.channels > 0 && tap < columns.taps; tap++)
        for (int64_t c = 0, count; c < columns.channels; c += count) {
            int64_t channel = group * columns.channels + c;
            int64_t x_step = columns.window->inputs, y_step = columns.taps * columns.count;
            count = min_int(in_field - channel % in_field, columns.channels - c);
            find_samples(d, &columns, channel / in_field, tap, &d->samples[worker]);
            take_samples(
                &d->samples[worker], columns.type, count, (char *)columns.image + c * x_step * size,
                x_step, (char *)columns.matrix + (c * y_step + tap * columns.count) * size, y_step);
        }
}

static void deform_conv(Call *call) {
    const Tensor *x = input(call, 0), *w = input(call, 1), *offsets = input(call, 2);
    const Tensor *bias = optional_input(call, 3), *mask = optional_input(call, 4);
    Convolution conv = read_convolution(call, x, w, bias);
    const Window *window = &conv.window;
    int64_t groups = attr_int(call, "offset_group");
    require(call, groups > 0 && x->dims[1] % groups == 0,
            "offset_group must divide the number of channels");
    int64_t rows = checked_mul(call, groups, conv.taps), corners = 1;
    require_shape(call, offsets,
                  output_shape(call, window, conv.batch, checked_mul(call, rows, window->rank)),
                  "offset");
    if (mask)
        require_shape(call, mask, output_shape(call, window, conv.batch, rows), "mask");
    Deformation d = {&conv, as_doubles(call, offsets), as_doubles(call, mask), groups,
                     SCRATCH(call, Samples, call->threads)};
    for (int a = 0; a < window->rank; a++)
        corners *= window->axes[a].input > 1 ? 2 : 1;
    for (int i = 0; i < call->threads; i++)
        d.samples[i] = new_samples(call, WIDEST_COLUMNS, corners);
    set_operands(call, &conv, x, w, bias, product_type(x->type));
    convolve_columns(call, &conv, write_deformed, &d);
    set_output(call, 0, converted(call, conv.y, x->type));
}

KERNELS({"DeformConv", 19, 22, deform_conv})
