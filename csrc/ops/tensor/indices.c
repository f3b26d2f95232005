#include "ops/tensor/indices.h"

typedef struct {
    Layout layout; /* of the data, with no stride on the indexed axis */
    const int64_t *indices;
    int64_t size, stride;
    int64_t *positions;
    atomic_bool out_of_range;
} Resolution;

static void resolve_elements(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    Resolution *r = context;
    const uint64_t size = r->size, stride = r->stride;
    bool out_of_range = false;
    for (Walk w = walk(&r->layout, begin, end, INT64_MAX); next_run(&w);) {
        const int64_t *indices = r->indices + w.position;
        int64_t *positions = r->positions + w.position;
        uint64_t own = w.offset[0], step = w.step[0];
        for (int64_t i = 0, count = w.length; i < count; i++, own += step) {
            uint64_t index = (uint64_t)indices[i] + (indices[i] < 0 ? size : 0);
            out_of_range |= index >= size;
            positions[i] = (int64_t)(own + index * stride);
        }
    }
    if (out_of_range)
        r->out_of_range = true;
}

Addresses address_elements(Call *call, const Tensor *data, const Tensor *indices, int64_t axis) {
    int indexed = normalize_axis(call, axis, data->rank);
    require_rank(call, indices, data->rank, "indices");
    for (int i = 0; i < data->rank; i++)
        require(call, i == indexed || indices->dims[i] <= data->dims[i],
                "indices are longer than data on axis %d", i);
    int64_t strides[MAX_RANK];
    contiguous_strides(data->shape, strides);
    Resolution r = {
        {indices->shape}, as_ints(call, indices), data->dims[indexed], strides[indexed]};
    r.positions = new_tensor(call, TYPE_INT64, indices->shape)->data;
    strides[indexed] = 0;
    add_strided(&r.layout, strides);
    coalesce(&r.layout);
    parallel_for(call, indices->count, 2, resolve_elements, &r);
    for (int64_t i = 0; r.out_of_range && i < indices->count; i++)
        normalize_index(call, r.indices[i], r.size);
    return (Addresses){{indices->count, r.positions}, 1, indices->shape};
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
