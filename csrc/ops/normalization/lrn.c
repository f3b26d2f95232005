/* LRN. Each region is summed afresh: a sliding sum would lose small channels after a large one. */
#include "core/kernel.h"
#include <math.h>

typedef struct {
    const Tensor *x;
    Tensor *y;
    AxisSplit split;
    int64_t size;
    double alpha, beta, bias;
} Response;

/* 0.75, the default and by far the most common exponent, is much quicker by square roots. */
static double power(double base, double beta) {
    return beta == 0.75 && base >= 0 ? sqrt(base) * sqrt(sqrt(base)) : pow(base, beta);
}

/* `plane` counts through batches and channels; the block starts `at` elements into it. */
static void respond(const Response *job, int64_t plane, int64_t at, int64_t count) {
    int64_t inner = job->split.inner, c = plane % job->split.length;
    int64_t first = plane - min_int(c, (job->size - 1) / 2);
    int64_t last = plane + min_int(job->split.length - 1 - c, job->size / 2);
    double square_sum[BLOCK] = {0}, x[BLOCK];
    for (int64_t other = first; other <= last; other++) {
        load_doubles(job->x->type, element(job->x, other * inner + at), 1, count, x);
        for (int64_t i = 0; i < count; i++)
            square_sum[i] += x[i] * x[i];
    }
    load_doubles(job->x->type, element(job->x, plane * inner + at), 1, count, x);
    double weight = job->alpha / (double)job->size;
    for (int64_t i = 0; i < count; i++)
        x[i] /= power(job->bias + weight * square_sum[i], job->beta);
    store_doubles(job->y->type, x, count, element(job->y, plane * inner + at));
}

static void response_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Response *job = context;
    for (int64_t plane = begin; plane < end; plane++)
        for (int64_t at = 0; at < job->split.inner; at += BLOCK)
            respond(job, plane, at, min_int(BLOCK, job->split.inner - at));
}

static void lrn(Call *call) {
    const Tensor *x = input(call, 0);
    require(call, x->rank >= 2, "X must have batch and channel axes, but has shape %s",
            shape_text(x->shape).text);
    Response job = {x,
                    output(call, 0, x->type, x->shape),
                    split_at_axis(x, 1),
                    attr_int(call, "size"),
                    attr_float(call, "alpha"),
                    attr_float(call, "beta"),
                    attr_float(call, "bias")};
    require(call, job.size > 0, "size is %" PRId64 ", but must be positive", job.size);
    if (x->count > 0)
        parallel_for(call, job.split.outer * job.split.length, 16 * job.split.inner, response_range,
                     &job);
}

KERNELS({"LRN", 1, 13, lrn})
