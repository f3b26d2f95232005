#include "ops/math/elementwise.h"

enum { ELEMENT_COST = 16 };

typedef struct {
    const Unary *op;
    const Tensor *x;
    Tensor *y;
    double parameters[2];
} UnaryJob;

typedef struct {
    const Binary *op;
    const Tensor *a, *b;
    Tensor *y;
    Layout layout;
} BinaryJob;

static void unary_block(const UnaryJob *job, int64_t at, int64_t count) {
    const Unary *op = job->op;
    const double *parameters = job->parameters;
    Type type = job->x->type;
    if (is_real(type) || !op->integer) {
        double x[BLOCK];
        load_doubles(type, element(job->x, at), 1, count, x);
        for (int64_t i = 0; i < count; i++)
            x[i] = op->real ? op->real(x[i]) : op->parametric(x[i], parameters[0], parameters[1]);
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
    for (int64_t at = begin; at < end; at += BLOCK)
        unary_block(job, at, min_int(BLOCK, end - at));
}

void read_parameters(Call *call, const Unary *op, double *parameters) {
    for (int i = 0; i < 2; i++)
        parameters[i] = op->attributes[i] ? attr_float(call, op->attributes[i]) : 0;
}

Tensor *apply_unary(Call *call, const Unary *op, const Tensor *x) {
    UnaryJob job = {op, x, new_tensor(call, op->predicate ? TYPE_BOOL : x->type, x->shape)};
    read_parameters(call, op, job.parameters);
    parallel_for(call, x->count, ELEMENT_COST, unary_range, &job);
    return job.y;
}

static void binary_block(const BinaryJob *job, const Walk *w) {
    const Binary *op = job->op;
    const void *a = element(job->a, w->offset[0]), *b = element(job->b, w->offset[1]);
    void *out = element(job->y, w->position);
    if (is_real(job->a->type) || !op->integer) {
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
    for (Walk w = walk(&job->layout, begin, end, BLOCK); next_run(&w);)
        binary_block(job, &w);
}

Tensor *apply_binary(Call *call, const Binary *op, const Tensor *a, const Tensor *b) {
    Shape shape = broadcast_shapes(call, a->shape, b->shape);
    BinaryJob job = {
        op, a, b, new_tensor(call, op->predicate ? TYPE_BOOL : a->type, shape), {shape}};
    add_broadcast(&job.layout, a->shape);
    add_broadcast(&job.layout, b->shape);
    coalesce(&job.layout);
    parallel_for(call, job.y->count, ELEMENT_COST, binary_range, &job);
    return job.y;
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
