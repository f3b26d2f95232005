/* Operators that write updates into a copy of their input. */
#include "ops/math/scalar.h"
#include "ops/tensor/copy.h"
#include "ops/tensor/indices.h"

typedef enum { NONE, ADD, MUL, MAX, MIN, MEAN } Reduction;

SIZED replace(size_t size, char *y, const char *updates, Ints positions) {
    for (int64_t i = 0; i < positions.count; i++)
        memcpy(y + positions.at[i] * size, updates + i * size, size);
}

static const Tensor *replaced(Call *call, const Tensor *data, const Tensor *updates, Addresses at) {
    Tensor *y = copied(call, data);
    WITH_SIZE(replace, at.width * type_size(y->type), y->data, updates->data, at.positions);
    return y;
}

/* Testing for NaN first leaves comparisons that compile without a branch. */
static inline double combine_reals(Reduction reduction, double a, double b) {
    if (reduction == ADD || reduction == MUL)
        return reduction == ADD ? a + b : a * b;
    if (isunordered(a, b))
        return a + b;
    return reduction == MAX ? (a > b ? a : b) : (a < b ? a : b);
}

static int64_t combine_integers(Reduction reduction, int64_t a, int64_t b, bool is_uint64) {
    bool greater = is_uint64 ? (uint64_t)a > (uint64_t)b : a > b;
    return reduction == ADD                ? wrapping_add(a, b)
           : reduction == MUL              ? wrapping_mul(a, b)
           : greater == (reduction == MAX) ? a
                                           : b;
}

/* Inlined, so that a caller with constant arguments gets a loop without branches. */
static inline __attribute__((always_inline)) void
combine(Type type, Reduction reduction, void *totals, const void *updates, Addresses at) {
    for (int64_t i = 0, u = 0; i < at.positions.count; i++)
#pragma GCC unroll 2
        for (int64_t t = at.positions.at[i] * at.width, end = t + at.width; t < end; t++, u++)
            if (type == TYPE_FLOAT) {
                float *a = (float *)totals + t, b = ((const float *)updates)[u];
                *a = (float)combine_reals(reduction, *a, b);
            } else if (type == TYPE_DOUBLE) {
                double *a = (double *)totals + t, b = ((const double *)updates)[u];
                *a = combine_reals(reduction, *a, b);
            } else if (type == TYPE_COMPLEX64) {
                _Complex float *a = (_Complex float *)totals + t;
                _Complex float b = ((const _Complex float *)updates)[u];
                *a = reduction == ADD ? *a + b : *a * b;
            } else if (type == TYPE_COMPLEX128) {
                _Complex double *a = (_Complex double *)totals + t;
                _Complex double b = ((const _Complex double *)updates)[u];
                *a = reduction == ADD ? *a + b : *a * b;
            } else {
                int64_t *a = (int64_t *)totals + t, b = ((const int64_t *)updates)[u];
                *a = combine_integers(reduction, *a, b, type == TYPE_UINT64);
            }
}

/* 16-bit floats are combined in float32, so that a group is rounded once. */
static Type combining_type(Type type) {
    if (is_real(type))
        return type == TYPE_DOUBLE ? TYPE_DOUBLE : TYPE_FLOAT;
    return type_size(type) < 8 ? TYPE_INT64 : type;
}

static const Tensor *reduced(Call *call, const Tensor *data, const Tensor *updates, Addresses at,
                             Reduction reduction) {
    Type type = combining_type(data->type);
    const Tensor *totals = type == data->type ? copied(call, data) : converted(call, data, type);
    updates = converted(call, updates, type);
    if (type == TYPE_FLOAT && reduction == ADD)
        combine(TYPE_FLOAT, ADD, totals->data, updates->data, at);
    else if (type == TYPE_FLOAT && reduction == MUL)
        combine(TYPE_FLOAT, MUL, totals->data, updates->data, at);
    else if (type == TYPE_FLOAT && reduction == MAX)
        combine(TYPE_FLOAT, MAX, totals->data, updates->data, at);
    else if (type == TYPE_FLOAT)
        combine(TYPE_FLOAT, MIN, totals->data, updates->data, at);
    else
        combine(type, reduction, totals->data, updates->data, at);
    return converted(call, totals, data->type);
}

/* Any sum of int64 fits in 128 bits, and a long double keeps a sum of doubles from overflowing. */
typedef struct {
    long double real;
    __int128 integer;
    int64_t terms;
} Mean;

static void add_term(Mean *mean, const Tensor *x, int64_t index) {
    if (is_real(x->type))
        mean->real += get_double(x, index);
    else if (is_unsigned(x->type))
        mean->integer += (uint64_t)get_int(x, index);
    else
        mean->integer += get_int(x, index);
    mean->terms++;
}

/* The updates that address one slice are chained, so that no sum outlives its element. */
static const Tensor *averaged(Call *call, const Tensor *data, const Tensor *updates, Addresses at) {
    int64_t slices = data->count / at.width;
    int64_t *first = SCRATCH(call, int64_t, slices); /* both count from 1 */
    int64_t *next = SCRATCH(call, int64_t, at.positions.count);
    for (int64_t i = at.positions.count - 1; i >= 0; i--) {
        next[i] = first[at.positions.at[i]];
        first[at.positions.at[i]] = i + 1;
    }
    Tensor *y = copied(call, data);
    for (int64_t slice = 0; slice < slices; slice++)
        for (int64_t j = 0; first[slice] && j < at.width; j++) {
            Mean m = {0};
            int64_t index = slice * at.width + j;
            add_term(&m, data, index);
            for (int64_t i = first[slice] - 1; i >= 0; i = next[i] - 1)
                add_term(&m, updates, i * at.width + j);
            if (is_real(y->type))
                set_double(y, index, (double)(m.real / m.terms));
            else /* rounded toward negative infinity */
                set_int(y, index, (int64_t)(m.integer / m.terms - (m.integer % m.terms < 0)));
        }
    return y;
}

static Reduction reduction_for(Call *call, Type type) {
    const char *choices = call->version < 18   ? "none|add|mul"
                          : call->version < 29 ? "none|add|mul|max|min"
                                               : "none|add|mul|max|min|mean";
    Reduction reduction = (Reduction)attr_choice(call, "reduction", choices);
    Reduction last = type == TYPE_STRING                ? NONE
                     : TYPES[type].class == CLASS_OTHER ? MUL
                     : type == TYPE_BOOL                ? MIN
                                                        : MEAN;
    require(call, reduction <= last, "this reduction is not defined for %s", type_name(type));
    return reduction;
}

static void scatter(Call *call, Addresses at) {
    const Tensor *data = input(call, 0), *updates = input(call, 2);
    require_shape(call, updates, at.shape, "updates");
    Reduction reduction = reduction_for(call, data->type);
    set_output(call, 0,
               updates->count == 0 ? data
               : reduction == NONE ? replaced(call, data, updates, at)
               : reduction == MEAN ? averaged(call, data, updates, at)
                                   : reduced(call, data, updates, at, reduction));
}

static void scatter_elements(Call *call) {
    scatter(call, address_elements(call, input(call, 0), input(call, 1), attr_int(call, "axis")));
}

static void scatter_nd(Call *call) {
    scatter(call, address_slices(call, input(call, 0), input(call, 1), 0));
}

static void tensor_scatter(Call *call) {
    const Tensor *cache = input(call, 0), *update = input(call, 1);
    const Tensor *write_indices = optional_input(call, 2);
    int axis = normalize_axis(call, attr_int(call, "axis"), cache->rank);
    require(call, axis > 0, "axis must not be the batch axis");
    require_rank(call, update, cache->rank, "update");
    int64_t length = update->dims[axis], room = cache->dims[axis], batches = cache->dims[0];
    Shape shape = cache->shape;
    shape.dims[axis] = min_int(length, room);
    require_shape(call, update, shape, "update");
    if (write_indices)
        require_shape(call, write_indices, SHAPE(batches), "write_indices");
    bool circular = attr_choice(call, "mode", "linear|circular");
    Tensor *y = copied(call, cache);
    Region to = region_of(y, y->shape), from = region_of(update, update->shape);
    shape.dims[0] = 1;
    for (int64_t b = 0; update->count && b < batches; b++) {
        int64_t start = write_indices ? get_int(write_indices, b) : 0;
        require(call, circular || (start >= 0 && start <= room - length),
                "writing %" PRId64 " positions at %" PRId64 " leaves a cache of %" PRId64, length,
                start, room);
        start = (start % room + room) % room;
        for (int64_t done = 0; done < length; done += shape.dims[axis], start = 0) {
            shape.dims[axis] = min_int(length - done, room - start);
            to.offset = b * to.strides[0] + start * to.strides[axis];
            from.offset = b * from.strides[0] + done * from.strides[axis];
            copy_region(call, shape, &to, &from);
        }
    }
    set_output(call, 0, y);
}

KERNELS({"Scatter", 9, 11, scatter_elements}, {"ScatterElements", 11, 29, scatter_elements},
        {"ScatterND", 11, 29, scatter_nd}, {"TensorScatter", 24, 24, tensor_scatter})
