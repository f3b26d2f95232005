/* Cuts the lines along an axis into bundles, which are the items of work for threads. The cuts
 * depend on the shape alone. */
#pragma once
#include "core/kernel.h"
#include "tuned/vector/reduce.h"

typedef struct {
    const Tensor *x;
    AxisSplit split;
    int64_t piece, pieces; /* each line is cut into `pieces` of this length, the last one shorter */
    int64_t width, count;  /* the lines in a full bundle, and the number of bundles */
} Bundling;

/* `x` must not be empty. With `cut`, long lines are cut into pieces. */
Bundling bundling(const Tensor *x, AxisSplit split, bool cut);

/* The position of a bundle's first element in x, of its first line in (outer, inner), and of its
 * first piece in (outer, pieces, inner). */
typedef struct {
    int64_t element, line, piece;
} BundlePlace;

Bundle bundle_at(const Bundling *plan, int64_t index, BundlePlace *place);

static inline int64_t bundle_size(const Bundling *plan) { return plan->width * plan->piece; }

/* The position, from the bundle's start, of term k of line i. */
static inline int64_t term_offset(const Bundle *bundle, int64_t i, int64_t k) {
    return bundle->step == 1 ? i * bundle->length + k : k * bundle->step + i;
}

static inline const void *term_at(const Bundle *bundle, int64_t i, int64_t k) {
    return (const char *)bundle->x + term_offset(bundle, i, k) * type_size(bundle->type);
}

/* Visits a bundle in the order of memory, at most BLOCK adjacent elements at a time. Element j of
 * a block is term `term + j * along` of line `line + j * across`. */
typedef struct {
    int64_t line, term, count;
    int64_t along, across;
} Block;

/* Start from a block of zeros. */
static inline bool next_block(const Bundle *bundle, Block *block) {
    bool rows = bundle->step == 1;
    int64_t *minor = rows ? &block->term : &block->line;
    int64_t *major = rows ? &block->line : &block->term;
    int64_t minors = rows ? bundle->length : bundle->count;
    *minor += block->count;
    if (*minor == minors) {
        *minor = 0;
        ++*major;
    }
    block->count = min_int(BLOCK, minors - *minor);
    block->along = rows;
    block->across = !rows;
    return *major < (rows ? bundle->count : bundle->length);
}
