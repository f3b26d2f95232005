#include "ops/linalg/product.h"

static Stack stack_of(const Tensor *tensor, Type type, bool transposed) {
    Stack stack = {tensor, type, tensor->shape, .transposed = transposed};
    stack.batch.rank -= 2;
    stack.rows = tensor->dims[stack.batch.rank + transposed];
    stack.columns = tensor->dims[stack.batch.rank + !transposed];
    return stack;
}

Matrix first_matrix(Call *call, const Stack *stack) {
    const void *data = converted(call, stack->tensor, stack->type)->data;
    return stack->transposed ? (Matrix){data, 1, stack->rows} : (Matrix){data, stack->columns, 1};
}

void add_stack(Layout *layout, Shape batch, int64_t matrix_size) {
    add_broadcast(layout, batch);
    for (int axis = 0; axis < layout->shape.rank; axis++)
        layout->strides[layout->operands - 1][axis] *= matrix_size;
}

void add_addend(Product *p, Layout *batch, const Tensor *c, const Tensor *y) {
    bool whole = c->count == y->count;
    p->c = (Matrix){c->data, whole ? p->n : 0, 1};
    add_stack(batch, batch->shape, whole ? p->m * p->n : 0);
}

/* a b + c as (batch..., m, n). `c` is NULL, or a row or a whole result in the product's type. */
static Tensor *multiply_stacks(Call *call, Stack a, Stack b, const Tensor *c) {
    require(call, a.columns == b.rows,
            "the inner dimensions differ: A has %" PRId64 " columns, and B has %" PRId64 " rows",
            a.columns, b.rows);
    Layout batch = {broadcast_shapes(call, a.batch, b.batch)};
    Shape shape = batch.shape;
    push_dim(call, &shape, a.rows);
    push_dim(call, &shape, b.columns);
    Tensor *y = new_tensor(call, a.type, shape);
    if (y->count == 0 || TAKEN(stack_product, call, a, b, c, y))
        return y;
    Product p = {y->type,
                 a.rows,
                 b.columns,
                 b.rows,
                 first_matrix(call, &a),
                 first_matrix(call, &b),
                 .y = y->data,
                 .y_step = b.columns};
    add_stack(&batch, a.batch, p.m * p.k);
    add_stack(&batch, b.batch, p.k * p.n);
    if (c)
        add_addend(&p, &batch, c, y);
    multiply_batch(call, &p, &batch);
    return y;
}

Tensor *matmul(Call *call, const Tensor *a, const Tensor *b, Type type) {
    require(call, a->rank > 0 && b->rank > 0, "A and B must have at least one dimension");
    /* A vector is a row on the left and a column on the right; the result lacks that axis. */
    Stack left = a->rank > 1 ? stack_of(a, type, false) : (Stack){a, type, SCALAR, 1, a->count};
    Stack right = b->rank > 1 ? stack_of(b, type, false) : (Stack){b, type, SCALAR, b->count, 1};
    Tensor *y = multiply_stacks(call, left, right, NULL);
    y->rank -= 2;
    if (a->rank > 1)
        y->dims[y->rank++] = left.rows;
    if (b->rank > 1)
        y->dims[y->rank++] = right.columns;
    return y;
}

static void matmul_kernel(Call *call) {
    const Tensor *a = input(call, 0);
    const Tensor *y = matmul(call, a, input(call, 1), product_type(a->type));
    set_output(call, 0, converted(call, y, a->type));
}

/* ---- Gemm ---- */

typedef struct {
    double alpha, beta;
    Tensor *y;
    const Tensor *c; /* of y's type, or NULL */
    Layout layout;
} Scaling;

static bool is_whole(double x) { return x > -0x1p63 && x < 0x1p63 && x == (double)(int64_t)x; }

static void scale_floats(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Scaling *s = context;
    for (Walk w = walk(&s->layout, begin, end, INT64_MAX); next_run(&w);) {
        float *y = element(s->y, w.position);
        const float *c = s->c ? element(s->c, w.offset[0]) : NULL;
        for (int64_t i = 0; i < w.length; i++)
            y[i] = (float)(c ? s->alpha * y[i] + s->beta * c[i * w.step[0]] : s->alpha * y[i]);
    }
}

static void scale_doubles(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Scaling *s = context;
    for (Walk w = walk(&s->layout, begin, end, INT64_MAX); next_run(&w);) {
        double *y = element(s->y, w.position);
        const double *c = s->c ? element(s->c, w.offset[0]) : NULL;
        for (int64_t i = 0; i < w.length; i++)
            y[i] = c ? s->alpha * y[i] + s->beta * c[i * w.step[0]] : s->alpha * y[i];
    }
}

static void scale_integers(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Scaling *s = context;
    uint64_t alpha = (uint64_t)(int64_t)s->alpha, beta = (uint64_t)(int64_t)s->beta;
    for (Walk w = walk(&s->layout, begin, end, INT64_MAX); next_run(&w);) {
        uint64_t *y = element(s->y, w.position);
        const uint64_t *c = s->c ? element(s->c, w.offset[0]) : NULL;
        for (int64_t i = 0; i < w.length; i++)
            y[i] = alpha * y[i] + (c ? beta * c[i * w.step[0]] : 0);
    }
}

/* alpha y + beta c, in place if it can be. Integers stay exact unless a factor has a fraction. */
static const Tensor *scaled(Call *call, Type type, Tensor *y, double alpha, const Tensor *c,
                            double beta) {
    if (y->type == TYPE_INT64 && !(is_whole(alpha) && is_whole(beta))) {
        const Tensor *product = converted(call, y, type);
        y = new_tensor(call, TYPE_DOUBLE, y->shape);
        load_doubles(type, product->data, 1, y->count, y->data);
    }
    Scaling s = {alpha, beta, y, c ? converted(call, c, y->type) : NULL, {y->shape}};
    add_broadcast(&s.layout, c ? c->shape : SCALAR);
    coalesce(&s.layout);
    Task task = y->type == TYPE_FLOAT    ? scale_floats
                : y->type == TYPE_DOUBLE ? scale_doubles
                                         : scale_integers;
    parallel_for(call, y->count, 2, task, &s);
    return y;
}

static void gemm(Call *call) {
    const Tensor *a = input(call, 0), *b = input(call, 1), *c = optional_input(call, 2);
    if (call->version < 29)
        require_rank(call, a, 2, "A");
    require(call, a->rank > 0, "A must have at least one dimension");
    require_rank(call, b, 2, "B");
    Type type = product_type(a->type);
    Stack left = a->rank > 1 ? stack_of(a, type, attr_int(call, "transA") != 0)
                             : (Stack){a, type, SCALAR, 1, a->count};
    Stack right = stack_of(b, type, attr_int(call, "transB") != 0);
    Shape shape = left.batch;
    if (a->rank > 1)
        push_dim(call, &shape, left.rows);
    push_dim(call, &shape, right.columns);
    if (c && !attr_int_or(call, "broadcast", 1))
        require_shape(call, c, shape, "without broadcast=1, C");
    if (c)
        require_broadcasts_to(call, c, shape, "C");

    double alpha = attr_float(call, "alpha"), beta = c ? attr_float(call, "beta") : 0;
    if (beta == 0)
        c = NULL;
    bool is_row = c && c->rank > 0 && c->count == right.columns && c->dims[c->rank - 1] == c->count;
    bool is_bias = c && alpha == 1 && beta == 1 && (is_row || c->count == shape_count(call, shape));
    Tensor *y = multiply_stacks(call, left, right, is_bias ? converted(call, c, type) : NULL);
    y->shape = shape;
    bool done = is_bias || (alpha == 1 && !c);
    set_output(call, 0,
               converted(call, done ? y : scaled(call, a->type, y, alpha, c, beta), a->type));
}

KERNELS({"MatMul", 1, 13, matmul_kernel}, {"Gemm", 1, 29, gemm})
