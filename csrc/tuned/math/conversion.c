/* Conversions between number types, for the pairs that have a vector loop. */
#include "tuned/vector/conversion.h"
#include "core/kernel.h"

typedef struct {
    const Tensor *x;
    Tensor *y;
} Job;

static bool convert(const Job *job, int64_t begin, int64_t end) {
    return FAST(fast_conversion)
        ->convert(job->x->type, element(job->x, begin), job->y->type, element(job->y, begin),
                  end - begin);
}

static void convert_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    convert(context, begin, end);
}

static bool take_conversion(Call *call, const Tensor *x, Tensor *y) {
    Job job = {x, y};
    if (!convert(&job, 0, 0))
        return false;
    parallel_for(call, x->count, 4, convert_range, &job);
    return true;
}

TAKES(conversion, take_conversion)
