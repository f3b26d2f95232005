/* CumSum, CumProd and LogCumSumExp. The running value is never rounded to the element type. */
#include "ops/math/scalar.h"
#include "ops/reduce/bundle.h"

typedef enum { SUM, PRODUCT, LOG_SUM_EXP } Accumulation;

typedef struct {
    Bundling plan;
    Accumulation kind;
    bool exclusive, reverse;
    Tensor *y;
    const FastReduce *fast; /* or NULL */
} Scan;

/* Equal infinities are set apart, since their difference is NaN. */
static double log_add_exp(double a, double b) {
    return a == b ? a + M_LN2 : maximum(a, b) + log1p(exp(-fabs(a - b)));
}

static inline double accumulate(Accumulation kind, double total, double x) {
    return kind == SUM ? total + x : kind == PRODUCT ? total * x : log_add_exp(total, x);
}

/* Where a block lies in the bundle. In reverse, the terms of each line are mirrored. */
static int64_t block_offset(const Scan *scan, const Bundle *bundle, const Block *b) {
    int64_t terms = b->along ? b->count : 1;
    return term_offset(bundle, b->line, scan->reverse ? bundle->length - b->term - terms : b->term);
}

static void scan_reals(const Scan *scan, const Bundle *bundle, int64_t start) {
    /* The first element is copied as it is, and only a negative zero adds nothing to either zero.
     */
    const double identities[] = {scan->exclusive ? 0.0 : -0.0, 1, -INFINITY};
    double totals[BUNDLE], x[BLOCK];
    for (int64_t i = 0; i < bundle->count; i++)
        totals[i] = identities[scan->kind];
    for (Block b = {0}; next_block(bundle, &b);) {
        int64_t at = start + block_offset(scan, bundle, &b);
        load_doubles(bundle->type, element(scan->plan.x, at), 1, b.count, x);
        for (int64_t j = 0, i = b.line; j < b.count; j++, i += b.across) {
            double *term = &x[scan->reverse && b.along ? b.count - 1 - j : j], before = totals[i];
            totals[i] = accumulate(scan->kind, before, *term);
            *term = scan->exclusive ? before : totals[i];
        }
        store_doubles(bundle->type, x, b.count, element(scan->y, at));
    }
}

static void scan_integers(const Scan *scan, const Bundle *bundle, int64_t start) {
    int64_t totals[BUNDLE], x[BLOCK];
    for (int64_t i = 0; i < bundle->count; i++)
        totals[i] = scan->kind == PRODUCT;
    for (Block b = {0}; next_block(bundle, &b);) {
        int64_t at = start + block_offset(scan, bundle, &b);
        load_ints(bundle->type, element(scan->plan.x, at), 1, b.count, x);
        for (int64_t j = 0, i = b.line; j < b.count; j++, i += b.across) {
            int64_t *term = &x[scan->reverse && b.along ? b.count - 1 - j : j], before = totals[i];
            totals[i] =
                scan->kind == SUM ? wrapping_add(before, *term) : wrapping_mul(before, *term);
            *term = scan->exclusive ? before : totals[i];
        }
        store_ints(bundle->type, x, b.count, element(scan->y, at));
    }
}

static void scan_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Scan *scan = context;
    for (int64_t index = begin; index < end; index++) {
        BundlePlace place;
        Bundle bundle = bundle_at(&scan->plan, index, &place);
        if (scan->fast)
            scan->fast->scan(scan->kind == SUM ? FOLD_SUM : FOLD_PRODUCT, &bundle, scan->exclusive,
                             scan->reverse, element(scan->y, place.element));
        else
            (is_real(bundle.type) ? scan_reals : scan_integers)(scan, &bundle, place.element);
    }
}

static void cumulate(Call *call, Accumulation kind, int64_t axis) {
    const Tensor *x = input(call, 0);
    AxisSplit split = split_at_axis(x, normalize_axis(call, axis, x->rank));
    Tensor *y = output(call, 0, x->type, x->shape);
    if (x->count == 0)
        return;
    Scan scan = {bundling(x, split, false), kind, attr_int_or(call, "exclusive", 0),
                 attr_int_or(call, "reverse", 0), y};
    if (is_real(x->type) && split.inner > 1 && kind != LOG_SUM_EXP)
        scan.fast = FAST(fast_reduce);
    parallel_for(call, scan.plan.count, bundle_size(&scan.plan), scan_range, &scan);
}

static int64_t axis_input(Call *call) { return scalar_int(call, input(call, 1), "axis"); }

static void cum_sum(Call *call) { cumulate(call, SUM, axis_input(call)); }
static void cum_prod(Call *call) { cumulate(call, PRODUCT, axis_input(call)); }
static void log_cum_sum_exp(Call *call) { cumulate(call, LOG_SUM_EXP, attr_int(call, "axis")); }

KERNELS({"CumSum", 11, 14, cum_sum}, {"CumProd", 26, 26, cum_prod},
        {"LogCumSumExp", 29, 29, log_cum_sum_exp})
