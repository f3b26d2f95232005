#include "tuned/linalg/product.h"

enum {
    PACKED_COLUMNS = PRODUCT_WORKSPACE / MAX_DEPTH, /* a block of b that stays in the L2 cache */
    ONE_PANEL_DEPTH = 8 * MAX_DEPTH, /* reading a is then the work, and long rows read best */
    TASKS_PER_THREAD = 4,
    SHARES = 16,      /* of a long inner axis, whatever the number of threads */
    SMALL_SIDE = 128, /* of a result that is better left whole */
};

typedef enum { PLAIN, BY_PANELS, BY_ONE_PANEL, BY_ROWS, BY_COLUMNS, IN_DOUBLES } Method;

typedef struct {
    Product product;
    const float *panels; /* or NULL */
    const Layout *batch;
    Method method;
    int64_t rows, columns; /* of one task's block of y */
    int64_t row_blocks, column_blocks;
    int64_t y_batch_step;
    float *workspaces;
} Job;

static const void *at(Type type, Matrix x, int64_t i, int64_t j) {
    return advanced(x.data, type, i * x.row_step + j * x.column_step);
}

static Matrix transposed(Matrix x) { return (Matrix){x.data, x.column_step, x.row_step}; }

void pack_panels(Matrix b, int64_t k, int64_t n, float *panels) {
    FAST(fast_product)->pack(b.data, b.row_step, b.column_step, k, n, panels);
}

Tensor *new_panels(Call *call, Matrix b, int64_t count, int64_t k, int64_t n) {
    Tensor *panels = new_tensor(call, TYPE_FLOAT, SHAPE(count, ceil_divide(n, PANEL), k, PANEL));
    for (int64_t i = 0; panels->count > 0 && i < count; i++)
        pack_panels((Matrix){(const float *)b.data + i * k * n, b.row_step, b.column_step}, k, n,
                    element(panels, i * panels_size(k, n)));
    return panels;
}

/* The rows from i on and the columns from j on, which is a multiple of PANEL. */
static Product block_of(Product p, int64_t i, int64_t j, int64_t rows, int64_t columns) {
    p.m = min_int(rows, p.m - i);
    p.n = min_int(columns, p.n - j);
    p.a.data = at(p.type, p.a, i, 0);
    if (p.b.data)
        p.b.data = at(p.type, p.b, 0, j);
    if (p.c.data)
        p.c.data = at(p.type, p.c, i, j);
    p.y = (char *)p.y + (i * p.y_step + j) * type_size(p.type);
    return p;
}

static FloatProduct in_floats(const Product *p, int64_t b_step) {
    return (FloatProduct){.m = p->m,
                          .n = p->n,
                          .k = p->k,
                          .a = p->a.data,
                          .b = p->b.data,
                          .c = p->c.data,
                          .y = p->y,
                          .a_row_step = p->a.row_step,
                          .a_column_step = p->a.column_step,
                          .b_step = b_step,
                          .c_row_step = p->c.row_step,
                          .c_column_step = p->c.column_step,
                          .y_step = p->y_step};
}

/* Sums in slices of one depth, which depends on k and `most` alone, and adds each slice to y. */
static void multiply_by_panels(const FastProduct *fast, const Product *p, const float *panels,
                               int64_t most, float *workspace) {
    int64_t depth = ceil_divide(p->k, ceil_divide(p->k, most));
    FloatProduct slice = in_floats(p, p->k * PANEL);
    for (int64_t l = 0; l < p->k; l += depth) {
        slice.k = min_int(depth, p->k - l);
        slice.a = at(TYPE_FLOAT, p->a, 0, l);
        if (panels) {
            slice.b = panels + l * PANEL;
        } else {
            fast->pack(at(TYPE_FLOAT, p->b, l, 0), p->b.row_step, p->b.column_step, slice.k, p->n,
                       workspace);
            slice.b = workspace;
            slice.b_step = slice.k * PANEL;
        }
        (p->type == TYPE_PAIRS ? fast->in_pairs : fast->by_panels)(&slice);
        slice.c = slice.y;
        slice.c_row_step = slice.y_step;
        slice.c_column_step = 1;
    }
}

static void multiply_doubles(const Product *p) {
    const FastDoubleProduct *fast = FAST(fast_double_product);
    double *y = p->y;
    for (int64_t i = 0; i < p->m; i++)
        for (int64_t j = 0; j < p->n; j++)
            y[i * p->y_step + j] = p->c.data ? *(const double *)at(TYPE_DOUBLE, p->c, i, j) : 0;
    fast->accumulate(&(DoubleProduct){p->m, p->n, p->k, p->a.data, p->b.data, y, p->a.row_step,
                                      p->a.column_step, p->b.row_step, p->b.column_step,
                                      p->y_step});
}

/* May turn a matrix times a column into the same thing as a row times a matrix. */
static Method choose_method(Product *p, const float *panels) {
    if (p->type == TYPE_INT64 || p->k == 0)
        return PLAIN;
    if (p->type == TYPE_DOUBLE)
        return IN_DOUBLES;
    if (panels || p->type == TYPE_PAIRS)
        return BY_PANELS;
    if (p->n == 1 && p->m > 1 && p->y_step == 1 && (p->c.row_step == 0 || p->c.row_step == 1))
        *p = (Product){p->type,          1,    p->m, p->k, transposed(p->b), transposed(p->a),
                       transposed(p->c), p->y, p->m};
    if (p->m <= FEW_ROWS && p->a.column_step == 1 && p->b.row_step == 1)
        return BY_COLUMNS;
    return p->m <= FEW_ROWS && p->b.column_step == 1 ? BY_ROWS : BY_PANELS;
}

static void multiply_by(Method method, const Product *p, const float *panels, float *workspace) {
    const FastProduct *fast = FAST(fast_product);
    if (method == PLAIN) {
        for (int64_t i = 0; i < p->m; i++)
            multiply_row(p, i);
    } else if (method == IN_DOUBLES) {
        multiply_doubles(p);
    } else if (method == BY_PANELS) {
        for (int64_t j = 0; j < p->n; j += PACKED_COLUMNS) {
            Product block = block_of(*p, 0, j, p->m, PACKED_COLUMNS);
            multiply_by_panels(fast, &block, panels ? panels + j * p->k : NULL, MAX_DEPTH,
                               workspace);
        }
    } else if (method == BY_ONE_PANEL) {
        multiply_by_panels(fast, p, panels, ONE_PANEL_DEPTH, workspace);
    } else {
        FloatProduct thin = in_floats(p, method == BY_ROWS ? p->b.row_step : p->b.column_step);
        (method == BY_ROWS ? fast->by_rows : fast->by_columns)(&thin);
    }
}

void multiply_in_task(const Product *product, const float *panels, float *workspace) {
    Product p = *product;
    if (p.m > 0 && p.n > 0)
        multiply_by(choose_method(&p, panels), &p, panels, workspace);
}

/* ---- Threads and batches ---- */

float *product_workspaces(Call *call) {
    return new_tensor(call, TYPE_FLOAT, SHAPE(call->threads, PRODUCT_WORKSPACE))->data;
}

static void multiply_blocks(void *context, int64_t begin, int64_t end, int worker) {
    const Job *job = context;
    int64_t blocks = job->row_blocks * job->column_blocks;
    float *workspace = job->workspaces ? workspace_of(job->workspaces, worker) : NULL;
    for (Walk w = walk(job->batch, begin / blocks, ceil_divide(end, blocks), 1); next_run(&w);) {
        Product p = job->product;
        p.a.data = advanced(p.a.data, p.type, w.offset[0]);
        if (!job->panels)
            p.b.data = advanced(p.b.data, p.type, w.offset[1]);
        if (p.c.data && job->batch->operands > 2)
            p.c.data = advanced(p.c.data, p.type, w.offset[2]);
        p.y = (char *)p.y + w.position * job->y_batch_step * type_size(p.type);
        int64_t first = w.position * blocks;
        for (int64_t b = max_int(begin - first, 0); b < min_int(end - first, blocks); b++) {
            Product block = block_of(p, b % job->row_blocks * job->rows,
                                     b / job->row_blocks * job->columns, job->rows, job->columns);
            int64_t skipped = w.offset[1] + b / job->row_blocks * job->columns * p.k;
            multiply_by(job->method, &block, job->panels ? job->panels + skipped : NULL, workspace);
        }
    }
}

/* Halves the longer side of a block until every thread has a few. */
static void cut_into_blocks(Job *job, int64_t count, int threads) {
    const Product *p = &job->product;
    int64_t wanted = threads == 1 ? 1 : threads * (job->method == BY_ROWS ? 1 : TASKS_PER_THREAD);
    job->rows = p->m;
    job->columns = p->n;
    job->row_blocks = job->column_blocks = 1;
    while (count * job->row_blocks * job->column_blocks < wanted &&
           max_int(job->rows, job->columns) > PANEL) {
        if (job->rows > job->columns)
            job->rows = ceil_divide(job->rows, 2 * (int64_t)TILE_ROWS) * TILE_ROWS;
        else
            job->columns = ceil_divide(job->columns, 2 * (int64_t)PANEL) * PANEL;
        job->row_blocks = ceil_divide(p->m, job->rows);
        job->column_blocks = ceil_divide(p->n, job->columns);
    }
}

static void multiply_in_blocks(Call *call, const Product *product, const float *panels,
                               const Layout *batch) {
    int64_t count = shape_count(call, batch->shape);
    Layout layout = *batch;
    Job job = {*product, panels, &layout, .y_batch_step = product->m * product->y_step};
    job.method = choose_method(&job.product, panels);
    bool by_panels = job.method == BY_PANELS;
    if (by_panels && job.product.n <= PANEL && job.product.a.column_step == 1)
        job.method = BY_ONE_PANEL;
    if (job.product.m != product->m) /* choose_method has exchanged a and b */
        for (int axis = 0; axis < layout.shape.rank; axis++) {
            layout.strides[0][axis] = batch->strides[1][axis];
            layout.strides[1][axis] = batch->strides[0][axis];
        }
    coalesce(&layout);
    cut_into_blocks(&job, count, call->threads);
    Tensor *workspaces = NULL;
    if (by_panels && !panels) {
        workspaces = new_tensor(call, TYPE_FLOAT, SHAPE(call->threads, PRODUCT_WORKSPACE));
        job.workspaces = workspaces->data;
    }
    int64_t cost = checked_mul(call, job.rows * job.columns, product->k + 1);
    parallel_for(call, count * job.row_blocks * job.column_blocks,
                 job.method == PLAIN ? cost : cost / (by_panels ? 16 : 8), multiply_blocks, &job);
    if (workspaces)
        discard(call, workspaces);
}

/* Blocks of a small y would each read and pack most of a and b, so the inner axis is shared out. */
static void multiply_in_shares(Call *call, const Product *p) {
    int64_t depth = (p->k - 1) / SHARES, done = SHARES * depth; /* which leaves a rest */
    Tensor *parts = new_tensor(call, TYPE_FLOAT, SHAPE(SHARES, p->m, p->n));
    Product share = {TYPE_FLOAT, p->m, p->n, depth, p->a, p->b, .y = parts->data, .y_step = p->n};
    Layout shares = {SHAPE(SHARES)};
    add_strided(&shares, (int64_t[]){depth * p->a.column_step});
    add_strided(&shares, (int64_t[]){depth * p->b.row_step});
    multiply_in_blocks(call, &share, NULL, &shares);

    Product rest = *p;
    rest.k -= done;
    rest.a.data = at(TYPE_FLOAT, p->a, 0, done);
    rest.b.data = at(TYPE_FLOAT, p->b, done, 0);
    multiply_in_blocks(call, &rest, NULL, &(Layout){.operands = 2});
    const float *part = parts->data;
    for (int64_t row = 0; row < SHARES * p->m; row++, part += p->n) {
        float *y = (float *)p->y + row % p->m * p->y_step;
        for (int64_t j = 0; j < p->n; j++)
            y[j] += part[j];
    }
    discard(call, parts);
}

static bool is_small_and_deep(const Product *p) {
    return p->type == TYPE_FLOAT && max_int(p->m, p->n) <= SMALL_SIDE &&
           p->k >= max_int(p->m * p->n, SHARES * (int64_t)MAX_DEPTH);
}

void multiply_panels(Call *call, const Product *product, const float *panels, const Layout *batch) {
    int64_t count = shape_count(call, batch->shape);
    if (count == 0 || product->m == 0 || product->n == 0)
        return;
    if (count == 1 && !panels && is_small_and_deep(product))
        multiply_in_shares(call, product);
    else
        multiply_in_blocks(call, product, panels, batch);
}

static bool take_products(Call *call, const Product *product, const Layout *batch) {
    multiply_panels(call, product, NULL, batch);
    return true;
}

TAKES(products, take_products)
