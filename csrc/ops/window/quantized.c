/* ConvInteger and QLinearConv. */
#include "ops/quantization/sums.h"
#include "ops/window/convolution.h"

/* A parameter of the weights, as a scalar or with shape (filters, 1...) of the given rank. */
static const Tensor *per_filter(Call *call, const Tensor *tensor, int64_t filters, int rank,
                                const char *name) {
    if (!tensor || tensor->count == 1)
        return per_tensor(call, tensor, name);
    require_shape(call, tensor, SHAPE(filters), name);
    return reshaped(call, tensor, (Shape){rank, {filters, 1, 1}});
}

static const Tensor *convolve_centred(Call *call, const Tensor *x, const Tensor *w, void *context) {
    Convolution conv = *(const Convolution *)context;
    conv.channels = w->dims[1];
    set_operands(call, &conv, x, w, NULL, x->type);
    convolve(call, &conv);
    return conv.y;
}

static const Tensor *convolve_codes(Call *call, const Tensor *x, const Tensor *x_zero,
                                    const Tensor *w, const Tensor *w_zero, const Tensor *bias) {
    Convolution conv = read_convolution(call, x, w, bias);
    Shape groups =
        SHAPE(checked_mul(call, conv.batch, conv.groups), conv.channels, conv.window.inputs);
    Factor image = {reshaped(call, x, groups), per_tensor(call, x_zero, "x_zero_point"), 1};
    Factor filters = {reshaped(call, w, SHAPE(w->dims[0], conv.channels, conv.taps)),
                      per_filter(call, w_zero, w->dims[0], 3, "w_zero_point"), 1};
    return sum_products(call, image, filters, conv.taps, convolve_centred, &conv);
}

static void conv_integer(Call *call) {
    set_output(call, 0,
               convolve_codes(call, input(call, 0), optional_input(call, 2), input(call, 1),
                              optional_input(call, 3), NULL));
}

static void q_linear_conv(Call *call) {
    const Tensor *bias = optional_input(call, 8);
    const Tensor *sums =
        convolve_codes(call, input(call, 0), input(call, 2), input(call, 3), input(call, 5), bias);
    int64_t filters = sums->dims[1];
    Rescaling rescaling = {per_filter(call, input(call, 4), filters, 2, "w_scale"),
                           per_tensor(call, input(call, 1), "x_scale"),
                           per_filter(call, bias, filters, 2, "B"), input(call, 6), input(call, 7)};
    Shape rows = SHAPE(sums->dims[0], filters, dims_product(sums, 2, sums->rank));
    const Tensor *y = requantize(call, reshaped(call, sums, rows), rescaling);
    set_output(call, 0, reshaped(call, y, sums->shape));
}

KERNELS({"ConvInteger", 10, 10, conv_integer}, {"QLinearConv", 10, 10, q_linear_conv})
