/* Ordering elements of any numeric type, exactly, through unsigned keys. */
#pragma once
#include "core/kernel.h"

/* The key of every NaN, above all numbers'. */
static const uint64_t NAN_KEY = UINT64_MAX;

/* Keys that ascend as the elements do; the two zeros have the same. `count` is at most BLOCK. */
void load_keys(Type type, const void *from, int64_t step, int64_t count, uint64_t *keys);

typedef struct {
    uint64_t key;
    int64_t index;
} Entry;

/* By ascending key, and stable. `spare` has room for `count` entries. */
void sort_entries(Entry *entries, Entry *spare, int64_t count);

/* The int64 position along `split` of each line's greatest or least element: the first such, or
 * the last. NaN counts as both. The result has the given shape. */
Tensor *find_extremes(Call *call, const Tensor *x, AxisSplit split, bool least, bool last,
                      Shape shape);

/* These fill results that are not empty. */
OFFER(extremes, const Tensor *x, AxisSplit split, bool least, bool last, Tensor *positions);
OFFER(top_k, const Tensor *x, AxisSplit split, int64_t k, bool largest, Tensor *values,
      int64_t *indices);
