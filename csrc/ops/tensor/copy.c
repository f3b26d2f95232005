#include "ops/tensor/copy.h"
#include "fast/transpose.h"

/* A tile stays in the first-level cache, and an item is at most a page. */
enum { TILE_BYTES = 16 << 10, TILE_SIDE = 64, LONGEST_ITEM = 4096, SHORT_LINE = 8 };

typedef struct {
    int64_t length, to, from; /* the strides are in bytes */
} Axis;

/* A copy is a grid of tiles, and a tile is rows and columns of items of `size` bytes. */
typedef struct {
    Layout grid;
    Axis rows, columns;
    int64_t tile_rows, tile_columns, size;
    char *to;
    const char *from;
    TransposeLoop transpose;
} Copy;

SIZED repeat_sized(size_t size, char *to, const char *item, int64_t count) {
    char pattern[32] = {0};
    int64_t at = 0, each = (int64_t)(sizeof pattern / size);
    if (sizeof pattern % size == 0 && count >= each) {
        for (int64_t i = 0; i < each; i++)
            memcpy(pattern + i * size, item, size);
        for (; at + each <= count; at += each)
            memcpy(to + at * size, pattern, sizeof pattern);
    }
    for (; at < count; at++)
        memcpy(to + at * size, item, size);
}

void repeat_item(void *to, const void *item, int64_t size, int64_t count) {
    WITH_SIZE(repeat_sized, size, to, item, count);
}

SIZED copy_lines(size_t size, char *to, const char *from, Axis lines, Axis line) {
    for (int64_t i = 0; i < lines.length; i++, to += lines.to, from += lines.from) {
        if (line.to == (int64_t)size && line.from == (int64_t)size)
            memcpy(to, from, line.length * size);
        else if (line.to == (int64_t)size && line.from == 0)
            repeat_sized(size, to, from, line.length);
        else
#pragma GCC unroll 4
            for (int64_t j = 0; j < line.length; j++)
                memcpy(to + j * line.to, from + j * line.from, size);
    }
}

static void copy_tiles(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Copy *copy = context;
    int last = copy->grid.shape.rank - 1;
    for (Walk w = walk(&copy->grid, begin, end, 1); next_run(&w);) {
        Axis rows = copy->rows, columns = copy->columns;
        rows.length = min_int(copy->tile_rows, rows.length - w.index[last - 1] * copy->tile_rows);
        columns.length =
            min_int(copy->tile_columns, columns.length - w.index[last] * copy->tile_columns);
        char *to = copy->to + w.offset[0];
        const char *from = copy->from + w.offset[1];
        if (copy->transpose &&
            copy->transpose(from, columns.from, to, rows.to, columns.length, rows.length))
            continue;
        bool down = columns.length < SHORT_LINE && rows.length > columns.length && copy->size <= 16;
        WITH_SIZE(copy_lines, copy->size, to, from, down ? columns : rows, down ? rows : columns);
    }
}

/* An axis that the layout lacks has length 1. */
static Axis remove_axis(Layout *layout, int axis, int64_t size) {
    if (axis < 0)
        return (Axis){1};
    Axis removed = {layout->shape.dims[axis], layout->strides[0][axis] * size,
                    layout->strides[1][axis] * size};
    layout->shape.rank--;
    for (int i = axis; i < layout->shape.rank; i++) {
        layout->shape.dims[i] = layout->shape.dims[i + 1];
        layout->strides[0][i] = layout->strides[0][i + 1];
        layout->strides[1][i] = layout->strides[1][i + 1];
    }
    return removed;
}

static void add_tile_axis(Layout *grid, Axis axis, int64_t tile) {
    int at = grid->shape.rank++;
    grid->shape.dims[at] = (axis.length + tile - 1) / tile;
    grid->strides[0][at] = axis.to * tile;
    grid->strides[1][at] = axis.from * tile;
}

/* Columns run along the target's last axis. Rows run along the axis on which the source is
 * contiguous, if there is one, so that both sides use the whole of each cache line. */
static void plan_tiles(Copy *copy) {
    Layout *grid = &copy->grid;
    int64_t size = copy->size;
    copy->columns = remove_axis(grid, grid->shape.rank - 1, size);
    if (copy->columns.to == size && copy->columns.from == size &&
        copy->columns.length * size <= LONGEST_ITEM) {
        copy->size *= copy->columns.length;
        copy->columns = remove_axis(grid, grid->shape.rank - 1, size);
    }
    int across = -1;
    for (int axis = 0; axis < grid->shape.rank; axis++)
        if (grid->strides[1][axis] * size == copy->size && copy->columns.from > copy->size)
            across = axis;
    copy->rows = remove_axis(grid, across >= 0 ? across : grid->shape.rank - 1, size);
    int64_t items = max_int(TILE_BYTES / copy->size, 16);
    int64_t height = across >= 0 ? min_int(copy->rows.length, min_int(TILE_SIDE, items / 4)) : 1;
    copy->tile_columns = min_int(copy->columns.length, items / height);
    copy->tile_rows = min_int(copy->rows.length, items / max_int(copy->tile_columns, 1));
    for (int axis = 0; axis < grid->shape.rank; axis++) {
        grid->strides[0][axis] *= size;
        grid->strides[1][axis] *= size;
    }
    add_tile_axis(grid, copy->rows, copy->tile_rows);
    add_tile_axis(grid, copy->columns, copy->tile_columns);
    const FastTranspose *fast = FAST(fast_transpose);
    if (fast && across >= 0 && copy->columns.to == copy->size)
        copy->transpose = fast->for_size(copy->size);
}

Region region_of(const Tensor *tensor, Shape shape) {
    Region region = {tensor};
    contiguous_strides(shape, region.strides);
    return region;
}

void copy_region(Call *call, Shape shape, const Region *to, const Region *from) {
    if (shape_count(call, shape) == 0)
        return;
    Copy copy = {.grid = {shape},
                 .size = type_size(to->tensor->type),
                 .to = element(to->tensor, to->offset),
                 .from = element(from->tensor, from->offset)};
    add_strided(&copy.grid, to->strides);
    add_strided(&copy.grid, from->strides);
    coalesce(&copy.grid);
    plan_tiles(&copy);
    parallel_for(call, shape_count(call, copy.grid.shape),
                 moving_cost(copy.tile_rows * copy.tile_columns * copy.size), copy_tiles, &copy);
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

static void take_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Take *take = context;
    int64_t block = begin / take->positions.count, first = begin % take->positions.count;
    for (int64_t at = begin; at < end; block++, first = 0) {
        int64_t count = min_int(take->positions.count - first, end - at);
        WITH_SIZE(take_sized, take->size, take->to + at * take->size,
                  take->from + block * take->length * take->size, take->positions.at + first,
                  count);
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
