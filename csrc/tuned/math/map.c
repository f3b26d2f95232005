#include "tuned/math/map.h"
#include "ops/tensor/copy.h"
#include "tuned/math/tables.h"

enum { SHORT_ROW = CHUNK };      /* a shorter row is not worth a call of its own */
enum { TILE = 2048 };            /* elements */
enum { CACHE_BYTES = 40 << 20 }; /* a usual last level, and what streaming needs to pay */

typedef struct {
    const FastElementwise *fast;
    UnaryLoop loop;
    const Tensor *x;
    Tensor *y;
    LoopSetting setting;
} UnaryJob;

static void unary_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const UnaryJob *job = context;
    job->fast->run_unary(job->loop, &job->setting, element(job->x, begin), element(job->y, begin),
                         end - begin);
    end_stream(&job->setting);
}

Tensor *map_unary(Call *call, FastUnary op, const Tensor *x, double first, double second) {
    const FastElementwise *fast = FAST(fast_elementwise);
    UnaryJob job = {fast, fast->unary(op, x->type), x};
    if (!job.loop)
        return NULL;
    job.y =
        new_tensor(call, op == FAST_IS_NAN || op == FAST_IS_INF ? TYPE_BOOL : x->type, x->shape);
    job.setting = (LoopSetting){
        x->type, job.y->type, {first, second}, byte_size(x) + byte_size(job.y) >= CACHE_BYTES};
    if (op >= fast->first_tabulated && worth_a_table(x))
        map_by_table(call, job.loop, job.setting, x, job.y);
    else
        parallel_for(call, x->count, 1, unary_range, &job);
    return job.y;
}

typedef struct {
    const FastElementwise *fast;
    BinaryLoop loop;
    const Tensor *a, *b;
    Tensor *y;
    Layout layout;
    LoopSetting setting;
    /* For an operand whose rows each serve many rows of y: each one repeated, to `tile` elements
     * and a row more. */
    const Tensor *tiled;
    int64_t tile;
} BinaryJob;

static void binary_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const BinaryJob *job = context;
    for (Walk w = walk(&job->layout, begin, end, INT64_MAX); next_run(&w);)
        job->fast->run_binary(job->loop, &job->setting, element(job->a, w.offset[0]), w.step[0],
                              element(job->b, w.offset[1]), w.step[1], element(job->y, w.position),
                              w.length);
    end_stream(&job->setting);
}

enum { SPILL = 32 };

/* Writes SPILL bytes at a time, and so a little past the run's end. */
SIZED fill_run(size_t size, char *to, const char *item, int64_t count) {
    char pattern[SPILL] = {0};
    for (size_t at = 0; at + size <= SPILL; at += size)
        memcpy(pattern + at, item, size);
    for (size_t at = 0; at < count * size; at += SPILL)
        memcpy(to + at, pattern, SPILL);
}

static const Tensor *operand(const BinaryJob *job, int k) { return k ? job->b : job->a; }

/* Is operand k one element for each row, repeated only as a whole? */
static bool is_column(const BinaryJob *job, int k) {
    const Layout *layout = &job->layout;
    int last = layout->shape.rank - 1;
    return layout->strides[k][last] == 0 && layout->strides[k][last - 1] == 1 &&
           operand(job, k)->count == layout->shape.dims[last - 1];
}

SIZED spread_column(size_t size, char *to, const Tensor *column, int64_t length, int64_t begin,
                    int64_t end) {
    int64_t row = begin / length % column->count, run = length - begin % length;
    for (int64_t at = 0; at < end - begin; at += run, run = length) {
        fill_run(size, to + at * size, (const char *)column->data + row * size,
                 min_int(run, end - begin - at));
        row = row + 1 < column->count ? row + 1 : 0;
    }
}

/* Elements begin..end-1 of operand k as it is once broadcast, copied to `room` if need be. */
static const void *spread(const BinaryJob *job, int k, int64_t begin, int64_t end, char *room) {
    const Tensor *x = operand(job, k);
    if (x->count == job->y->count)
        return element(x, begin);
    int64_t size = type_size(x->type);
    if (is_column(job, k)) {
        WITH_SIZE(spread_column, size, room, x, job->layout.shape.dims[job->layout.shape.rank - 1],
                  begin, end);
        return room;
    }
    for (Walk w = walk(&job->layout, begin, end, BLOCK); next_run(&w);) {
        char *to = room + (w.position - begin) * size;
        const char *from = element(x, w.offset[k]);
        if (w.step[k])
            memcpy(to, from, (size_t)(w.length * size));
        else
            WITH_SIZE(fill_run, size, to, from, w.length);
    }
    return room;
}

/* Joins short rows into blocks for a vector loop. */
static void short_rows_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const BinaryJob *job = context;
    _Alignas(double) char a[BLOCK * sizeof(double) + SPILL], b[BLOCK * sizeof(double) + SPILL];
    for (int64_t at = begin; at < end; at += BLOCK) {
        int64_t stop = min_int(at + BLOCK, end);
        job->fast->run_binary(job->loop, &job->setting, spread(job, 0, at, stop, a), 1,
                              spread(job, 1, at, stop, b), 1, element(job->y, at), stop - at);
    }
    end_stream(&job->setting);
}

static void tiled_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const BinaryJob *job = context;
    bool first = job->a->count < job->b->count;
    int64_t copies = job->tiled->dims[1], length = job->tiled->dims[2];
    for (Walk w = walk(&job->layout, begin, end, job->tile); next_run(&w);) {
        int64_t at = w.position;
        const void *row = element(job->tiled, w.offset[!first] * copies + at % length);
        job->fast->run_binary(job->loop, &job->setting, first ? row : element(job->a, at), 1,
                              first ? element(job->b, at) : row, 1, element(job->y, at), w.length);
    }
    end_stream(&job->setting);
}

/* Where the rows of operand k repeat often enough, tiles them, and joins the last two axes. */
static bool tile_rows(Call *call, BinaryJob *job, int k) {
    Layout *layout = &job->layout;
    int last = layout->shape.rank - 1;
    int64_t length = layout->shape.dims[last], repeats = layout->shape.dims[last - 1];
    job->tile = min_int(TILE, repeats * length / 8 / CHUNK * CHUNK);
    int64_t copies = job->tile / length + 2;
    if (layout->strides[k][last - 1] != 0 || layout->strides[k][last] != 1 || job->tile < BLOCK ||
        4 * copies > repeats || length > (last == 1 ? 2 * TILE : BLOCK) ||
        job->y->count < 16 * (int64_t)TILE)
        return false;
    const Tensor *rows = operand(job, k);
    job->tiled = new_tensor(call, rows->type, SHAPE(rows->count / length, copies, length));
    for (int64_t at = 0; at < rows->count; at += length)
        repeat_item(element(job->tiled, at * copies), element(rows, at),
                    length * type_size(rows->type), copies);
    layout->shape.rank = last;
    layout->shape.dims[last - 1] *= length;
    return true;
}

static Task plan_rows(Call *call, BinaryJob *job) {
    const Layout *layout = &job->layout;
    if (layout->shape.rank < 2)
        return binary_range;
    int64_t length = layout->shape.dims[layout->shape.rank - 1], count = job->y->count;
    int k = job->a->count == count; /* an operand that is broadcast */
    bool other_is_whole = operand(job, !k)->count == count;
    if (other_is_whole && count > 0 && tile_rows(call, job, k))
        return tiled_range;
    int64_t long_row = other_is_whole && is_column(job, k) ? BLOCK : SHORT_ROW;
    return length < long_row ? short_rows_range : binary_range;
}

Tensor *map_binary(Call *call, FastBinary op, const Tensor *a, const Tensor *b, double parameter) {
    const FastElementwise *fast = FAST(fast_elementwise);
    BinaryJob job = {fast, fast->binary(op, a->type), a, b};
    if (!job.loop || a->type != b->type)
        return NULL;
    bool compares = op >= FAST_EQUAL && op <= FAST_GREATER_OR_EQUAL;
    job.layout.shape = broadcast_shapes(call, a->shape, b->shape);
    job.y = new_tensor(call, compares ? TYPE_BOOL : a->type, job.layout.shape);
    job.setting = (LoopSetting){a->type,
                                job.y->type,
                                {parameter},
                                byte_size(a) + byte_size(b) + byte_size(job.y) >= CACHE_BYTES};
    add_broadcast(&job.layout, a->shape);
    add_broadcast(&job.layout, b->shape);
    coalesce(&job.layout);
    parallel_for(call, job.y->count, 1, plan_rows(call, &job), &job);
    return job.y;
}
