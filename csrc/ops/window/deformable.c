/* DeformConv: a convolution whose patches are interpolated at displaced taps. */
#include "ops/image/taps.h"
#include "ops/window/convolution.h"

typedef struct {
    const Deformation *deformation;
    Tap *corners; /* for each worker */
} Job;

/* The elements, with their weights, that one tap of the window at one position is interpolated
 * from. `field` numbers an image's offset group, as n * offset_groups + g. Returns their count. */
static int64_t find_corners(const Deformation *d, int64_t field, int64_t position, int64_t tap,
                            Tap *corners) {
    const Window *window = &d->conv->window;
    int64_t row = field * d->conv->taps + tap, places[MAX_RANK], count = 1;
    for (int64_t a = window->rank - 1, rest = position; a >= 0; a--) {
        const WindowAxis *axis = &window->axes[a];
        places[a] =
            rest % axis->output * axis->stride + tap % axis->kernel * axis->dilation - axis->begin;
        tap /= axis->kernel;
        rest /= axis->output;
    }
    corners[0] = (Tap){0, d->mask ? d->mask[row * window->outputs + position] : 1};
    for (int a = 0; a < window->rank; a++) {
        double x =
            (double)places[a] + d->offsets[(row * window->rank + a) * window->outputs + position];
        int64_t length = window->axes[a].input;
        Tap next[2];
        count = cross_taps(corners, count, next, linear_taps(x, length, next), length);
    }
    return count;
}

static void read_patch(const void *context, int64_t group, int64_t position, double *patch,
                       int worker) {
    const Job *job = context;
    const Deformation *d = job->deformation;
    const Convolution *conv = d->conv;
    Tap *corners = job->corners + worker * d->corners;
    for (int64_t i = 0; i < conv->channels * conv->taps; i++) {
        int64_t channel = group * conv->channels + i / conv->taps;
        int64_t field = channel / (conv->x->dims[1] / d->offset_groups);
        int64_t count = find_corners(d, field, position, i % conv->taps, corners);
        patch[i] = 0;
        for (int64_t k = 0; k < count; k++)
            patch[i] += corners[k].weight *
                        get_double(conv->x, channel * conv->window.inputs + corners[k].index);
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
    for (int a = 0; a < window->rank; a++)
        corners *= window->axes[a].input > 1 ? 2 : 1;
    Deformation d = {&conv, as_doubles(call, offsets), as_doubles(call, mask), groups, corners};
    set_operands(call, &conv, x, w, bias, product_type(x->type));
    if (conv.y->count > 0 && !TAKEN(deformed_convolution, call, &d))
        convolve_patches(call, &conv, read_patch,
                         &(Job){&d, SCRATCH(call, Tap, call->threads * corners)});
    set_output(call, 0, converted(call, conv.y, x->type));
}

KERNELS({"DeformConv", 19, 22, deform_conv})
