/* Between channels of an image and their columns: a matrix with a row for each channel and tap,
 * and a column for each position of the window. Neither direction can fail. */
#pragma once
#include "ops/window/window.h"

/* For one tap, `count` consecutive outputs that all fall on the input. They read elements
 * `input`, `input + stride`, ... of a channel, with the last axis's stride. */
typedef struct {
    int64_t tap, output, input, count;
} Segment;

typedef void (*SegmentVisitor)(void *context, Segment segment);

/* Covers `count` outputs from `first` on, tap by tap. Cannot fail. */
void visit_segments(const Window *window, int64_t first, int64_t count, SegmentVisitor visit,
                    void *context);

typedef struct {
    const Window *window;
    Type type; /* float32, double or int64 */
    int64_t channels, taps;
    int64_t first, count; /* the positions that the matrix holds */
    void *image, *matrix;
} Columns;

/* Writes the matrix, with zeros for the padding. */
void unfold(Columns columns);
/* Adds the matrix to the image. */
void fold(Columns columns);
