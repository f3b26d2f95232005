/* Operators that write updates into a copy of their input. */
#include "ops/math/scalar.h"
#include "ops/tensor/copy.h"
#include "ops/tensor/indices.h"

typedef enum { NONE, ADD, MUL, MAX, MIN, MEAN } Reduction;

/* An element, widened so that its group is rounded once. Any sum of int64 fits in 128 bits, and a
 * long double keeps a sum of doubles from overflowing before the division. */
typedef union {
    double real;
    long double real_sum;
    __int128 integer;
    _Complex double pair;
} Total;

SIZED replace(size_t size, char *y, const char *updates, Ints positions) {
    for (int64_t i = 0; i < positions.count; i++)
        memcpy(y + positions.at[i] * size, updates + i * size, size);
}

static inline Total read_total(const Tensor *x, int64_t index, Reduction reduction) {
    if (is_real(x->type)) {
        double real = x->type == TYPE_FLOAT ? ((float *)x->data)[index] : get_double(x, index);
        return reduction == MEAN ? (Total){.real_sum = real} : (Total){.real = real};
    }
    if (x->type == TYPE_COMPLEX64)
        return (Total){.pair = ((_Complex float *)x->data)[index]};
    if (x->type == TYPE_COMPLEX128)
        return (Total){.pair = ((_Complex double *)x->data)[index]};
    if (x->type == TYPE_UINT64)
        return (Total){.integer = ((uint64_t *)x->data)[index]};
    return (Total){.integer = get_int(x, index)};
}

static inline void combine(Total *total, Total update, Type type, Reduction reduction) {
    if (is_real(type) && reduction == MEAN) {
        total->real_sum += update.real_sum;
    } else if (is_real(type)) {
        double a = total->real, b = update.real;
        total->real = reduction == ADD   ? a + b
                      : reduction == MUL ? a * b
                      : reduction == MAX ? maximum(a, b)
                                         : minimum(a, b);
    } else if (TYPES[type].class == CLASS_OTHER) {
        total->pair = reduction == ADD ? total->pair + update.pair : total->pair * update.pair;
    } else {
        __int128 a = total->integer, b = update.integer;
        total->integer = reduction == MUL   ? wrapping_mul((int64_t)a, (int64_t)b)
                         : reduction == MAX ? (a > b ? a : b)
                         : reduction == MIN ? (a < b ? a : b)
                                            : a + b;
    }
}

static void write_total(Tensor *y, int64_t index, Total total, Reduction reduction, int64_t terms) {
    if (is_real(y->type))
        set_double(y, index, reduction == MEAN ? (double)(total.real_sum / terms) : total.real);
    else if (y->type == TYPE_COMPLEX64)
        ((_Complex float *)y->data)[index] = (_Complex float)total.pair;
    else if (y->type == TYPE_COMPLEX128)
        ((_Complex double *)y->data)[index] = total.pair;
    else if (reduction == MEAN) /* rounded toward negative infinity */
        set_int(y, index, (int64_t)(total.integer / terms - (total.integer % terms < 0)));
    else
        set_int(y, index, (int64_t)total.integer);
}

/* The updates that address one slice are chained, in their order, and reduced together. */
static void reduce(Call *call, Tensor *y, const Tensor *updates, Addresses at,
                   Reduction reduction) {
    int64_t *first = SCRATCH(call, int64_t, y->count / at.width); /* both count from 1 */
    int64_t *next = SCRATCH(call, int64_t, at.positions.count);
    for (int64_t i = at.positions.count - 1; i >= 0; i--) {
        next[i] = first[at.positions.at[i]];
        first[at.positions.at[i]] = i + 1;
    }
    Total totals[BLOCK];
    for (int64_t slice = 0; slice < y->count / at.width; slice++)
        for (int64_t begin = 0; first[slice] && begin < at.width; begin += BLOCK) {
            int64_t count = min_int(BLOCK, at.width - begin), terms = 1;
            for (int64_t j = 0; j < count; j++)
                totals[j] = read_total(y, slice * at.width + begin + j, reduction);
            for (int64_t i = first[slice] - 1; i >= 0; i = next[i] - 1, terms++)
                for (int64_t j = 0; j < count; j++)
                    combine(&totals[j], read_total(updates, i * at.width + begin + j, reduction),
                            y->type, reduction);
            for (int64_t j = 0; j < count; j++)
                write_total(y, slice * at.width + begin + j, totals[j], reduction, terms);
        }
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
    Tensor *y = copied(call, data);
    if (updates->count && reduction == NONE)
        WITH_SIZE(replace, at.width * type_size(y->type), y->data, updates->data, at.positions);
    else if (updates->count)
        reduce(call, y, updates, at, reduction);
    set_output(call, 0, y);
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
