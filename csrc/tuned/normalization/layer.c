/* LayerNormalization and RMSNormalization, a whole row at a time. */
#include "ops/normalization/layer.h"
#include "tuned/vector/normalization.h"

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

static bool take_layer(Call *call, const Layer *layer, Normalized *taken) {
    const Tensor *x = layer->x;
    const FastNormalization *fast = FAST(fast_normalization);
    if (x->type == TYPE_DOUBLE || x->count == 0 || !spans_row(layer, layer->scale) ||
        (layer->bias && !spans_row(layer, layer->bias)))
        return false;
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
            return false;
    *taken = result;
    return true;
}

TAKES(layer_normalization, take_layer)
