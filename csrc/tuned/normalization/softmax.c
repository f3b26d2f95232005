#include "ops/normalization/softmax.h"
#include "ops/tensor/transpose.h"
#include "tuned/reduce/bundle.h"
#include "tuned/vector/softmax.h"

enum { FEW_COLUMNS = 7, LONG_COLUMN = 32 };

typedef struct {
    Bundling plan;
    bool logarithm;
    Tensor *y;
} Job;

static void softmax_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Job *job = context;
    for (int64_t index = begin; index < end; index++) {
        BundlePlace place;
        Bundle bundle = bundle_at(&job->plan, index, &place);
        FAST(fast_softmax)->bundle(&bundle, job->logarithm, element(job->y, place.element));
    }
}

static Tensor *in_bundles(Call *call, const Tensor *x, AxisSplit split, bool logarithm) {
    Job job = {bundling(x, split, false), logarithm, new_tensor(call, x->type, x->shape)};
    parallel_for(call, job.plan.count, 2 * bundle_size(&job.plan), softmax_range, &job);
    return job.y;
}

/* A few columns would leave most lanes idle, so they become rows. */
static const Tensor *as_rows(Call *call, const Tensor *x, AxisSplit split, bool logarithm) {
    const Tensor *columns = reshaped(call, x, SHAPE(split.outer, split.length, split.inner));
    AxisSplit rows = {split.outer * split.inner, split.length, 1};
    const Tensor *y = in_bundles(call, axis_moved(call, columns, 1, 2), rows, logarithm);
    return reshaped(call, axis_moved(call, y, 2, 1), x->shape);
}

static bool take_softmax(Call *call, const Tensor *x, AxisSplit split, bool logarithm,
                         const Tensor **y) {
    if (x->type == TYPE_DOUBLE)
        return false;
    bool few = split.inner > 1 && split.inner <= FEW_COLUMNS && split.length >= LONG_COLUMN;
    *y = few ? as_rows(call, x, split, logarithm) : in_bundles(call, x, split, logarithm);
    return true;
}

TAKES(softmax, take_softmax)
