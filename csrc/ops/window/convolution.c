#include "ops/window/convolution.h"

Convolution read_convolution(Call *call, const Tensor *x, const Tensor *w, const Tensor *bias) {
    Ints image = spatial_dims(call, x, "X");
    require_rank(call, w, x->rank, "W");
    Convolution conv = {read_window(call, image, kernel_of_weights(call, w)), x->dims[0],
                        attr_int(call, "group"), w->dims[1]};
    require(call, conv.groups > 0, "group must be positive");
    require(call, x->dims[1] == checked_mul(call, conv.groups, conv.channels),
            "X has %" PRId64 " channels, but W takes %" PRId64 " in each of %" PRId64 " groups",
            x->dims[1], conv.channels, conv.groups);
    require(call, w->dims[0] % conv.groups == 0, "group must divide the number of filters");
    if (bias)
        require_shape(call, bias, SHAPE(w->dims[0]), "B");
    conv.filters = w->dims[0] / conv.groups;
    conv.taps = count_taps(call, &conv.window);
    return conv;
}

void set_operands(Call *call, Convolution *conv, const Tensor *x, const Tensor *w,
                  const Tensor *bias, Type type) {
    conv->x = converted(call, x, type);
    conv->w = converted(call, w, type);
    conv->bias = bias ? converted(call, bias, type) : NULL;
    conv->y = new_tensor(
        call, type, output_shape(call, &conv->window, conv->batch, conv->groups * conv->filters));
}

typedef struct {
    const Convolution *conv;
    PatchReader read;
    const void *context;
    const double *w, *bias;
    double *patches; /* one for each worker */
} Job;

static void convolve_positions(void *context, int64_t begin, int64_t end, int worker) {
    const Job *job = context;
    const Convolution *conv = job->conv;
    int64_t outputs = conv->window.outputs, size = conv->channels * conv->taps;
    double *patch = job->patches + worker * size;
    for (int64_t item = begin; item < end; item++) {
        int64_t group = item / outputs, position = item % outputs;
        job->read(job->context, group, position, patch, worker);
        for (int64_t f = 0; f < conv->filters; f++) {
            int64_t filter = group % conv->groups * conv->filters + f;
            double sum = job->bias ? job->bias[filter] : 0;
            for (int64_t i = 0; i < size; i++)
                sum += job->w[filter * size + i] * patch[i];
            put_real(conv->y->type, conv->y->data, (group * conv->filters + f) * outputs + position,
                     sum);
        }
    }
}

void convolve_patches(Call *call, const Convolution *conv, PatchReader read, const void *context) {
    int64_t size = conv->channels * conv->taps;
    Job job = {conv,
               read,
               context,
               as_doubles(call, conv->w),
               as_doubles(call, conv->bias),
               SCRATCH(call, double, checked_mul(call, call->threads, size))};
    parallel_for(call, conv->batch * conv->groups * conv->window.outputs,
                 (size + 1) * (conv->filters + 8), convolve_positions, &job);
}

/* The padding holds zeros. */
static void read_patch(const void *context, int64_t group, int64_t position, double *patch,
                       UNUSED int worker) {
    const Convolution *conv = context;
    for (int64_t tap = 0; conv->channels > 0 && tap < conv->taps; tap++) {
        int64_t place = place_of_tap(&conv->window, position, tap);
        for (int64_t c = 0; c < conv->channels; c++) {
            int64_t plane = (group * conv->channels + c) * conv->window.inputs;
            patch[c * conv->taps + tap] =
                place < 0 ? 0 : real_at(conv->x->type, conv->x->data, plane + place);
        }
    }
}

void convolve(Call *call, const Convolution *conv) {
    if (conv->y->count > 0 && !TAKEN(convolution, call, conv))
        convolve_patches(call, conv, read_patch, conv);
}

static void conv(Call *call) {
    const Tensor *x = input(call, 0), *w = input(call, 1), *bias = optional_input(call, 2);
    Convolution c = read_convolution(call, x, w, bias);
    set_operands(call, &c, x, w, bias, product_type(x->type));
    convolve(call, &c);
    set_output(call, 0, converted(call, c.y, x->type));
}

KERNELS({"Conv", 1, 22, conv})
