/* ArgMax and ArgMin, in the order of memory. */
#include "ops/reduce/order.h"
#include "tuned/reduce/bundle.h"

typedef struct {
    Bundling plan;
    bool least, last;
    int64_t *positions;
    const FastReduce *fast; /* NULL for integers */
} Search;

static void search_bundle(const Search *search, const Bundle *bundle, int64_t *positions) {
    if (search->fast) {
        double extremes[BUNDLE];
        search->fast->fold(search->least ? FOLD_MIN : FOLD_MAX, bundle, NULL, extremes);
        search->fast->find(bundle, extremes, search->last, positions);
        return;
    }
    uint64_t best[BUNDLE];
    bool real = is_real(bundle->type);
    for (Block b = {0}; next_block(bundle, &b);) {
        uint64_t keys[BLOCK];
        load_keys(bundle->type, term_at(bundle, b.line, b.term), 1, b.count, keys);
        for (int64_t j = 0, i = b.line, k = b.term; j < b.count; j++, i += b.across, k += b.along) {
            uint64_t key = search->least && !(real && keys[j] == NAN_KEY) ? ~keys[j] : keys[j];
            if (k == 0 || key > best[i] || (search->last && key == best[i])) {
                best[i] = key;
                positions[i] = k;
            }
        }
    }
}

static void search_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Search *search = context;
    for (int64_t index = begin; index < end; index++) {
        BundlePlace place;
        Bundle bundle = bundle_at(&search->plan, index, &place);
        search_bundle(search, &bundle, search->positions + place.line);
    }
}

static bool take_extremes(Call *call, const Tensor *x, AxisSplit split, bool least, bool last,
                          Tensor *y) {
    Search search = {bundling(x, split, false), least, last, y->data,
                     is_real(x->type) ? FAST(fast_reduce) : NULL};
    parallel_for(call, search.plan.count, bundle_size(&search.plan) / 2, search_range, &search);
    return true;
}

TAKES(extremes, take_extremes)
