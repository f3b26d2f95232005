/* A convolution as a matrix product: each group's filters times the columns of its channels. */
#pragma once
#include "ops/window/convolution.h"
#include "tuned/linalg/product.h"
#include "tuned/window/columns.h"

/* The product, without its b, for one image's group. Those are numbered n * groups + g. */
Product group_product(const Convolution *conv, int64_t group);

/* Writes up to WIDEST_COLUMNS columns of one image's group. */
typedef void (*ColumnWriter)(void *context, Columns columns, int64_t group, int worker);

enum { WIDEST_COLUMNS = 256 };

void convolve_columns(Call *call, const Convolution *conv, ColumnWriter write, void *context);

/* With the vector kernels, for a convolution of float32 or pairs that is not empty. False if they
 * do not apply. */
bool convolve_staged(Call *call, const Convolution *conv);
