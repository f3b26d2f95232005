/* The loops behind the operators that move elements without reading them. */
#pragma once
#include "core/kernel.h"
#include <string.h>

/* Index i of a region is element number offset + sum(i[axis] * strides[axis]) of its tensor. */
typedef struct {
    const Tensor *tensor;
    int64_t offset;
    int64_t strides[MAX_RANK];
} Region;

/* All of a tensor, seen under `shape`. */
Region region_of(const Tensor *tensor, Shape shape);
void copy_region(Call *call, Shape shape, const Region *to, const Region *from);
OFFER(region_copy, Shape shape, const Region *to, const Region *from);

/* Each returns a new tensor. */
Tensor *region_copied(Call *call, Shape shape, const Region *from);
Tensor *copied(Call *call, const Tensor *x);
Tensor *filled(Call *call, Shape shape, const Tensor *values); /* with the first of the values */

/* From each of x's `outer` blocks, the slices at `positions`, which must be in range. */
Tensor *taken(Call *call, const Tensor *x, AxisSplit split, Ints positions, Shape shape);

/* Copies the items of `size` bytes at `positions`, on this thread. */
void take_items(void *to, const void *from, int64_t size, Ints positions);

/* Writes an item of `size` bytes `count` times. */
void repeat_item(void *to, const void *item, int64_t size, int64_t count);

#define SIZED static inline __attribute__((always_inline)) void

/* Calls a SIZED function, whose first parameter is the size of an item. For the sizes of elements
 * that is a constant, so that a memcpy of one item compiles to a single move. */
#define WITH_SIZE(function, size, ...)                                                             \
    ((size) == 4    ? function(4, __VA_ARGS__)                                                     \
     : (size) == 2  ? function(2, __VA_ARGS__)                                                     \
     : (size) == 1  ? function(1, __VA_ARGS__)                                                     \
     : (size) == 8  ? function(8, __VA_ARGS__)                                                     \
     : (size) == 16 ? function(16, __VA_ARGS__)                                                    \
                    : function(size, __VA_ARGS__))

enum { FEW_ITEMS = 8 };

SIZED repeat_sized(size_t size, char *to, const char *item, int64_t count) {
    char pattern[32] = {0};
    int64_t at = 0, each = (int64_t)(sizeof pattern / size);
    if (sizeof pattern % size == 0 && count >= each) {
        for (int64_t i = 0; i < each; i++)
            memcpy(pattern + i * size, item, size);
        for (; at + each <= count; at += each)
            memcpy(to + at * size, pattern, sizeof pattern);
    } else if (count > FEW_ITEMS) { /* what is written so far is doubled */
        memcpy(to, item, size);
        for (at = 1; at < count; at *= 2)
            memcpy(to + at * size, to, min_int(at, count - at) * size);
    }
    for (; at < count; at++)
        memcpy(to + at * size, item, size);
}

/* What parallel_for should be told that moving so many bytes costs. */
static inline int64_t moving_cost(int64_t bytes) { return 1 + bytes / 16; }
