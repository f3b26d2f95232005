/* Sums of products of quantized codes, and their way back to codes. */
#pragma once
#include "core/kernel.h"

/* One element, as a scalar. NULL gives NULL. */
const Tensor *per_tensor(Call *call, const Tensor *parameter, const char *name);

typedef struct {
    const Tensor *codes;
    const Tensor
        *zero_point; /* optional; it broadcasts to the codes, and is constant along `axis` */
    int axis;        /* which the sum runs over */
} Factor;

/* A matrix product or convolution of two tensors, in their type. */
typedef const Tensor *(*Contraction)(Call *call, const Tensor *a, const Tensor *b, void *context);

/* Contracts the codes less their zero points, to wrapping int32, or to double for float8 codes.
 * Each step along the axis adds `terms` products to a sum. */
const Tensor *sum_products(Call *call, Factor a, Factor b, int64_t terms, Contraction contract,
                           void *context);

/* The first three broadcast to the sums, and only `column_scale` varies along their last axis. */
typedef struct {
    const Tensor *row_scale, *column_scale, *bias; /* the bias is optional */
    const Tensor *y_scale, *y_zero_point;
} Rescaling;

/* Quantizes (sums + bias) * row_scale * column_scale, working in double. */
const Tensor *requantize(Call *call, const Tensor *sums, Rescaling rescaling);

/* The layout's operands are the row scale, the column scale and the bias. */
typedef struct {
    const Tensor *sums;
    const double *row_scale, *column_scale, *bias;
    double y_scale;
    float zero_point;
    Layout layout;
    Tensor *y;
} RequantizeJob;

OFFER(code_sums, Factor a, Factor b, int64_t terms, Contraction contract, void *context,
      const Tensor **sums);
OFFER(code_product, Factor a, Factor b, const Tensor **sums); /* of matrices */
OFFER(requantization, RequantizeJob *job);
