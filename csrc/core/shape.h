/* Shapes, axes, and size arithmetic that fails rather than overflows. */
#pragma once
#include "core/attribute.h"
#include <inttypes.h>

#define SHAPE(...)                                                                                 \
    ((Shape){(int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), {__VA_ARGS__}})
#define SCALAR ((Shape){0})

typedef struct {
    char text[160];
} ShapeText;

/* "(2, 3)", for messages: pass shape_text(shape).text straight to `fail`. */
ShapeText shape_text(Shape shape);

bool same_shape(Shape a, Shape b);
int64_t shape_count(Call *call, Shape shape);
Shape shape_of_ints(Call *call, Ints dims);
void push_dim(Call *call, Shape *shape, int64_t dim);
/* `axis` must be in [0, rank] for the first, and below the rank for the second. */
Shape with_axis(Call *call, Shape shape, int axis, int64_t dim);
Shape without_axis(Shape shape, int axis);
void require_rank(Call *call, const Tensor *tensor, int rank, const char *name);
void require_shape(Call *call, const Tensor *tensor, Shape shape, const char *name);

/* The product of dimensions begin..end-1 of an existing tensor, which cannot overflow. */
int64_t dims_product(const Tensor *tensor, int begin, int end);
/* Row-major, in elements. */
void contiguous_strides(Shape shape, int64_t *strides);
/* Steps a row-major index, from all zeros; false once it has wrapped back to them. */
bool next_index(const Shape *shape, int64_t *index);
/* The index of a row-major position in a shape that has elements. */
void index_at(const Shape *shape, int64_t position, int64_t *index);

/* For a positive b. */
static inline int64_t ceil_divide(int64_t a, int64_t b) { return a / b + (a % b > 0); }
int64_t checked_add(Call *call, int64_t a, int64_t b);
int64_t checked_mul(Call *call, int64_t a, int64_t b);

/* From [-rank, rank) to [0, rank). */
int normalize_axis(Call *call, int64_t axis, int rank);
/* From [-size, size) to [0, size). */
int64_t normalize_index(Call *call, int64_t index, int64_t size);
/* One length in [0, longest] for each of a batch's sequences. NULL gives NULL. */
const int64_t *sequence_lengths(Call *call, const Tensor *lengths, int64_t batch, int64_t longest,
                                const char *name);
/* A bit for each axis; fails on a repeated one. */
uint64_t axis_set(Call *call, Ints axes, int rank);

/* A tensor seen as (outer, length, inner) around one axis. */
typedef struct {
    int64_t outer, length, inner;
} AxisSplit;

AxisSplit split_at_axis(const Tensor *tensor, int axis);

/* The position of element k of a line along the axis. There are outer * inner lines. */
static inline int64_t in_line(AxisSplit split, int64_t line, int64_t k) {
    return (line / split.inner * split.length + k) * split.inner + line % split.inner;
}

Shape broadcast_shapes(Call *call, Shape a, Shape b);
/* Unidirectional broadcasting. */
void require_broadcasts_to(Call *call, const Tensor *tensor, Shape shape, const char *name);
