/* What the planner's nodes share. reference/tuned makes them, and vouches for their attributes.
 * Each refuses the inputs that it was not made for, and the model then runs as it was written. */
#pragma once
#include "core/kernel.h"
#include "tuned/vector/dense.h"

#define FUSED "fused"

/* The inputs of a product or convolution. All but x are optional. */
enum { X, RESIDUAL, X_ZERO_POINT, X_SCALE };

/* The result of a product or convolution, whose last axis has a column for each filter. */
typedef struct {
    Tensor *y;
    Type type; /* that y gets in the end */
    bool ends; /* false if y holds sums of codes */
    Ending ending;
    int32_t zero_point;    /* of x, if that holds codes */
    const int32_t *starts; /* what that adds to each column's sum */
} Result;

/* x, as float32 or as codes of one byte. */
const Tensor *fused_input(Call *call);
/* With `as_unsigned`, int8 codes will be read as the uint8 that are 128 greater. */
Result begin_result(Call *call, Shape shape, bool as_unsigned);
void end_result(Call *call, const Result *result);

/* From the attributes low, high and y_zero_point. */
Ending read_bounds(Call *call);
/* The elements of an attribute, or NULL. */
const void *attr_data(const Call *call, const char *name);

/* The rows of a product's left operand: one for each pixel of some images. Steps are in bytes. */
typedef struct {
    const char *data; /* for codes, uint8 that can be read to the end of each segment's last word */
    int64_t count, height, width;
    int64_t image_step, row_step, pixel_step;
    /* A row is so many segments, each of `length` elements. */
    int64_t segments, length;
    const int64_t *starts;
} Rows;

/* Multiplies the rows by the node's weights. */
void multiply_rows(Call *call, const Rows *rows, const Result *result);
