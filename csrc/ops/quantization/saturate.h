/* The last step of every quantization: y = saturate(round(quotient) + zero_point). */
#pragma once
#include "core/types.h"

/* Overwrites the quotients. An integer type rounds them, ties to even, before the zero point is
 * added; a float type rounds the sum, and saturates only if `saturate` is set. */
void store_quantized(Type type, double *quotients, const float *zero_points, int64_t step,
                     int64_t count, bool saturate, void *y);
