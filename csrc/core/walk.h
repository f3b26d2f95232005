/* Strided iteration: visits a shape in row-major order, a run of elements at a time, and keeps
 * the matching offset into each operand.
 *
 *     for (Walk w = walk(&layout, begin, end, BLOCK); next_run(&w);)
 *         element i of the run is number w.position + i of the shape,
 *         and number w.offset[k] + i * w.step[k] of operand k
 */
#pragma once
#include "core/value.h"

enum { MAX_OPERANDS = 3 };

typedef struct {
    Shape shape;
    int operands;
    int64_t strides[MAX_OPERANDS][MAX_RANK]; /* in elements; zero and negative ones are fine */
} Layout;

/* Adds an operand of shape `from`, which must broadcast to the layout's. */
void add_broadcast(Layout *layout, Shape from);
void add_strided(Layout *layout, const int64_t *strides);
/* Merges the axes that every operand crosses evenly, which makes runs longer. Call it last. */
void coalesce(Layout *layout);

typedef struct {
    int64_t position, length;
    int64_t offset[MAX_OPERANDS], step[MAX_OPERANDS];

    const Layout *layout;
    int64_t end, longest;
    int64_t index[MAX_RANK];
} Walk;

/* Covers positions begin..end-1, in runs of at most `longest` elements. */
Walk walk(const Layout *layout, int64_t begin, int64_t end, int64_t longest);
bool next_run(Walk *walk);
