/* MatMul and Gemm: a constant B is packed once, and a batch over one B is one tall product. */
#include "tuned/linalg/product.h"

static const Value *pack_stack(Call *call, const void *context) {
    const Stack *b = context;
    return new_panels(call, first_matrix(call, b), shape_count(call, b->batch), b->rows,
                      b->columns);
}

static bool take_stack_product(Call *call, Stack a, Stack b, const Tensor *c, Tensor *y) {
    Layout batch = {y->shape};
    batch.shape.rank -= 2;
    Product p = {y->type,
                 a.rows,
                 b.columns,
                 b.rows,
                 first_matrix(call, &a),
                 .y = y->data,
                 .y_step = b.columns};
    if (shape_count(call, b.batch) == 1 && !a.transposed) { /* one tall matrix */
        p.m = y->count / p.n;
        batch.shape = a.batch = b.batch = SCALAR;
    }
    const float *panels = NULL;
    bool packing_pays = p.n > 1 || b.tensor->type != TYPE_FLOAT;
    if (p.type == TYPE_FLOAT && b.tensor->constant && packing_pays)
        panels = cached(call, b.tensor, pack_stack, &b)->data;
    else
        p.b = first_matrix(call, &b);
    add_stack(&batch, a.batch, p.m * p.k);
    add_stack(&batch, b.batch, panels ? panels_size(p.k, p.n) : p.k * p.n);
    if (c)
        add_addend(&p, &batch, c, y);
    multiply_panels(call, &p, panels, &batch);
    return true;
}

TAKES(stack_product, take_stack_product)
