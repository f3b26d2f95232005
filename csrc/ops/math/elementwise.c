#include "ops/math/elementwise.h"
#include "ops/math/tables.h"
#include "ops/tensor/copy.h"

/* In the units of parallel_for. A row shorter than SHORT_ROW is not worth a call of its own. */
enum { SCALAR_COST = 16, VECTOR_COST = 1, SHORT_ROW = CHUNK };
enum { TILE = 2048 }; /* elements */

enum { CACHE_BYTES = 40 << 20 }; /* a usual last level, and what streaming needs to pay */

typedef struct {
    const Unary *op;
    const Tensor *x;
    Tensor *y;
    LoopSetting setting;
    const FastElementwise *fast;
    UnaryLoop loop;
} UnaryJob;

typedef struct {
    const Binary *op;
    const Tensor *a, *b;
    Tensor *y;
    Layout layout;
    LoopSetting setting;
    const FastElementwise *fast;
    BinaryLoop loop;
    /* For an operand whose rows each serve many rows of y: each one repeated, to `tile` elements
     * and a row more. */
    const Tensor *tiled;
    int64_t tile;
} BinaryJob;

static void unary_block(const UnaryJob *job, int64_t at, int64_t count) {
    const Unary *op = job->op;
    const double *parameters = job->setting.parameters;
    Type type = job->x->type;
    if (is_real(type) || !op->integer) {
        double x[BLOCK];
        load_doubles(type, element(job->x, at), 1, count, x);
        for (int64_t i = 0; i < count; i++)
            x[i] = op->real ? op->real(x[i]) : op->tuned(x[i], parameters[0], parameters[1]);
        store_doubles(job->y->type, x, count, element(job->y, at));
        return;
    }
    int64_t x[BLOCK];
    bool natural = is_unsigned(type) && op->natural;
    load_ints(type, element(job->x, at), 1, count, x);
    for (int64_t i = 0; i < count; i++)
        x[i] = natural ? (int64_t)op->natural((uint64_t)x[i]) : op->integer(x[i]);
    store_ints(job->y->type, x, count, element(job->y, at));
}

static void unary_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const UnaryJob *job = context;
    if (job->loop) {
        job->fast->run_unary(job->loop, &job->setting, element(job->x, begin),
                             element(job->y, begin), end - begin);
        end_stream(&job->setting);
        return;
    }
    for (int64_t at = begin; at < end; at += BLOCK)
        unary_block(job, at, min_int(BLOCK, end - at));
}

/* NULL for a record with only a vector loop, where that is not to be had. */
static Tensor *map_unary(Call *call, const Unary *op, const Tensor *x, double first,
                         double second) {
    UnaryJob job = {op, x, .fast = FAST(fast_elementwise)};
    job.loop = job.fast ? job.fast->unary(op->fast, x->type) : NULL;
    if (!job.loop && !op->real && !op->tuned && !op->integer)
        return NULL;
    job.y = new_tensor(call, op->predicate ? TYPE_BOOL : x->type, x->shape);
    job.setting = (LoopSetting){
        x->type, job.y->type, {first, second}, byte_size(x) + byte_size(job.y) >= CACHE_BYTES};
    if (job.loop && op->fast >= job.fast->first_tabulated && worth_a_table(x))
        map_by_table(call, job.loop, job.setting, x, job.y);
    else
        parallel_for(call, x->count, job.loop ? VECTOR_COST : SCALAR_COST, unary_range, &job);
    return job.y;
}

Tensor *apply_unary(Call *call, const Unary *op, const Tensor *x) {
    double parameters[2] = {0};
    for (int i = 0; i < 2 && op->attributes[i]; i++)
        parameters[i] = attr_float(call, op->attributes[i]);
    return map_unary(call, op, x, parameters[0], parameters[1]);
}

Tensor *fused_unary(Call *call, FastUnary op, const Tensor *x, double first, double second) {
    return map_unary(call, &(Unary){.fast = op}, x, first, second);
}

static void binary_block(const BinaryJob *job, const Walk *w) {
    const Binary *op = job->op;
    const void *a = element(job->a, w->offset[0]), *b = element(job->b, w->offset[1]);
    void *out = element(job->y, w->position);
    if (job->loop) {
        job->fast->run_binary(job->loop, &job->setting, a, w->step[0], b, w->step[1], out,
                              w->length);
    } else if (is_real(job->a->type) || !op->integer) {
        double x[BLOCK], y[BLOCK];
        load_doubles(job->a->type, a, w->step[0], w->length, x);
        load_doubles(job->b->type, b, w->step[1], w->length, y);
        for (int64_t i = 0; i < w->length; i++)
            x[i] = op->real(x[i], y[i]);
        store_doubles(job->y->type, x, w->length, out);
    } else {
        int64_t x[BLOCK], y[BLOCK];
        bool natural = is_unsigned(job->a->type) && op->natural;
        load_ints(job->a->type, a, w->step[0], w->length, x);
        load_ints(job->b->type, b, w->step[1], w->length, y);
        for (int64_t i = 0; i < w->length; i++)
            x[i] = natural ? (int64_t)op->natural((uint64_t)x[i], (uint64_t)y[i])
                           : op->integer(x[i], y[i]);
        store_ints(job->y->type, x, w->length, out);
    }
}

static void binary_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const BinaryJob *job = context;
    for (Walk w = walk(&job->layout, begin, end, job->loop ? INT64_MAX : BLOCK); next_run(&w);)
        binary_block(job, &w);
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

/* Is operand k one element for each row, repeated only as a whole? */
static bool is_column(const BinaryJob *job, int k) {
    const Layout *layout = &job->layout;
    int last = layout->shape.rank - 1;
    return layout->strides[k][last] == 0 && layout->strides[k][last - 1] == 1 &&
           (k ? job->b : job->a)->count == layout->shape.dims[last - 1];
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
    const Tensor *x = k ? job->b : job->a;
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
    const Tensor *rows = k ? job->b : job->a;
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
    if (!job->loop || layout->shape.rank < 2)
        return binary_range;
    int64_t length = layout->shape.dims[layout->shape.rank - 1], count = job->y->count;
    int k = job->a->count == count;
    bool other_is_whole = (k ? job->a : job->b)->count == count;
    if (other_is_whole && count > 0 && tile_rows(call, job, k))
        return tiled_range;
    int64_t long_row = other_is_whole && is_column(job, k) ? BLOCK : SHORT_ROW;
    return length < long_row ? short_rows_range : binary_range;
}

static Tensor *map_binary(Call *call, const Binary *op, const Tensor *a, const Tensor *b,
                          double parameter) {
    BinaryJob job = {op, a, b, .fast = FAST(fast_elementwise)};
    job.loop = job.fast && a->type == b->type ? job.fast->binary(op->fast, a->type) : NULL;
    if (!job.loop && !op->real && !op->integer)
        return NULL;
    job.layout.shape = broadcast_shapes(call, a->shape, b->shape);
    job.y = new_tensor(call, op->predicate ? TYPE_BOOL : a->type, job.layout.shape);
    job.setting = (LoopSetting){a->type,
                                job.y->type,
                                {parameter},
                                byte_size(a) + byte_size(b) + byte_size(job.y) >= CACHE_BYTES};
    add_broadcast(&job.layout, a->shape);
    add_broadcast(&job.layout, b->shape);
    coalesce(&job.layout);
    parallel_for(call, job.y->count, job.loop ? VECTOR_COST : SCALAR_COST, plan_rows(call, &job),
                 &job);
    return job.y;
}

Tensor *apply_binary(Call *call, const Binary *op, const Tensor *a, const Tensor *b) {
    return map_binary(call, op, a, b, 0);
}

Tensor *fused_binary(Call *call, FastBinary op, const Tensor *a, const Tensor *b,
                     double parameter) {
    return map_binary(call, &(Binary){.fast = op}, a, b, parameter);
}

const Tensor *second_operand(Call *call) {
    const Tensor *a = input(call, 0), *b = input(call, 1);
    if (!attr(call, "broadcast"))
        return b;
    if (!attr_int(call, "broadcast")) {
        require_shape(call, b, a->shape, "without broadcast=1, B");
        return b;
    }
    if (attr(call, "axis") && b->count != 1) {
        Shape shape = b->shape;
        int axis = normalize_axis(call, attr_int(call, "axis"), a->rank);
        while (axis + shape.rank < a->rank)
            push_dim(call, &shape, 1);
        b = reshaped(call, b, shape);
    }
    require_broadcasts_to(call, b, a->shape, "B");
    return b;
}

void unary(Call *call) { set_output(call, 0, apply_unary(call, call->data, input(call, 0))); }

void binary(Call *call) {
    set_output(call, 0, apply_binary(call, call->data, input(call, 0), second_operand(call)));
}
