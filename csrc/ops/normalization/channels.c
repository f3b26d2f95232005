/* Normalizations with a scale and a bias for each channel: Batch, Instance and Group. */
#include "ops/normalization/standardize.h"

/* Input `index`, checked against the shape it must have, under the shape that lines it up. */
static const Tensor *parameter(Call *call, int index, const char *name, Shape given, Shape view) {
    require_shape(call, input(call, index), given, name);
    return reshaped(call, input(call, index), view);
}

static bool is_training(Call *call) {
    bool more_outputs = false;
    for (int i = 1; i < call->output_count; i++)
        more_outputs |= wants_output(call, i);
    if (call->version == 7 || call->version == 9)
        return more_outputs;
    bool training =
        call->version < 7 ? !attr_int(call, "is_test") : attr_int(call, "training_mode");
    require(call, training || !more_outputs, "outputs other than Y exist only in training mode");
    return training;
}

/* Output `index` is the running statistic, and before version 14 the batch's own comes 2 later. */
static void update_statistic(Call *call, int index, const Tensor *batch) {
    const Tensor *before = input(call, index + 2);
    const double *old = as_doubles(call, before), *current = batch->data;
    double momentum = attr_float(call, "momentum");
    double *running = output_doubles(call, index, before->type, before->shape);
    for (int64_t i = 0; i < before->count; i++)
        running[i] = old[i] * momentum + current[i] * (1 - momentum);
    set_output(call, index + 2,
               reshaped(call, converted(call, batch, before->type), before->shape));
}

static void batch_normalization(Call *call) {
    const Tensor *given = input(call, 0);
    require(call, given->rank >= 1, "X must have a batch axis, but is a scalar");
    /* With spatial=0, every position of every channel has statistics of its own. */
    int end = attr_int_or(call, "spatial", 1) && given->rank > 1 ? 2 : given->rank;
    Shape each = end == 1 ? SHAPE(1) : shape_of_ints(call, (Ints){end - 1, given->dims + 1});
    Shape view = SHAPE(1, dims_product(given, 1, end), 1);
    const Tensor *x = reshaped(
        call, given, SHAPE(given->dims[0], view.dims[1], dims_product(given, end, given->rank)));
    Standard standard = {.scale = parameter(call, 1, "scale", each, view),
                         .bias = parameter(call, 2, "B", each, view)};
    Moments stats = {parameter(call, 3, "the mean", each, view),
                     parameter(call, 4, "the variance", each, view)};
    if (is_training(call)) {
        stats = moments(call, x, axis_range(0, 1) | axis_range(2, 3));
        update_statistic(call, 1, stats.mean);
        update_statistic(call, 2, stats.variance);
    }
    standard.centre = stats.mean;
    standard.factor = inverse_deviation(call, stats.variance, attr_float(call, "epsilon"));
    set_output(call, 0, reshaped(call, standardize(call, x, standard, x->type), given->shape));
}

static int64_t channel_count(Call *call) {
    const Tensor *x = input(call, 0);
    require(call, x->rank >= 2, "the input must have batch and channel axes, but has shape %s",
            shape_text(x->shape).text);
    return x->dims[1];
}

/* Each group has `size` channels, and `parameters` scales and biases: as many, or one. */
static void normalize_groups(Call *call, int64_t groups, int64_t size, int64_t parameters) {
    const Tensor *given = input(call, 0);
    Shape each = SHAPE(groups * parameters), view = SHAPE(groups, parameters, 1);
    Standard standard = {.scale = parameter(call, 1, "scale", each, view),
                         .bias = parameter(call, 2, "the bias", each, view)};
    if (given->count == 0) {
        set_output(call, 0, given);
        return;
    }
    const Tensor *x = reshaped(
        call, given, SHAPE(given->dims[0], groups, size, dims_product(given, 2, given->rank)));
    Moments stats = moments(call, x, axis_range(2, 4));
    standard.centre = stats.mean;
    standard.factor = inverse_deviation(call, stats.variance, attr_float(call, "epsilon"));
    set_output(call, 0, reshaped(call, standardize(call, x, standard, x->type), given->shape));
}

static void instance_normalization(Call *call) {
    normalize_groups(call, channel_count(call), 1, 1);
}

static void group_normalization(Call *call) {
    int64_t channels = channel_count(call), groups = attr_int(call, "num_groups");
    require(call, groups > 0 && channels % groups == 0,
            "num_groups is %" PRId64 ", which does not divide the %" PRId64 " channels", groups,
            channels);
    int64_t size = channels / groups;
    normalize_groups(call, groups, size, call->version < 21 ? 1 : size);
}

KERNELS({"BatchNormalization", 1, 15, batch_normalization},
        {"InstanceNormalization", 1, 22, instance_normalization},
        {"GroupNormalization", 18, 21, group_normalization})
