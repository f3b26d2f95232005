/* The runtime's one matrix product, y = a b + c, in float32, double or wrapping integers. The
 * result has the same bits for any number of threads. Steps are in elements. */
#pragma once
#include "core/kernel.h"
#include "fast/product.h"

/* For quantized codes, in half the steps: each element of a and b holds two int16, whose products
 * are both added. c and y are wrapping int32. */
#define TYPE_PAIRS TYPE_INT32

typedef struct {
    const void *data;
    int64_t row_step, column_step;
} Matrix;

typedef struct {
    Type type;       /* of every operand: one that product_type gives, or TYPE_PAIRS */
    int64_t m, n, k; /* a is m x k, and b is k x n */
    /* A row-major a is read in place at full speed, so weights on the left need no packing. */
    Matrix a, b;
    /* Optional. A step of 0 broadcasts it, as for a bias; its column step must be 0 or 1.
     * To accumulate, give y itself. */
    Matrix c;
    void *y;
    int64_t y_step; /* between rows */
    /* Optional, for float32 and pairs, and then b is not read: element (i, j) of b at
     * panel_index(k, i, j), with zeros to fill the last panel. From pack_panels, or written by the
     * caller. */
    const float *panels;
} Product;

/* The type in which a product of `type` is computed. */
Type product_type(Type type);

/* Shares the work among threads. */
void multiply(Call *call, const Product *product);

/* A product for each position of `batch`, whose operands give the offsets of a, b (or its panels)
 * and, if there is a third, c. The results are m * y_step apart. */
void multiply_batch(Call *call, const Product *product, const Layout *batch);

/* numpy.matmul of two tensors of one numeric type, computed and returned in `type`.
 * Uses the node's cache if b is a constant. */
Tensor *matmul(Call *call, const Tensor *a, const Tensor *b, Type type);

/* ---- Inside a parallel_for task ---- */

enum { PRODUCT_WORKSPACE = MAX_DEPTH * 16 * PANEL };

/* PRODUCT_WORKSPACE floats for each worker. */
float *product_workspaces(Call *call);

/* On this thread alone; cannot fail. The workspace may be NULL if b is in panels. Without panels,
 * the order of summation depends on m and n, so do not cut those by the number of threads. */
void multiply_in_task(const Product *product, float *workspace);

/* ---- Panels ---- */

/* So few rows of a read b as fast where it lies. */
enum { FEW_ROWS = 3 };

static inline int64_t panel_index(int64_t k, int64_t i, int64_t j) {
    return (j / PANEL * k + i) * PANEL + j % PANEL;
}

static inline int64_t panels_size(int64_t k, int64_t n) {
    return (n + PANEL - 1) / PANEL * PANEL * k;
}

/* Writes panels_size(k, n) floats, on this thread; cannot fail. */
void pack_panels(Matrix b, int64_t k, int64_t n, float *panels);

/* The panels of `count` float32 matrices that lie k * n apart, as (count, panels, k, PANEL). */
Tensor *new_panels(Call *call, Matrix b, int64_t count, int64_t k, int64_t n);
