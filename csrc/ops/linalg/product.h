/* The runtime's one matrix product, y = a b + c, in float32, double or wrapping integers. The
 * result has the same bits for any number of threads. Steps are in elements. */
#pragma once
#include "core/kernel.h"

typedef struct {
    const void *data;
    int64_t row_step, column_step;
} Matrix;

typedef struct {
    Type type;       /* of every operand: one that product_type gives */
    int64_t m, n, k; /* a is m x k, and b is k x n */
    Matrix a, b;
    /* Optional. A step of 0 broadcasts it, as for a bias; its column step must be 0 or 1.
     * To accumulate, give y itself. */
    Matrix c;
    void *y;
    int64_t y_step; /* between rows */
} Product;

/* So many elements further on. */
static inline const void *advanced(const void *data, Type type, int64_t count) {
    return (const char *)data + count * type_size(type);
}

/* The type in which a product of `type` is computed. */
Type product_type(Type type);

void multiply(Call *call, const Product *product);

/* A product for each position of `batch`, whose operands give the offsets of a, b and, if there is
 * a third, c. The results are m * y_step apart. */
void multiply_batch(Call *call, const Product *product, const Layout *batch);

/* numpy.matmul of two tensors of one numeric type, computed and returned in `type`. */
Tensor *matmul(Call *call, const Tensor *a, const Tensor *b, Type type);

/* Row i of y. Floats are summed in double. Cannot fail. */
void multiply_row(const Product *product, int64_t i);

/* A stack of matrices, as an operand of MatMul or Gemm. */
typedef struct {
    const Tensor *tensor;
    Type type; /* that the product is computed in */
    Shape batch;
    int64_t rows, columns;
    bool transposed;
} Stack;

Matrix first_matrix(Call *call, const Stack *stack);
/* Adds an operand to a batch, whose matrices lie `matrix_size` apart. */
void add_stack(Layout *layout, Shape batch, int64_t matrix_size);
/* Sets a product's c, which is one row or has the shape of y. */
void add_addend(Product *product, Layout *batch, const Tensor *c, const Tensor *y);

OFFER(products, const Product *product, const Layout *batch);
/* y = a b + c, as (batch..., m, n), which is not empty. `c` may be NULL. */
OFFER(stack_product, Stack a, Stack b, const Tensor *c, Tensor *y);
