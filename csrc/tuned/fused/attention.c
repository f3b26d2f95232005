/* Softmax(scale * Q K + mask) V, as exporters spell it out, with the Transposes around it. The
 * scores of a block of queries are used while they are in the cache, and never stored whole. */
#include "ops/quantization/linear.h"
#include "tuned/fused/fused.h"
#include "tuned/linalg/product.h"
#include "tuned/vector/softmax.h"
#include <string.h>

enum { Q, K, V, MASK, Y, OPERANDS };
enum { MOST_QUERIES = 96, FEWEST_QUERIES = 24, BLOCK_SCORES = 40 << 10, SHORT_ROW = 512 };

/* Matrices under a Transpose, which is not carried out. */
typedef struct {
    const float *data;
    Shape batch;
    int64_t steps[MAX_RANK]; /* for each axis of the batch that all operands broadcast to */
    int64_t rows, columns, row_step, column_step;
} Operand;

/* Where the parts of a worker's floats start, and how many those are. Without packing, `keys` is
 * the products' workspace. */
typedef struct {
    int64_t keys, values, queries, scores, weights, size;
} Workspace;

typedef struct {
    Operand of[OPERANDS];
    Shape batch;
    float scale;
    bool clears_nan;
    int64_t queries, blocks; /* in one block, and of one matrix */
    Workspace parts;
    Tensor *workspaces;
    int64_t *packed; /* the position in the batch whose K and V each worker holds, plus one */
} Job;

/* Axis i of the operand is axis order[i] of the tensor. */
static Operand operand_of(Call *call, const Tensor *x, Ints order) {
    require(call, x->rank >= 2 && x->count > 0, "an operand holds no matrix");
    require(call, !order.at || order.count == x->rank, "perm does not fit its input");
    Operand o = {converted(call, x, TYPE_FLOAT)->data, x->shape};
    int64_t strides[MAX_RANK];
    contiguous_strides(x->shape, strides);
    for (int i = 0; i < x->rank; i++) {
        int64_t axis = order.at ? order.at[i] : i;
        o.batch.dims[i] = x->dims[axis];
        o.steps[i] = x->dims[axis] > 1 ? strides[axis] : 0;
    }
    int rank = o.batch.rank -= 2;
    o.rows = o.batch.dims[rank];
    o.columns = o.batch.dims[rank + 1];
    o.row_step = o.steps[rank];
    o.column_step = o.columns > 1 ? o.steps[rank + 1] : 1;
    return o;
}

static Matrix matrix_at(const Job *job, int operand, const int64_t *index, int64_t row) {
    const Operand *o = &job->of[operand];
    int64_t at = row * o->row_step;
    for (int i = 0; i < o->batch.rank; i++)
        at += o->steps[i] * index[job->batch.rank - o->batch.rank + i];
    return (Matrix){o->data + at, o->row_step, o->column_step};
}

/* On the planner's kernel, which reads each strip of the panels once. */
static void multiply_packed(const Product *p, const float *panels) {
    int64_t starts[MOST_QUERIES], depth = ceil_divide(p->k, ceil_divide(p->k, MAX_DEPTH));
    for (int64_t i = 0; i < p->m; i++)
        starts[i] = i * p->a.row_step * (int64_t)sizeof(float);
    for (int64_t l = 0; l < p->k; l += depth)
        for (int64_t j = 0; j < p->n; j += STRIP) {
            Segment segment = {l * (int64_t)sizeof(float), min_int(depth, p->k - l)};
            float *y = (float *)p->y + j;
            const float *c = p->c.data ? (const float *)p->c.data + j : NULL;
            FAST(fast_dense)
                ->multiply(&(DenseStrip){
                    FLOAT_WORDS, p->m, min_int(STRIP, p->n - j), p->a.data, starts, &segment, 1,
                    panels + panel_index(p->k, l, j), .panel_step = p->k * PANEL, .c = l ? y : c,
                    .c_step = l ? p->y_step : p->c.row_step, .y = y, .y_step = p->y_step});
        }
}

/* So few queries read K and V where they lie. */
static bool packs(const Job *job) { return job->of[Q].rows > FEW_ROWS; }

static void multiply_block(const Job *job, const Product *p, const float *panels,
                           float *workspace) {
    if (packs(job))
        multiply_packed(p, panels);
    else
        multiply_in_task(p, NULL, workspace);
}

static Workspace lay_out_workspace(const Job *job) {
    const Operand *k = &job->of[K], *v = &job->of[V];
    int64_t scores = panels_size(1, job->queries * k->columns);
    Workspace w = {0};
    w.values = w.keys + (packs(job) ? panels_size(k->rows, k->columns) : PRODUCT_WORKSPACE);
    w.queries = w.values + (packs(job) ? panels_size(v->rows, v->columns) : 0);
    w.scores = w.queries + panels_size(1, job->queries * k->rows);
    /* Long rows of scores become weights in place. */
    w.weights = w.scores + (k->columns > SHORT_ROW ? 0 : scores);
    w.size = w.weights + scores;
    return w;
}

static void scale_queries(const Job *job, Matrix q, int64_t rows, float *restrict to) {
    enum { RUN = 8 }; /* a fixed count, which compilers turn into vector code */
    int64_t size = job->of[Q].columns;
    float scale = job->scale;
    for (int64_t i = 0; i < rows; i++, to += size) {
        const float *from = (const float *)q.data + i * q.row_step;
        int64_t j = 0;
        for (; q.column_step == 1 && j + RUN <= size; j += RUN)
            for (int l = 0; l < RUN; l++)
                to[j + l] = from[j + l] * scale;
        for (; j < size; j++)
            to[j] = from[j * q.column_step] * scale;
    }
}

static void weigh_scores(const Job *job, const float *scores, float *weights, int64_t rows) {
    int64_t length = job->of[K].columns;
    const FastSoftmax *fast = FAST(fast_softmax);
    if (weights != scores)
        fast->bundle(&(Bundle){TYPE_FLOAT, scores, rows, length, 1}, false, weights);
    for (float *row = weights; row < weights + rows * length; row += length) {
        if (weights == scores)
            fast->row(row, row, length);
        if (job->clears_nan && isnan(row[0])) /* and then they all are */
            memset(row, 0, (size_t)length * sizeof *row);
    }
}

static void attend(const Job *job, int64_t position, int64_t block, int worker) {
    int64_t index[MAX_RANK], all = job->of[Q].rows, first = block * job->queries;
    int64_t rows = min_int(job->queries, all - first), size = job->of[K].rows;
    int64_t length = job->of[K].columns, width = job->of[V].columns;
    float *own = element(job->workspaces, worker * job->parts.size);
    float *keys = own + job->parts.keys, *values = own + job->parts.values;
    float *queries = own + job->parts.queries;
    float *scores = own + job->parts.scores, *weights = own + job->parts.weights;
    index_at(&job->batch, position, index);
    Matrix y = matrix_at(job, Y, index, first);
    Product scoring = {.type = TYPE_FLOAT,
                       .m = rows,
                       .n = length,
                       .k = size,
                       .a = {queries, size, 1},
                       .b = matrix_at(job, K, index, 0),
                       .c = job->of[MASK].data ? matrix_at(job, MASK, index, first) : (Matrix){0},
                       .y = scores,
                       .y_step = length};
    Product mixing = {.type = TYPE_FLOAT,
                      .m = rows,
                      .n = width,
                      .k = length,
                      .a = {weights, length, 1},
                      .b = matrix_at(job, V, index, 0),
                      .y = (void *)y.data,
                      .y_step = y.row_step};
    if (packs(job) && job->packed[worker] != position + 1) {
        pack_panels(scoring.b, size, length, keys);
        pack_panels(mixing.b, length, width, values);
        job->packed[worker] = position + 1;
    }
    scale_queries(job, matrix_at(job, Q, index, first), rows, queries);
    multiply_block(job, &scoring, keys, keys);
    weigh_scores(job, scores, weights, rows);
    multiply_block(job, &mixing, values, keys);
}

static void attend_blocks(void *context, int64_t begin, int64_t end, int worker) {
    const Job *job = context;
    for (int64_t i = begin; i < end; i++)
        attend(job, i / job->blocks, i % job->blocks, worker);
}

/* A mask has a column for each key, and a row for each query or one for all. */
static void read_mask(Call *call, Job *job, const Tensor *mask) {
    Shape shape = mask->shape;
    while (shape.rank < 2)
        shape = with_axis(call, shape, 0, 1);
    Operand *o = &job->of[MASK];
    *o = operand_of(call, reshaped(call, mask, shape), (Ints){0});
    require(call, o->columns == job->of[K].columns && (o->rows == 1 || o->rows == job->of[Q].rows),
            "the mask does not fit the scores");
    job->batch = broadcast_shapes(call, job->batch, o->batch);
}

/* y is made as its Transpose would leave it. That keeps the last axis in its place. */
static Tensor *new_result(Call *call, Job *job) {
    Shape shape = job->batch;
    push_dim(call, &shape, job->of[Q].rows);
    push_dim(call, &shape, job->of[V].columns);
    Ints order = attr_ints(call, "y_perm");
    require(call, !order.at || order.count == shape.rank, "perm does not fit its input");
    int64_t back[MAX_RANK];
    Shape moved = shape;
    for (int i = 0; i < order.count; i++) {
        moved.dims[i] = shape.dims[order.at[i]];
        back[order.at[i]] = i;
    }
    Tensor *y = new_tensor(call, TYPE_FLOAT, moved);
    job->of[Y] = operand_of(call, y, (Ints){order.count, order.at ? back : NULL});
    return y;
}

/* Blocks are about equal, of whole tiles, and small enough for their scores to stay cached. */
static int64_t queries_in_block(int64_t queries, int64_t keys) {
    int64_t most = min_int(MOST_QUERIES, max_int(FEWEST_QUERIES, BLOCK_SCORES / keys));
    int64_t blocks = ceil_divide(queries, most - most % TILE_ROWS);
    int64_t tiles = ceil_divide(ceil_divide(queries, blocks), TILE_ROWS);
    return min_int(tiles * TILE_ROWS, queries);
}

static void attention(Call *call) {
    static const char *const orders[] = {"q_perm", "k_perm", "v_perm"};
    Type type = input(call, Q)->type;
    Job job = {.scale = (float)attr_float(call, "scale"),
               .clears_nan = attr_int(call, "clears_nan")};
    require(call, type == attr_type(call, "y_type", type), "a constant has another type");
    require(call, fits_float(type), "float32 does not hold its type");
    for (int i = 0; i < call->input_count; i++)
        require(call, input(call, i)->type == type, "input %d has another type", i);
    for (int i = Q; i <= V; i++)
        job.of[i] = operand_of(call, input(call, i), attr_ints(call, orders[i]));
    const Operand *q = &job.of[Q], *k = &job.of[K], *v = &job.of[V];
    require(call, q->columns == k->rows && k->columns == v->rows, "the inner dimensions differ");
    job.batch = broadcast_shapes(call, q->batch, k->batch);
    if (optional_input(call, MASK))
        read_mask(call, &job, input(call, MASK));
    int rank = job.batch.rank + 2;
    require(call, normalize_axis(call, attr_int(call, "axis"), rank) == rank - 1, "another axis");
    job.batch = broadcast_shapes(call, job.batch, v->batch);
    Tensor *y = new_result(call, &job);

    job.queries = queries_in_block(q->rows, k->columns);
    job.blocks = ceil_divide(q->rows, job.queries);
    job.parts = lay_out_workspace(&job);
    job.workspaces = new_tensor(call, TYPE_FLOAT, SHAPE(call->threads, job.parts.size));
    job.packed = SCRATCH(call, int64_t, call->threads);
    parallel_for(call, shape_count(call, job.batch) * job.blocks,
                 checked_mul(call, (job.queries + 2) * k->columns, (k->rows + v->columns) / 8 + 2),
                 attend_blocks, &job);
    set_output(call, 0, converted(call, y, type));
}

KERNELS({"Attention", 1, 1, attention, .domain = FUSED})
