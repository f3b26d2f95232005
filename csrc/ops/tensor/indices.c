#include "ops/tensor/indices.h"
#include "ops/tensor/copy.h"

typedef struct {
    Layout layout; /* of the data, with no stride on the indexed axis */
    const int64_t *indices;
    int64_t size, stride;
    const Tensor *data;
    Tensor *result; /* the positions, or the elements at them */
    atomic_bool out_of_range;
} Resolution;

/* Writes the positions of a run of indices; false if one is out of range. */
static bool resolve_run(const Resolution *r, const Walk *w, int64_t *positions) {
    const uint64_t size = r->size, stride = r->stride, step = w->step[0];
    const int64_t *indices = r->indices + w->position;
    uint64_t own = w->offset[0];
    for (int64_t i = 0, count = w->length; i < count; i++, own += step) {
        uint64_t index = (uint64_t)indices[i] + (indices[i] < 0 ? size : 0);
        if (index >= size)
            return false;
        positions[i] = (int64_t)(own + index * stride);
    }
    return true;
}

static void list_positions(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    Resolution *r = context;
    for (Walk w = walk(&r->layout, begin, end, INT64_MAX); next_run(&w);)
        if (!resolve_run(r, &w, element(r->result, w.position)))
            r->out_of_range = true;
}

static void take_elements(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    Resolution *r = context;
    int64_t positions[BLOCK];
    for (Walk w = walk(&r->layout, begin, end, BLOCK); next_run(&w);) {
        if (resolve_run(r, &w, positions))
            take_items(element(r->result, w.position), r->data->data, type_size(r->data->type),
                       (Ints){w.length, positions});
        else
            r->out_of_range = true;
    }
}

static Tensor *resolve(Call *call, const Tensor *data, const Tensor *indices, int64_t axis,
                       Task task, Type type) {
    int indexed = normalize_axis(call, axis, data->rank);
    require_rank(call, indices, data->rank, "indices");
    for (int i = 0; i < data->rank; i++)
        require(call, i == indexed || indices->dims[i] <= data->dims[i],
                "indices are longer than data on axis %d", i);
    int64_t strides[MAX_RANK];
    contiguous_strides(data->shape, strides);
    Resolution r = {
        {indices->shape}, as_ints(call, indices), data->dims[indexed], strides[indexed], data};
    r.result = new_tensor(call, type, indices->shape);
    strides[indexed] = 0;
    add_strided(&r.layout, strides);
    coalesce(&r.layout);
    parallel_for(call, indices->count, 2, task, &r);
    for (int64_t i = 0; r.out_of_range && i < indices->count; i++)
        normalize_index(call, r.indices[i], r.size);
    return r.result;
}

Addresses address_elements(Call *call, const Tensor *data, const Tensor *indices, int64_t axis) {
    const Tensor *positions = resolve(call, data, indices, axis, list_positions, TYPE_INT64);
    return (Addresses){{positions->count, positions->data}, 1, indices->shape};
}

Tensor *elements_at(Call *call, const Tensor *data, const Tensor *indices, int64_t axis) {
    return resolve(call, data, indices, axis, take_elements, data->type);
}

Addresses address_slices(Call *call, const Tensor *data, const Tensor *indices,
                         int64_t batch_dims) {
    require(call, data->rank > 0 && indices->rank > 0, "data and indices must not be scalars");
    require(call, batch_dims >= 0 && batch_dims < min_int(data->rank, indices->rank),
            "batch_dims is %" PRId64 ", but must be from 0 to below both ranks", batch_dims);
    int b = (int)batch_dims, last = indices->rank - 1;
    for (int i = 0; i < b; i++)
        require(call, data->dims[i] == indices->dims[i], "data and indices differ on batch axis %d",
                i);
    require(call, indices->dims[last] <= data->rank - b,
            "tuples of %" PRId64 " indices are too long for %d axes", indices->dims[last],
            data->rank - b);
    int k = (int)indices->dims[last];
    Addresses addresses = {.width = dims_product(data, b + k, data->rank), .shape = indices->shape};
    addresses.shape.rank = last;
    for (int i = b + k; i < data->rank; i++)
        push_dim(call, &addresses.shape, data->dims[i]);
    /* Tuples without indices, of slices without elements, may be too many to list. */
    if (indices->count == 0 && shape_count(call, addresses.shape) == 0)
        return addresses;
    int64_t count = dims_product(indices, 0, last), each = dims_product(indices, b, last);
    int64_t *positions = new_tensor(call, TYPE_INT64, SHAPE(count))->data;
    const int64_t *index = as_ints(call, indices);
    for (int64_t at = 0, batch = 0; at < count; batch++)
        for (int64_t end = at + each; at < end; at++) {
            int64_t position = batch;
            for (int i = b; i < b + k; i++)
                position =
                    position * data->dims[i] + normalize_index(call, *index++, data->dims[i]);
            positions[at] = position;
        }
    addresses.positions = (Ints){count, positions};
    return addresses;
}
