#include "core/shape.h"
#include <stdio.h>
#include <string.h>

ShapeText shape_text(Shape shape) {
    ShapeText out = {"("};
    size_t used = 1;
    const size_t room = sizeof out.text - sizeof ", -9223372036854775808, ...)";
    int i = 0;
    for (; i < shape.rank && used < room; i++)
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%" PRId64,
                                 i ? ", " : "", shape.dims[i]);
    snprintf(out.text + used, sizeof out.text - used, "%s)", i < shape.rank ? ", ..." : "");
    return out;
}

bool same_shape(Shape a, Shape b) {
    return a.rank == b.rank && memcmp(a.dims, b.dims, (size_t)a.rank * sizeof *a.dims) == 0;
}

int64_t shape_count(Call *call, Shape shape) {
    int64_t count = checked_count(&shape);
    require(call, count >= 0, "shape %s is negative or too large", shape_text(shape).text);
    return count;
}

void push_dim(Call *call, Shape *shape, int64_t dim) {
    if (shape->rank == MAX_RANK)
        decline(call, "the rank would pass the limit of %d", MAX_RANK);
    shape->dims[shape->rank++] = dim;
}

Shape with_axis(Call *call, Shape shape, int axis, int64_t dim) {
    push_dim(call, &shape, dim);
    for (int i = shape.rank - 1; i > axis; i--)
        shape.dims[i] = shape.dims[i - 1];
    shape.dims[axis] = dim;
    return shape;
}

Shape without_axis(Shape shape, int axis) {
    shape.rank--;
    for (int i = axis; i < shape.rank; i++)
        shape.dims[i] = shape.dims[i + 1];
    return shape;
}

Shape shape_of_ints(Call *call, Ints dims) {
    Shape shape = SCALAR;
    for (int64_t i = 0; i < dims.count; i++)
        push_dim(call, &shape, dims.at[i]);
    return shape;
}

void require_rank(Call *call, const Tensor *tensor, int rank, const char *name) {
    require(call, tensor->rank == rank, "%s must have rank %d, but has shape %s", name, rank,
            shape_text(tensor->shape).text);
}

void require_shape(Call *call, const Tensor *tensor, Shape shape, const char *name) {
    require(call, same_shape(tensor->shape, shape), "%s must have shape %s, but has %s", name,
            shape_text(shape).text, shape_text(tensor->shape).text);
}

int64_t dims_product(const Tensor *tensor, int begin, int end) {
    int64_t product = 1;
    for (int i = begin; i < end; i++)
        product *= tensor->dims[i];
    return product;
}

void contiguous_strides(Shape shape, int64_t *strides) {
    int64_t stride = 1;
    for (int i = shape.rank - 1; i >= 0; i--) {
        strides[i] = stride;
        stride *= shape.dims[i];
    }
}

bool next_index(const Shape *shape, int64_t *index) {
    for (int i = shape->rank - 1; i >= 0; i--) {
        if (++index[i] < shape->dims[i])
            return true;
        index[i] = 0;
    }
    return false;
}

void index_at(const Shape *shape, int64_t position, int64_t *index) {
    for (int i = shape->rank - 1; i >= 0; position /= shape->dims[i--])
        index[i] = position % shape->dims[i];
}

int64_t checked_add(Call *call, int64_t a, int64_t b) {
    int64_t sum;
    require(call, !__builtin_add_overflow(a, b, &sum), "%" PRId64 " + %" PRId64 " overflows", a, b);
    return sum;
}

int64_t checked_mul(Call *call, int64_t a, int64_t b) {
    int64_t product;
    require(call, !__builtin_mul_overflow(a, b, &product), "%" PRId64 " * %" PRId64 " overflows", a,
            b);
    return product;
}

int normalize_axis(Call *call, int64_t axis, int rank) {
    require(call, axis >= -rank && axis < rank, "axis %" PRId64 " is out of range for rank %d",
            axis, rank);
    return (int)(axis < 0 ? axis + rank : axis);
}

int64_t normalize_index(Call *call, int64_t index, int64_t size) {
    require(call, index >= -size && index < size,
            "index %" PRId64 " is out of range for size %" PRId64, index, size);
    return index < 0 ? index + size : index;
}

const int64_t *sequence_lengths(Call *call, const Tensor *lengths, int64_t batch, int64_t longest,
                                const char *name) {
    if (!lengths)
        return NULL;
    require_shape(call, lengths, SHAPE(batch), name);
    const int64_t *at = as_ints(call, lengths);
    for (int64_t i = 0; i < batch; i++)
        require(call, at[i] >= 0 && at[i] <= longest,
                "%s has %" PRId64 ", which is outside [0, %" PRId64 "]", name, at[i], longest);
    return at;
}

uint64_t axis_set(Call *call, Ints axes, int rank) {
    if (rank > MAX_RANK)
        decline(call, "the rank would pass the limit of %d", MAX_RANK);
    uint64_t set = 0;
    for (int64_t i = 0; i < axes.count; i++) {
        uint64_t bit = (uint64_t)1 << normalize_axis(call, axes.at[i], rank);
        require(call, !(set & bit), "axis %" PRId64 " is repeated", axes.at[i]);
        set |= bit;
    }
    return set;
}

AxisSplit split_at_axis(const Tensor *tensor, int axis) {
    return (AxisSplit){dims_product(tensor, 0, axis), tensor->dims[axis],
                       dims_product(tensor, axis + 1, tensor->rank)};
}

Shape broadcast_shapes(Call *call, Shape a, Shape b) {
    Shape out = a.rank >= b.rank ? a : b;
    for (int i = 1; i <= a.rank && i <= b.rank; i++) {
        int64_t x = a.dims[a.rank - i], y = b.dims[b.rank - i];
        require(call, x == y || x == 1 || y == 1, "shapes %s and %s do not broadcast",
                shape_text(a).text, shape_text(b).text);
        out.dims[out.rank - i] = x == 1 ? y : x;
    }
    return out;
}

void require_broadcasts_to(Call *call, const Tensor *tensor, Shape shape, const char *name) {
    bool fits = tensor->rank <= shape.rank;
    for (int i = 1; fits && i <= tensor->rank; i++) {
        int64_t dim = tensor->dims[tensor->rank - i];
        fits = dim == 1 || dim == shape.dims[shape.rank - i];
    }
    require(call, fits, "%s has shape %s, which does not broadcast to %s", name,
            shape_text(tensor->shape).text, shape_text(shape).text);
}
