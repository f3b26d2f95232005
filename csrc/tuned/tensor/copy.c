/* Strided copies, in tiles that suit the cache. */
#include "ops/tensor/copy.h"
#include "tuned/vector/transpose.h"

/* A tile stays in the first-level cache, and an item is at most a page. */
enum { TILE_BYTES = 16 << 10, TILE_SIDE = 64, LONGEST_ITEM = 4096, SHORT_LINE = 8 };
/* A vector transpose fetches ahead along the rows, which pays in a larger tile. */
enum { TRANSPOSE_SCALE = 4 };

typedef struct {
    int64_t length, to, from; /* the strides are in bytes */
} Axis;

enum { LAYERS, ROWS, COLUMNS, TILE_RANK };

/* A copy is a grid of tiles, and a tile is layers, rows and columns of items of `size` bytes. */
typedef struct {
    Layout grid;
    Axis axes[TILE_RANK];
    int64_t tile[TILE_RANK], size;
    char *to;
    const char *from;
    TransposeLoop transpose;
} Copy;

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

static void copy_tile(const Copy *copy, char *to, const char *from, Axis *axes) {
    Axis layers = axes[LAYERS], rows = axes[ROWS], columns = axes[COLUMNS];
    int64_t done = 0;
    while (copy->transpose && done < layers.length &&
           copy->transpose(from + done * layers.from, columns.from, to + done * layers.to, rows.to,
                           columns.length, rows.length))
        done++;
    if (done == layers.length)
        return;
    /* The tile is in cache, so any axis will do for the inner loop, and a long one does best. */
    if (columns.length < SHORT_LINE && copy->size <= 16) {
        int longer = rows.length < SHORT_LINE && layers.length > rows.length ? LAYERS : ROWS;
        axes[COLUMNS] = axes[longer];
        axes[longer] = columns;
    }
    for (int64_t i = 0; i < axes[LAYERS].length; i++)
        WITH_SIZE(copy_lines, copy->size, to + i * axes[LAYERS].to, from + i * axes[LAYERS].from,
                  axes[ROWS], axes[COLUMNS]);
}

static void copy_tiles(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Copy *copy = context;
    for (Walk w = walk(&copy->grid, begin, end, 1); next_run(&w);) {
        const int64_t *index = w.index + copy->grid.shape.rank - TILE_RANK;
        Axis axes[TILE_RANK];
        for (int i = 0; i < TILE_RANK; i++) {
            axes[i] = copy->axes[i];
            axes[i].length = min_int(copy->tile[i], axes[i].length - index[i] * copy->tile[i]);
        }
        copy_tile(copy, copy->to + w.offset[0], copy->from + w.offset[1], axes);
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

/* Columns run along the target's last axis. Rows run along the axis on which the source is
 * contiguous, if there is one, so that both sides use the whole of each cache line. Returns
 * whether there is. */
static bool choose_axes(Copy *copy) {
    Layout *grid = &copy->grid;
    int64_t size = copy->size;
    Axis columns = remove_axis(grid, grid->shape.rank - 1, size);
    if (columns.to == size && columns.from == size && columns.length * size <= LONGEST_ITEM) {
        copy->size *= columns.length;
        columns = remove_axis(grid, grid->shape.rank - 1, size);
    }
    int across = -1;
    for (int axis = 0; axis < grid->shape.rank; axis++)
        if (grid->strides[1][axis] * size == copy->size && columns.from > copy->size)
            across = axis;
    copy->axes[COLUMNS] = columns;
    copy->axes[ROWS] = remove_axis(grid, across >= 0 ? across : grid->shape.rank - 1, size);
    copy->axes[LAYERS] = remove_axis(grid, grid->shape.rank - 1, size);
    for (int axis = 0; axis < grid->shape.rank; axis++) {
        grid->strides[0][axis] *= size;
        grid->strides[1][axis] *= size;
    }
    return across >= 0;
}

static void plan_tiles(Copy *copy) {
    bool crosses = choose_axes(copy);
    const FastTranspose *fast = FAST(fast_transpose);
    if (crosses && copy->axes[COLUMNS].to == copy->size)
        copy->transpose = fast->for_size(copy->size);
    int64_t scale = copy->transpose ? TRANSPOSE_SCALE : 1;
    int64_t room = max_int(scale * TILE_BYTES / max_int(copy->size, 1), 16);
    int64_t height =
        crosses ? min_int(copy->axes[ROWS].length, min_int(scale * TILE_SIDE, room / 4)) : 1;
    Layout *grid = &copy->grid;
    grid->shape.rank += TILE_RANK;
    for (int i = COLUMNS, at = grid->shape.rank - 1; i >= LAYERS; i--, at--) {
        Axis axis = copy->axes[i];
        int64_t side = max_int(min_int(axis.length, i == COLUMNS ? room / height : room), 1);
        room /= side;
        copy->tile[i] = side;
        grid->shape.dims[at] = (axis.length + side - 1) / side;
        grid->strides[0][at] = axis.to * side;
        grid->strides[1][at] = axis.from * side;
    }
}

static bool take_region_copy(Call *call, Shape shape, const Region *to, const Region *from) {
    Copy copy = {.grid = {shape},
                 .size = type_size(to->tensor->type),
                 .to = element(to->tensor, to->offset),
                 .from = element(from->tensor, from->offset)};
    add_strided(&copy.grid, to->strides);
    add_strided(&copy.grid, from->strides);
    coalesce(&copy.grid);
    plan_tiles(&copy);
    int64_t bytes = copy.tile[LAYERS] * copy.tile[ROWS] * copy.tile[COLUMNS] * copy.size;
    parallel_for(call, shape_count(call, copy.grid.shape), moving_cost(bytes), copy_tiles, &copy);
    return true;
}

TAKES(region_copy, take_region_copy)
