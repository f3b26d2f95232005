#include "tuned/reduce/bundle.h"

enum {
    BUNDLE_ELEMENTS = 16 << 10,
    SHORTEST_PIECE = 256, /* so that the pieces' results are few beside their terms */
};

Bundling bundling(const Tensor *x, AxisSplit split, bool cut) {
    Bundling plan = {x, split, split.length, 1, min_int(split.inner, BUNDLE)};
    if (cut)
        plan.piece = min_int(split.length, max_int(BUNDLE_ELEMENTS / plan.width, SHORTEST_PIECE));
    plan.pieces = ceil_divide(split.length, plan.piece);
    if (split.inner == 1) {
        plan.width = max_int(1, min_int(BUNDLE_ELEMENTS / split.length, BUNDLE));
        plan.count = ceil_divide(split.outer, plan.width) * plan.pieces;
    } else {
        plan.count = split.outer * plan.pieces * ceil_divide(split.inner, plan.width);
    }
    return plan;
}

Bundle bundle_at(const Bundling *plan, int64_t index, BundlePlace *place) {
    AxisSplit split = plan->split;
    int64_t outer, piece, inner = 0, count;
    if (split.inner == 1) {
        piece = index % plan->pieces;
        outer = index / plan->pieces * plan->width;
        count = min_int(plan->width, split.outer - outer);
    } else {
        int64_t across = ceil_divide(split.inner, plan->width);
        inner = index % across * plan->width;
        piece = index / across % plan->pieces;
        outer = index / across / plan->pieces;
        count = min_int(plan->width, split.inner - inner);
    }
    int64_t term = piece * plan->piece;
    *place = (BundlePlace){.element = (outer * split.length + term) * split.inner + inner,
                           .line = outer * split.inner + inner,
                           .piece = (outer * plan->pieces + piece) * split.inner + inner};
    return (Bundle){plan->x->type, element(plan->x, place->element), count,
                    min_int(plan->piece, split.length - term), split.inner};
}
