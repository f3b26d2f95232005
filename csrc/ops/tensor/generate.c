/* Operators that make a tensor from a few numbers. */
#include "ops/tensor/copy.h"
#include <math.h>

static void constant(Call *call) {
    static const char *const names[] = {"value",        "sparse_value", "value_float",
                                        "value_floats", "value_int",    "value_ints",
                                        "value_string", "value_strings"};
    int given = 0;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const Tensor *value = attr(call, names[i]);
        if (value) {
            set_output(call, 0, value);
            given++;
        }
    }
    require(call, given == 1, "it needs exactly one value attribute, but has %d", given);
}

static void constant_of_shape(Call *call) {
    const Tensor *value = attr(call, "value");
    if (!value)
        value = new_zeros(call, TYPE_FLOAT, SCALAR);
    require(call, value->count == 1, "value must have one element, but has shape %s",
            shape_text(value->shape).text);
    set_output(call, 0, filled(call, shape_of_ints(call, ints_from(call, "input", 0)), value));
}

static void eye_like(Call *call) {
    const Tensor *x = input(call, 0);
    require_rank(call, x, 2, "input");
    Type type = attr_type(call, "dtype", x->type);
    require(call, TYPES[type].class != CLASS_OTHER, "dtype cannot be %s", type_name(type));
    int64_t rows = x->dims[0], columns = x->dims[1];
    int64_t k = min_int(max_int(attr_int(call, "k"), -rows), columns);
    Tensor *y = filled(call, x->shape, new_zeros(call, type, SCALAR));
    for (int64_t i = max_int(0, -k); i < rows && i + k < columns; i++)
        set_int(y, i * columns + i + k, 1);
    set_output(call, 0, y);
}

static void one_hot(Call *call) {
    const Tensor *indices = input(call, 0), *values = input(call, 2);
    int64_t depth = scalar_int(call, input(call, 1), "depth");
    require(call, depth >= 0, "depth must not be negative, but is %" PRId64, depth);
    require_shape(call, values, SHAPE(2), "values");
    int axis = normalize_axis(call, attr_int(call, "axis"), indices->rank + 1);
    Tensor *y = filled(call, with_axis(call, indices->shape, axis, depth), values);
    /* A uint64 that loads as negative is past any depth. */
    bool from_back = call->version >= 11 && !is_unsigned(indices->type);
    const int64_t *at = as_ints(call, indices);
    int64_t inner = dims_product(indices, axis, indices->rank);
    for (int64_t first = 0; first < indices->count; first += inner)
        for (int64_t i = 0; i < inner; i++) {
            int64_t hot = at[first + i] + (at[first + i] < 0 && from_back ? depth : 0);
            if (hot >= 0 && hot < depth)
                memcpy(element(y, first * depth + hot * inner + i), element(values, 1),
                       type_size(y->type));
        }
    set_output(call, 0, y);
}

/* Unsigned arithmetic holds the distance between any two int64. */
static int64_t integer_range_length(Call *call) {
    int64_t start = scalar_int(call, input(call, 0), "start");
    int64_t limit = scalar_int(call, input(call, 1), "limit");
    int64_t delta = scalar_int(call, input(call, 2), "delta");
    if (delta > 0 ? start >= limit : start <= limit)
        return 0;
    uint64_t span = (uint64_t)max_int(start, limit) - (uint64_t)min_int(start, limit);
    uint64_t length = (span - 1) / (delta > 0 ? (uint64_t)delta : -(uint64_t)delta) + 1;
    require(call, length <= INT64_MAX, "the range has %" PRIu64 " elements", length);
    return (int64_t)length;
}

/* The quotient is rounded as the operator's own arithmetic would: in float32, 0.3 / 0.1 is 3. */
static int64_t real_range_length(Call *call) {
    double start = scalar_double(call, input(call, 0), "start");
    double limit = scalar_double(call, input(call, 1), "limit");
    double delta = scalar_double(call, input(call, 2), "delta");
    Type type = input(call, 0)->type;
    if (type_size(type) == 2)
        type = attr_type(call, "stash_type", TYPE_FLOAT);
    require(call, is_real(type), "stash_type cannot be %s", type_name(type));
    double length = ceil(round_to(type, (limit - start) / delta));
    require(call, length < 0x1p62, "the range has %g elements", length);
    return length > 0 ? (int64_t)length : 0;
}

typedef struct {
    const Tensor *start, *delta;
    Tensor *y;
} Range;

static void range_part(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Range *range = context;
    Type type = range->y->type;
    for (int64_t at = begin; at < end; at += BLOCK) {
        int64_t count = min_int(BLOCK, end - at);
        if (is_real(type)) {
            double block[BLOCK];
            double start = get_double(range->start, 0), delta = get_double(range->delta, 0);
            for (int i = 0; i < BLOCK; i++)
                block[i] = start + ((double)at + i) * delta;
            store_doubles(type, block, count, element(range->y, at));
        } else {
            int64_t block[BLOCK], *to = type == TYPE_INT64 ? element(range->y, at) : block;
            uint64_t start = get_int(range->start, 0), delta = get_int(range->delta, 0);
#pragma GCC unroll 4
            for (int64_t i = 0; i < count; i++)
                to[i] = (int64_t)(start + (uint64_t)(at + i) * delta);
            if (to == block)
                store_ints(type, block, count, element(range->y, at));
        }
    }
}

static void range(Call *call) {
    const Tensor *start = input(call, 0), *delta = input(call, 2);
    require(call, scalar_double(call, delta, "delta") != 0, "delta must not be zero");
    int64_t length = is_real(start->type) ? real_range_length(call) : integer_range_length(call);
    Tensor *y = output(call, 0, start->type, SHAPE(length));
    parallel_for(call, length, 2, range_part, &(Range){start, delta, y});
}

KERNELS({"Constant", 1, 25, constant}, {"ConstantOfShape", 9, 25, constant_of_shape},
        {"EyeLike", 9, 22, eye_like}, {"OneHot", 9, 28, one_hot}, {"Range", 11, 27, range})
