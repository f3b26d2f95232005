/* Vector loops for reductions. */
#pragma once
#include "core/types.h"
#include "ops/reduce/steps.h"
#include "tuned/dispatch.h"
#include <math.h>

/* The most lines in a bundle. */
enum { BUNDLE = 1024 };

/* `count` lines of `length` elements, at least one of each. With a step of 1 they are rows, one
 * after another; otherwise they are columns, side by side, with `step` elements between terms. */
typedef struct {
    Type type;
    const void *x;
    int64_t count, length, step;
} Bundle;

/* All take float16, bfloat16, float and double, and compute in double. */
typedef struct {
    /* `centres` may be NULL; `totals` has room for BUNDLE. FOLD_EXP has float's precision only. */
    void (*fold)(Fold fold, const Bundle *bundle, const double *centres, double *totals);
    /* Divides the totals, takes their square roots if asked, and stores them as `type`. */
    void (*store)(Type type, const double *totals, int64_t count, double divisor, bool root,
                  void *y);
    /* Where each line's first or last element equal to its target is. NaN equals NaN. */
    void (*find)(const Bundle *bundle, const double *targets, bool last, int64_t *positions);
    /* Running sums or products of columns, laid out in y as the bundle is. */
    void (*scan)(Fold fold, const Bundle *columns, bool exclusive, bool reverse, void *y);
} FastReduce;

DECLARE_WIDE_FAST(FastReduce, fast_reduce);
