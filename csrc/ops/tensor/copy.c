#include "ops/tensor/copy.h"

void repeat_item(void *to, const void *item, int64_t size, int64_t count) {
    WITH_SIZE(repeat_sized, size, to, item, count);
}

Region region_of(const Tensor *tensor, Shape shape) {
    Region region = {tensor};
    contiguous_strides(shape, region.strides);
    return region;
}

void copy_region(Call *call, Shape shape, const Region *to, const Region *from) {
    if (shape_count(call, shape) == 0 || TAKEN(region_copy, call, shape, to, from))
        return;
    Layout layout = {shape};
    add_strided(&layout, to->strides);
    add_strided(&layout, from->strides);
    for (Walk w = walk(&layout, 0, shape_count(call, shape), 1); next_run(&w);)
        memcpy(element(to->tensor, to->offset + w.offset[0]),
               element(from->tensor, from->offset + w.offset[1]),
               (size_t)type_size(to->tensor->type));
}

Tensor *region_copied(Call *call, Shape shape, const Region *from) {
    Tensor *y = new_tensor(call, from->tensor->type, shape);
    Region to = region_of(y, shape);
    copy_region(call, shape, &to, from);
    return y;
}

Tensor *copied(Call *call, const Tensor *x) {
    Region all = region_of(x, x->shape);
    return region_copied(call, x->shape, &all);
}

Tensor *filled(Call *call, Shape shape, const Tensor *values) {
    return region_copied(call, shape, &(Region){values});
}

typedef struct {
    const char *from;
    char *to;
    int64_t size, length;
    Ints positions;
} Take;

SIZED take_sized(size_t size, char *to, const char *from, const int64_t *positions, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * size, from + positions[i] * size, size);
}

void take_items(void *to, const void *from, int64_t size, Ints positions) {
    WITH_SIZE(take_sized, size, to, from, positions.at, positions.count);
}

static void take_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Take *take = context;
    int64_t block = begin / take->positions.count, first = begin % take->positions.count;
    for (int64_t at = begin; at < end; block++, first = 0) {
        int64_t count = min_int(take->positions.count - first, end - at);
        take_items(take->to + at * take->size, take->from + block * take->length * take->size,
                   take->size, (Ints){count, take->positions.at + first});
        at += count;
    }
}

Tensor *taken(Call *call, const Tensor *x, AxisSplit split, Ints positions, Shape shape) {
    Tensor *y = new_tensor(call, x->type, shape);
    Take take = {x->data, y->data, split.inner * type_size(x->type), split.length, positions};
    if (y->count)
        parallel_for(call, split.outer * positions.count, moving_cost(take.size), take_range,
                     &take);
    return y;
}
