#include "core/kernel.h"
#include <math.h>

/* A larger matrix is shared among the threads, and its elimination can be interrupted. */
enum { LARGEST_IN_TASK = 1024 };

typedef struct {
    const Tensor *x;
    int64_t size;
    double *y, *workspaces;
    Call *call; /* unless the matrices are tasks */
} Job;

/* The row, from `column` down, with the largest element in that column. A NaN wins. */
static int64_t pivot_row(const double *a, int64_t size, int64_t column) {
    int64_t best = column;
    for (int64_t i = column + 1; i < size; i++)
        if (fabs(a[i * size + column]) > fabs(a[best * size + column]) ||
            isnan(a[i * size + column]))
            best = i;
    return best;
}

static void subtract_row(double *restrict row, const double *restrict pivot, double factor,
                         int64_t count) {
    for (int64_t j = 0; j < count; j++)
        row[j] -= factor * pivot[j];
}

typedef struct {
    double *pivot;      /* on the diagonal */
    int64_t size, rest; /* of a whole row, and of its part after the pivot */
} Elimination;

/* Counts rows from the one below the pivot's. */
static inline void eliminate_rows(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Elimination e = *(const Elimination *)context;
    for (int64_t i = begin; i < end; i++) {
        double *row = e.pivot + (i + 1) * e.size;
        subtract_row(row + 1, e.pivot + 1, *e.pivot == 0 ? 0 : *row / *e.pivot, e.rest);
    }
}

/* Gaussian elimination, in place. The exponent is kept apart, so no partial product overflows.
 * `call` is NULL within a task. */
static double determinant(Call *call, double *a, int64_t size) {
    double fraction = 1;
    long exponent = 0;
    for (int64_t k = 0; k < size; k++) {
        double *top = a + k * size, *best = a + pivot_row(a, size, k) * size;
        for (int64_t j = k; best != top && j < size; j++) {
            double held = top[j];
            top[j] = best[j];
            best[j] = held;
        }
        int shift = 0;
        fraction = frexp(fraction * (best == top ? top[k] : -top[k]), &shift);
        exponent += shift;
        Elimination e = {top + k, size, size - k - 1};
        if (call) {
            check_interrupt(call);
            parallel_for(call, e.rest, e.rest, eliminate_rows, &e);
        } else {
            eliminate_rows(&e, 0, e.rest, 0);
        }
    }
    return fraction == 0 ? 0 : scalbln(fraction, exponent);
}

static void determinants(void *context, int64_t begin, int64_t end, int worker) {
    const Job *job = context;
    int64_t count = job->size * job->size;
    double *a = job->workspaces + worker * count;
    for (int64_t i = begin; i < end; i++) {
        load_doubles(job->x->type, element(job->x, i * count), 1, count, a);
        job->y[i] = determinant(job->call, a, job->size);
    }
}

static void det(Call *call) {
    const Tensor *x = input(call, 0);
    require(call, x->rank >= 2 && x->dims[x->rank - 1] == x->dims[x->rank - 2],
            "X must hold square matrices, but has shape %s", shape_text(x->shape).text);
    Shape shape = x->shape;
    shape.rank -= 2;
    Job job = {x, x->dims[shape.rank], output_doubles(call, 0, x->type, shape)};
    int64_t count = shape_count(call, shape);
    if (count == 0)
        return;
    bool large = job.size > LARGEST_IN_TASK;
    int64_t workers = large ? 1 : call->threads;
    job.call = large ? call : NULL;
    job.workspaces = new_tensor(call, TYPE_DOUBLE, SHAPE(workers, job.size, job.size))->data;
    if (large)
        determinants(&job, 0, count, 0);
    else
        parallel_for(call, count, (job.size + 4) * job.size * job.size, determinants, &job);
}

KERNELS({"Det", 11, 22, det})
