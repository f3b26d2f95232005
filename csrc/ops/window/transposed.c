/* ConvTranspose: each element of X adds its multiple of the weights to a window of Y. */
#include "ops/window/convolution.h"

/* Adds what one image's group gives to one filter's plane. Groups are numbered n * groups + g. */
static void spread_group(Call *call, const Convolution *conv, int64_t group, int64_t f,
                         double *plane) {
    Type type = conv->y->type;
    int64_t positions = conv->window.outputs;
    for (int64_t position = 0; conv->channels > 0 && position < positions; position++) {
        check_interrupt(call);
        for (int64_t tap = 0; tap < conv->taps; tap++) {
            int64_t place = place_of_tap(&conv->window, position, tap);
            for (int64_t c = 0; place >= 0 && c < conv->channels; c++) {
                int64_t channel = group % conv->groups * conv->channels + c;
                plane[place] +=
                    real_at(type, conv->x->data,
                            (group * conv->channels + c) * positions + position) *
                    real_at(type, conv->w->data, (channel * conv->filters + f) * conv->taps + tap);
            }
        }
    }
}

static void convolve_transposed(Call *call, const Convolution *conv) {
    int64_t size = conv->window.inputs;
    double *plane = SCRATCH(call, double, size);
    for (int64_t i = 0; i < conv->y->count / size; i++) {
        for (int64_t place = 0; place < size; place++)
            plane[place] = conv->bias ? get_double(conv->bias, i % conv->bias->count) : 0;
        spread_group(call, conv, i / conv->filters, i % conv->filters, plane);
        store_doubles(conv->y->type, plane, size, element(conv->y, i * size));
    }
}

static void conv_transpose(Call *call) {
    const Tensor *x = input(call, 0), *w = input(call, 1), *bias = optional_input(call, 2);
    Ints image = spatial_dims(call, x, "X");
    require_rank(call, w, x->rank, "W");
    Convolution conv = {read_transposed_window(call, image, kernel_of_weights(call, w)), x->dims[0],
                        attr_int(call, "group"), .filters = w->dims[1], .bias = bias};
    require(call, w->dims[0] == x->dims[1], "X has %" PRId64 " channels, but W takes %" PRId64,
            x->dims[1], w->dims[0]);
    require(call, conv.groups > 0 && x->dims[1] % conv.groups == 0,
            "group must divide the number of channels");
    int64_t filters = checked_mul(call, conv.groups, conv.filters);
    if (bias)
        require_shape(call, bias, SHAPE(filters), "B");
    Type type = product_type(x->type);
    conv.y = new_tensor(call, type, input_shape(call, &conv.window, x->dims[0], filters));
    if (conv.y->count > 0) {
        conv.x = converted(call, x, type);
        conv.w = converted(call, w, type);
        conv.channels = x->dims[1] / conv.groups;
        conv.taps = count_taps(call, &conv.window);
        if (!TAKEN(transposed_convolution, call, &conv))
            convolve_transposed(call, &conv);
    }
    set_output(call, 0, converted(call, conv.y, x->type));
}

KERNELS({"ConvTranspose", 1, 22, conv_transpose})
