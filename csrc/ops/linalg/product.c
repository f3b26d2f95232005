#include "ops/linalg/product.h"

Type product_type(Type type) {
    return type == TYPE_DOUBLE ? TYPE_DOUBLE : is_real(type) ? TYPE_FLOAT : TYPE_INT64;
}

static int64_t index_in(Matrix x, int64_t i, int64_t j) {
    return i * x.row_step + j * x.column_step;
}

static double real_entry(const Product *p, int64_t i, int64_t j) {
    double sum = 0;
    for (int64_t l = 0; l < p->k; l++)
        sum += real_at(p->type, p->a.data, index_in(p->a, i, l)) *
               real_at(p->type, p->b.data, index_in(p->b, l, j));
    return p->c.data ? sum + real_at(p->type, p->c.data, index_in(p->c, i, j)) : sum;
}

/* Unsigned, so that it wraps. */
static uint64_t integer_entry(const Product *p, int64_t i, int64_t j) {
    const uint64_t *a = p->a.data, *b = p->b.data, *c = p->c.data;
    uint64_t sum = c ? c[index_in(p->c, i, j)] : 0;
    for (int64_t l = 0; l < p->k; l++)
        sum += a[index_in(p->a, i, l)] * b[index_in(p->b, l, j)];
    return sum;
}

void multiply_row(const Product *p, int64_t i) {
    for (int64_t j = 0; j < p->n; j++)
        if (p->type == TYPE_INT64)
            ((uint64_t *)p->y)[i * p->y_step + j] = integer_entry(p, i, j);
        else
            put_real(p->type, p->y, i * p->y_step + j, real_entry(p, i, j));
}

void multiply_batch(Call *call, const Product *product, const Layout *batch) {
    if (product->m == 0 || product->n == 0 || TAKEN(products, call, product, batch))
        return;
    for (Walk w = walk(batch, 0, shape_count(call, batch->shape), 1); next_run(&w);) {
        Product p = *product;
        p.a.data = advanced(p.a.data, p.type, w.offset[0]);
        p.b.data = advanced(p.b.data, p.type, w.offset[1]);
        p.c.data = p.c.data ? advanced(p.c.data, p.type, w.offset[2]) : NULL;
        p.y = (void *)advanced(p.y, p.type, w.position * p.m * p.y_step);
        for (int64_t i = 0; i < p.m; i++) {
            check_interrupt(call);
            multiply_row(&p, i);
        }
    }
}

void multiply(Call *call, const Product *product) {
    multiply_batch(call, product, &(Layout){.operands = 2});
}
