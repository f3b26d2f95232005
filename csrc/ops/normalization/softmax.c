/* Softmax, LogSoftmax and Hardmax. */
#include "ops/normalization/softmax.h"
#include "fast/softmax.h"
#include "ops/math/scalar.h"
#include "ops/reduce/bundle.h"
#include "ops/reduce/order.h"
#include "ops/tensor/transpose.h"

enum { FEW_COLUMNS = 7, LONG_COLUMN = 32 };

typedef struct {
    Bundling plan;
    bool logarithm;
    Tensor *y;
    const FastSoftmax *fast; /* or NULL */
} SoftmaxJob;

/* The maximum is subtracted so that exp never overflows. Its own term, exactly 1, is kept out of
 * the sum, so that the logarithm of a probability near 1 keeps its digits. */
static void softmax_bundle(const SoftmaxJob *job, const Bundle *bundle, int64_t start) {
    double top[BUNDLE], rest[BUNDLE], x[BLOCK];
    bool top_seen[BUNDLE];
    for (int64_t i = 0; i < bundle->count; i++) {
        top[i] = -INFINITY;
        rest[i] = 0;
        top_seen[i] = false;
    }
    for (Block b = {0}; next_block(bundle, &b);) {
        load_doubles(bundle->type, term_at(bundle, b.line, b.term), 1, b.count, x);
        for (int64_t j = 0, i = b.line; j < b.count; j++, i += b.across)
            top[i] = maximum(top[i], x[j]);
    }
    for (Block b = {0}; next_block(bundle, &b);) {
        load_doubles(bundle->type, term_at(bundle, b.line, b.term), 1, b.count, x);
        for (int64_t j = 0, i = b.line; j < b.count; j++, i += b.across) {
            if (x[j] - top[i] == 0 && !top_seen[i])
                top_seen[i] = true;
            else
                rest[i] += exp(x[j] - top[i]);
        }
    }
    for (int64_t i = 0; job->logarithm && i < bundle->count; i++)
        rest[i] = log1p(rest[i]);
    for (Block b = {0}; next_block(bundle, &b);) {
        load_doubles(bundle->type, term_at(bundle, b.line, b.term), 1, b.count, x);
        for (int64_t j = 0, i = b.line; j < b.count; j++, i += b.across)
            x[j] = job->logarithm ? x[j] - top[i] - rest[i] : exp(x[j] - top[i]) / (1 + rest[i]);
        store_doubles(bundle->type, x, b.count,
                      element(job->y, start + term_offset(bundle, b.line, b.term)));
    }
}

static void softmax_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const SoftmaxJob *job = context;
    for (int64_t index = begin; index < end; index++) {
        BundlePlace place;
        Bundle bundle = bundle_at(&job->plan, index, &place);
        if (job->fast)
            job->fast->bundle(&bundle, job->logarithm, element(job->y, place.element));
        else
            softmax_bundle(job, &bundle, place.element);
    }
}

static Tensor *softmax_in_bundles(Call *call, const Tensor *x, AxisSplit split, bool logarithm,
                                  const FastSoftmax *fast) {
    Tensor *y = new_tensor(call, x->type, x->shape);
    if (x->count == 0)
        return y;
    SoftmaxJob job = {bundling(x, split, false), logarithm, y, fast};
    parallel_for(call, job.plan.count, 2 * bundle_size(&job.plan), softmax_range, &job);
    return y;
}

const Tensor *apply_softmax(Call *call, const Tensor *x, AxisSplit split, bool logarithm) {
    const FastSoftmax *fast = x->type == TYPE_DOUBLE ? NULL : FAST(fast_softmax);
    if (!fast || split.inner < 2 || split.inner > FEW_COLUMNS || split.length < LONG_COLUMN)
        return softmax_in_bundles(call, x, split, logarithm, fast);
    /* A few columns would leave most lanes idle, so they become rows. */
    const Tensor *columns = reshaped(call, x, SHAPE(split.outer, split.length, split.inner));
    AxisSplit as_rows = {split.outer * split.inner, split.length, 1};
    const Tensor *rows =
        softmax_in_bundles(call, axis_moved(call, columns, 1, 2), as_rows, logarithm, fast);
    return reshaped(call, axis_moved(call, rows, 2, 1), x->shape);
}

/* Before version 13 the input is a matrix, whose rows hold all the axes from `axis` on. */
static AxisSplit split_input(Call *call, const Tensor *x) {
    AxisSplit split = split_at_axis(x, normalize_axis(call, attr_int(call, "axis"), x->rank));
    return call->version < 13 ? (AxisSplit){split.outer, split.length * split.inner, 1} : split;
}

static void softmax(Call *call) {
    const Tensor *x = input(call, 0);
    set_output(call, 0, apply_softmax(call, x, split_input(call, x), false));
}

static void log_softmax(Call *call) {
    const Tensor *x = input(call, 0);
    set_output(call, 0, apply_softmax(call, x, split_input(call, x), true));
}

static void hardmax(Call *call) {
    const Tensor *x = input(call, 0);
    AxisSplit split = split_input(call, x);
    Tensor *y = new_zeros(call, x->type, x->shape);
    set_output(call, 0, y);
    if (x->count == 0)
        return;
    const int64_t *first =
        find_extremes(call, x, split, false, false, SHAPE(split.outer, split.inner))->data;
    for (int64_t outer = 0; outer < split.outer; outer++)
        for (int64_t inner = 0; inner < split.inner; inner++)
            set_double(y, (outer * split.length + *first++) * split.inner + inner, 1);
}

KERNELS({"Softmax", 1, 13, softmax}, {"LogSoftmax", 1, 13, log_softmax},
        {"Hardmax", 1, 13, hardmax})
