/* Recurrent layers in float32: R is packed once, and the default cells are vector loops. */
#include "ops/recurrent/layer.h"
#include "tuned/linalg/product.h"
#include "tuned/vector/recurrent.h"

static const Value *pack_recurrence(Call *call, const void *context) {
    const Recurrence *r = context;
    return new_panels(call, (Matrix){r->r->data, 1, r->size}, r->count, r->size, r->size);
}

static bool take_gate_sums(Call *call, Recurrence *r, const Product *p, int64_t first, int count) {
    if (p->type != TYPE_FLOAT || p->m <= FEW_ROWS)
        return false;
    if (!r->notes)
        r->notes = cached(call, r->given, pack_recurrence, r)->data;
    int64_t step = panels_size(r->size, r->size);
    multiply_panels(call, p, (const float *)r->notes + first * step,
                    &(Layout){SHAPE(count), 3, {{0}, {step}, {r->size}}});
    return true;
}

static bool take_default_cell(UNUSED Call *call, CellStage stage, const Cell *cell) {
    FAST(fast_recurrent)->stages[stage](cell);
    return true;
}

TAKES(gate_sums, take_gate_sums)
TAKES(default_cell, take_default_cell)
