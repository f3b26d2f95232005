/* The matrix product on vector kernels. Its result has the same bits for any number of threads. */
#pragma once
#include "ops/linalg/product.h"
#include "tuned/vector/product.h"

/* For quantized codes, in half the steps: each element of a and b holds two int16, whose products
 * are both added. c and y are wrapping int32. */
#define TYPE_PAIRS TYPE_INT32

/* Optionally, for float32 and pairs, b is packed and then not read: element (i, j) is at
 * panel_index(k, i, j) of `panels`, with zeros to fill the last panel. A batch's offsets of b are
 * then those of the panels. A row-major a is read in place at full speed. */
void multiply_panels(Call *call, const Product *product, const float *panels, const Layout *batch);

/* ---- Inside a parallel_for task ---- */

enum { PRODUCT_WORKSPACE = MAX_DEPTH * 16 * PANEL };

/* PRODUCT_WORKSPACE floats for each worker. */
float *product_workspaces(Call *call);

static inline float *workspace_of(float *workspaces, int worker) {
    return workspaces + (int64_t)worker * PRODUCT_WORKSPACE;
}

/* On this thread alone; cannot fail. The workspace may be NULL if b is in panels. Without panels,
 * the order of summation depends on m and n, so do not cut those by the number of threads. */
void multiply_in_task(const Product *product, const float *panels, float *workspace);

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
