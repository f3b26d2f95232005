/* LayerNormalization and RMSNormalization. The statistics are taken in double, which is at least
 * the precision that stash_type asks for. */
#include "fast/normalization.h"
#include "ops/math/elementwise.h"
#include "ops/normalization/standardize.h"

typedef struct {
    const Tensor *x, *scale, *bias;
    int axis;
    double epsilon;
    bool centred; /* the mean is subtracted */
} Layer;

typedef struct {
    const Tensor *y, *mean, *inverse_deviation;
} Normalized;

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

/* Whether a parameter has one element for each of a row's, the same for all rows. */
static bool spans_row(const Layer *layer, const Tensor *parameter) {
    int64_t length = dims_product(layer->x, layer->axis, layer->x->rank);
    int leading = (int)max_int(0, parameter->rank - (layer->x->rank - layer->axis));
    return parameter->type == layer->x->type && parameter->count == length &&
           dims_product(parameter, 0, leading) == 1;
}

typedef struct {
    const FastNormalization *fast;
    LayerRows rows;
} LayerJob;

static void layer_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const LayerJob *job = context;
    job->fast->layer(&job->rows, begin, end);
}

/* Gives no y if the fast kernel cannot serve. */
static Normalized normalize_fast(Call *call, const Layer *layer) {
    const Tensor *x = layer->x;
    const FastNormalization *fast = FAST(fast_normalization);
    if (!fast || x->type == TYPE_DOUBLE || x->count == 0 || !spans_row(layer, layer->scale) ||
        (layer->bias && !spans_row(layer, layer->bias)))
        return (Normalized){0};
    Shape shape = x->shape;
    for (int axis = layer->axis; axis < x->rank; axis++)
        shape.dims[axis] = 1;
    Normalized result = {new_tensor(call, x->type, x->shape), new_tensor(call, TYPE_DOUBLE, shape),
                         new_tensor(call, TYPE_DOUBLE, shape)};
    int64_t count = result.mean->count;
    LayerJob job = {fast,
                    {x->type, x->count / count, x->data, layer->scale->data,
                     layer->bias ? layer->bias->data : NULL, result.y->data, layer->centred,
                     layer->epsilon, result.mean->data, result.inverse_deviation->data}};
    parallel_for(call, count, job.rows.length / 2, layer_range, &job);
    for (int64_t row = 0; row < count; row++)
        if (!factor_suits_float(job.rows.factors[row]))
            return (Normalized){0};
    return result;
}

static Normalized normalize(Call *call, const Layer *layer) {
    const Tensor *x = layer->x;
    if (x->count == 0 && !wants_output(call, 1) && !wants_output(call, 2))
        return (Normalized){new_tensor(call, layer->scale->type, x->shape)};
    Normalized result = normalize_fast(call, layer);
    if (result.y)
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
