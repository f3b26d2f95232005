#include "ops/quantization/linear.h"
#include "tuned/vector/quantize.h"

static void convert_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const LinearJob *job = context;
    const FastQuantize *fast = FAST(fast_quantize);
    Type from = job->x->type, to = job->y->type;
    for (int64_t at = begin, count; at < end; at += count) {
        Stretch s = stretch_at(&job->granularity, at);
        Affine affine = {element(job->scale, s.first), job->zero_point + s.first, s.step};
        count = min_int(s.count, end - at);
        if (is_integer(to))
            fast->quantize(from, element(job->x, at), job->precision, affine, to,
                           element(job->y, at), count);
        else
            fast->dequantize(from, element(job->x, at), affine, to, element(job->y, at), count);
    }
}

static bool take_quantization(Call *call, LinearJob *job) {
    if (!fits_float(job->precision) || !fits_float(job->x->type) || !is_integer(job->y->type))
        return false;
    job->scale = converted(call, job->scale, TYPE_FLOAT);
    parallel_for(call, job->x->count, 1, convert_range, job);
    return true;
}

static bool take_dequantization(Call *call, LinearJob *job) {
    if (!is_integer(job->x->type))
        return false;
    parallel_for(call, job->x->count, 1, convert_range, job);
    return true;
}

typedef struct {
    const float *x;
    float *ranges; /* for each worker; each starts as [0, 0] */
} RangeJob;

static void widen_range(void *context, int64_t begin, int64_t end, int worker) {
    const RangeJob *job = context;
    FAST(fast_quantize)->widen_range(job->x + begin, end - begin, job->ranges + 2 * worker);
}

static bool take_value_range(Call *call, const Tensor *x, float *range) {
    float *ranges = SCRATCH(call, float, 2 * call->threads);
    parallel_for(call, x->count, 1, widen_range, &(RangeJob){x->data, ranges});
    FAST(fast_quantize)->widen_range(ranges, 2 * call->threads, range);
    return true;
}

TAKES(quantization, take_quantization)
TAKES(dequantization, take_dequantization)
TAKES(value_range, take_value_range)
