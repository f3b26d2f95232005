/* Running totals, in the order of memory. */
#include "ops/reduce/cumulative.h"
#include "tuned/reduce/bundle.h"

typedef struct {
    Bundling plan;
    Accumulation kind;
    bool exclusive, reverse;
    Tensor *y;
    const FastReduce *fast; /* or NULL */
} Scan;

/* Where a block lies in the bundle. In reverse, the terms of each line are mirrored. */
static int64_t block_offset(const Scan *scan, const Bundle *bundle, const Block *b) {
    int64_t terms = b->along ? b->count : 1;
    return term_offset(bundle, b->line, scan->reverse ? bundle->length - b->term - terms : b->term);
}

static void scan_reals(const Scan *scan, const Bundle *bundle, int64_t start) {
    double totals[BUNDLE], x[BLOCK];
    for (int64_t i = 0; i < bundle->count; i++)
        totals[i] = first_total(scan->kind, scan->exclusive);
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

static bool take_cumulation(Call *call, const Cumulation *c) {
    Scan scan = {bundling(c->x, c->split, false), c->kind, c->exclusive, c->reverse, c->y};
    if (is_real(c->x->type) && c->split.inner > 1 && c->kind != LOG_SUM_EXP)
        scan.fast = FAST(fast_reduce);
    parallel_for(call, scan.plan.count, bundle_size(&scan.plan), scan_range, &scan);
    return true;
}

TAKES(cumulation, take_cumulation)
