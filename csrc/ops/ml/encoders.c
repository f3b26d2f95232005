/* The operators that map categories to numbers, and back. */
#include "ops/ml/lookup.h"
#include <math.h>

static void encode(Call *call, const Tensor *keys, const Tensor *values, const Tensor *absent,
                   const Tensor *x) {
    require(call, keys->count == values->count,
            "there are %" PRId64 " keys, but %" PRId64 " values", keys->count, values->count);
    set_output(call, 0, values_at(call, values, look_up(call, keys, x), absent, x->shape));
}

static void category_mapper(Call *call) {
    const Tensor *x = input(call, 0), *ints = attr(call, "cats_int64s"),
                 *strings = attr(call, "cats_strings");
    require(call, ints && strings, "cats_int64s and cats_strings must both be set");
    if (x->type == TYPE_STRING)
        encode(call, strings, ints, attr(call, "default_int64"), x);
    else
        encode(call, ints, strings, attr(call, "default_string"), x);
}

static void label_encoder_1(Call *call) {
    const Tensor *x = input(call, 0), *classes = attr(call, "classes_strings");
    require(call, classes, "attribute classes_strings is missing");
    int64_t absent = attr_int(call, "default_int64");
    if (x->type == TYPE_STRING) {
        const int64_t *positions = look_up(call, classes, x);
        int64_t *y = output_ints(call, 0, TYPE_INT64, x->shape);
        for (int64_t i = 0; i < x->count; i++)
            y[i] = positions[i] < 0 ? absent : positions[i];
        return;
    }
    const int64_t *indices = as_ints(call, x);
    int64_t *positions = SCRATCH(call, int64_t, x->count);
    for (int64_t i = 0; i < x->count; i++)
        positions[i] = indices[i] >= 0 && indices[i] < classes->count ? indices[i] : -1;
    set_output(call, 0,
               values_at(call, classes, positions, attr(call, "default_string"), x->shape));
}

static const Tensor *default_value(Call *call, Type type) {
    const Tensor *given = attr(call, "default_tensor");
    if (given) {
        require(call, given->type == type && given->count == 1, "default_tensor must hold one %s",
                type_name(type));
        return given;
    }
    if (type == TYPE_STRING)
        return attr(call, "default_string");
    return converted(call, attr(call, is_real(type) ? "default_float" : "default_int64"), type);
}

static void label_encoder(Call *call) {
    const Tensor *keys =
        ONE_OF_ATTRS(call, "keys_int64s", "keys_strings", "keys_floats", "keys_tensor");
    const Tensor *values =
        ONE_OF_ATTRS(call, "values_int64s", "values_strings", "values_floats", "values_tensor");
    const Tensor *x = input(call, 0);
    require(call, x->type == keys->type, "the keys are %s, but the input is %s",
            type_name(keys->type), type_name(x->type));
    if (call->version == 2 && x->type == TYPE_FLOAT) { /* which compares bits */
        keys = new_view(call, keys, TYPE_INT32, keys->shape, 0);
        x = new_view(call, x, TYPE_INT32, x->shape, 0);
    }
    encode(call, keys, values, default_value(call, values->type), x);
}

static void one_hot_encoder(Call *call) {
    const Tensor *x = input(call, 0),
                 *categories = ONE_OF_ATTRS(call, "cats_int64s", "cats_strings");
    const int64_t *positions =
        look_up(call, categories, x->type == TYPE_STRING ? x : converted(call, x, TYPE_INT64));
    bool zeros = attr_int(call, "zeros") != 0;
    Shape shape = x->shape;
    push_dim(call, &shape, categories->count);
    Tensor *y = new_zeros(call, TYPE_FLOAT, shape);
    for (int64_t i = 0; i < x->count; i++) {
        bool known = positions[i] >= 0 && !(is_real(x->type) && isnan(get_double(x, i)));
        require(call, known || zeros, "element %" PRId64 " is in no category, and zeros is 0", i);
        if (known)
            ((float *)y->data)[i * categories->count + positions[i]] = 1;
    }
    set_output(call, 0, y);
}

KERNELS({"CategoryMapper", 1, 1, category_mapper, .domain = ML},
        {"LabelEncoder", 1, 1, label_encoder_1, .domain = ML},
        {"LabelEncoder", 2, 4, label_encoder, .domain = ML},
        {"OneHotEncoder", 1, 1, one_hot_encoder, .domain = ML})
