/* LayerNormalization and RMSNormalization. The statistics are taken in double, which is at least
 * the precision that stash_type asks for. */
#include "ops/normalization/layer.h"
#include "ops/math/elementwise.h"
#include "ops/normalization/standardize.h"

static Layer read_layer(Call *call, bool centred) {
    const Tensor *x = input(call, 0);
    Layer layer = {x,
                   input(call, 1),
                   optional_input(call, 2),
                   normalize_axis(call, attr_int(call, "axis"), x->rank),
                   attr_float(call, "epsilon"),
                   centred};
    require_broadcasts_to(call, layer.scale, x->shape, "the scale");
    if (layer.bias)
        require_broadcasts_to(call, layer.bias, x->shape, "B");
    return layer;
}

static Normalized normalize(Call *call, const Layer *layer) {
    const Tensor *x = layer->x;
    if (x->count == 0 && !wants_output(call, 1) && !wants_output(call, 2))
        return (Normalized){new_tensor(call, layer->scale->type, x->shape)};
    Normalized result;
    if (TAKEN(layer_normalization, call, layer, &result))
        return result;
    uint64_t axes = axis_range(layer->axis, x->rank);
    Moments stats = {0};
    if (layer->centred)
        stats = moments(call, x, axes);
    else
        stats.variance = reduce(call, x, axes, (Reduction){FOLD_SQUARE, .mean = true}, TYPE_DOUBLE);
    const Tensor *factor = inverse_deviation(call, stats.variance, layer->epsilon);
    const Tensor *y = standardize(call, x, (Standard){stats.mean, factor}, TYPE_DOUBLE);
    y = apply_binary(call, &MUL, y, layer->scale);
    if (layer->bias)
        y = apply_binary(call, &ADD, y, layer->bias);
    return (Normalized){converted(call, y, layer->scale->type), stats.mean, factor};
}

static Type stash_type(Call *call) {
    Type type = attr_type(call, "stash_type", TYPE_UNDEFINED);
    require(call, is_real(type), "stash_type is %s, but must be a float type", type_name(type));
    return type;
}

static void layer_normalization(Call *call) {
    Layer layer = read_layer(call, true);
    Type stash = stash_type(call);
    Normalized result = normalize(call, &layer);
    set_output(call, 0, result.y);
    if (wants_output(call, 1))
        set_output(call, 1, converted(call, result.mean, stash));
    if (wants_output(call, 2))
        set_output(call, 2, converted(call, result.inverse_deviation, stash));
}

static void rms_normalization(Call *call) {
    Layer layer = read_layer(call, false);
    stash_type(call);
    set_output(call, 0, normalize(call, &layer).y);
}

KERNELS({"LayerNormalization", 17, 17, layer_normalization},
        {"RMSNormalization", 23, 23, rms_normalization})
