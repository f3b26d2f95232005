/* From the attributes and the optional inputs of a fused product or convolution to its output. */
#include "tuned/fused/fused.h"
#include "tuned/math/map.h"
#include <math.h>

const void *attr_data(const Call *call, const char *name) {
    const Tensor *tensor = attr(call, name);
    return tensor ? tensor->data : NULL;
}

Ending read_bounds(Call *call) {
    return (Ending){.low = (float)attr_float(call, "low"),
                    .high = (float)attr_float(call, "high"),
                    .zero_point = (int32_t)attr_int_or(call, "y_zero_point", 0)};
}

const Tensor *fused_input(Call *call) {
    const Tensor *x = input(call, X), *zero_point = optional_input(call, X_ZERO_POINT);
    if (!has_attr(call, "column_sums")) {
        require(call, x->type == attr_type(call, "y_type", 0), "x has another type");
        return converted(call, x, TYPE_FLOAT);
    }
    require(call, x->type == TYPE_UINT8 || x->type == TYPE_INT8, "x must hold bytes");
    require(call, !zero_point || zero_point->type == x->type, "the zero point has another type");
    return x;
}

static void centre_codes(Call *call, Result *result, bool as_unsigned) {
    const Tensor *sums = attr(call, "column_sums"), *given = optional_input(call, X_ZERO_POINT);
    result->zero_point = given ? (int32_t)scalar_int(call, given, "the zero point") : 0;
    result->zero_point += as_unsigned && input(call, X)->type == TYPE_INT8 ? 128 : 0;
    uint32_t *starts = new_tensor(call, TYPE_INT32, sums->shape)->data;
    for (int64_t j = 0; j < sums->count; j++)
        starts[j] = (uint32_t)-result->zero_point * ((const uint32_t *)sums->data)[j];
    result->starts = (const int32_t *)starts;
}

static const float *column_scales(Call *call) {
    const Tensor *scale = attr(call, "scale"), *given = optional_input(call, X_SCALE);
    if (!given)
        return scale->data;
    float factor = (float)scalar_double(call, given, "the scale");
    float *products = new_tensor(call, TYPE_FLOAT, scale->shape)->data;
    for (int64_t j = 0; j < scale->count; j++)
        products[j] = factor * ((const float *)scale->data)[j];
    return products;
}

Result begin_result(Call *call, Shape shape, bool as_unsigned) {
    while (shape.rank < attr_int(call, "least_rank")) /* that of a constant which was broadcast */
        shape = with_axis(call, shape, 0, 1);
    Type type = attr_type(call, "y_type", 0);
    Result result = {.y = new_tensor(call, is_real(type) ? TYPE_FLOAT : type, shape),
                     .type = type,
                     .ends = type != TYPE_INT32,
                     .ending = read_bounds(call)};
    result.ending.scale = column_scales(call);
    result.ending.shift = attr_data(call, "shift");
    result.ending.to_codes = type_size(type) == 1;
    if (has_attr(call, "column_sums"))
        centre_codes(call, &result, as_unsigned);
    const Tensor *residual = optional_input(call, RESIDUAL);
    require(call, !residual || residual->type == type, "the residual has another type");
    if (residual && same_shape(residual->shape, shape)) {
        result.ending.residual = converted(call, residual, TYPE_FLOAT)->data;
    } else if (residual) { /* it is added afterwards, and the bounds come after that */
        result.ending.low = -INFINITY;
        result.ending.high = INFINITY;
    }
    return result;
}

void end_result(Call *call, const Result *result) {
    const Tensor *y = result->y, *residual = optional_input(call, RESIDUAL);
    if (residual && !same_shape(residual->shape, y->shape)) {
        Ending bounds = read_bounds(call);
        y = map_binary(call, FAST_ADD, y, converted(call, residual, TYPE_FLOAT), 0);
        if (bounds.low > -INFINITY || bounds.high < INFINITY)
            y = map_unary(call, FAST_CLIP, y, bounds.low, bounds.high);
    }
    set_output(call, 0, converted(call, y, result->type));
}
