/* A convolution as a matrix product: each group's filters times the columns of its channels. */
#pragma once
#include "ops/linalg/product.h"
#include "ops/window/columns.h"

typedef struct {
    Window window;
    int64_t batch, groups;
    int64_t channels, filters; /* in one group */
    int64_t taps;
    /* In one type, which a Product takes. The bias is optional. */
    const Tensor *x, *w, *bias;
    Tensor *y;
} Convolution;

/* Checks the shapes and attributes, and sets everything but the tensors. */
Convolution read_convolution(Call *call, const Tensor *x, const Tensor *w, const Tensor *bias);

/* Sets the tensors from these, in `type`, and makes y. */
void set_operands(Call *call, Convolution *conv, const Tensor *x, const Tensor *w,
                  const Tensor *bias, Type type);

void convolve(Call *call, const Convolution *conv);

/* The product, without its b, for one image's group. Those are numbered n * groups + g. */
Product group_product(const Convolution *conv, int64_t group);

/* Writes up to WIDEST_COLUMNS columns of one image's group. */
typedef void (*ColumnWriter)(void *context, Columns columns, int64_t group, int worker);

enum { WIDEST_COLUMNS = 256 };

void convolve_columns(Call *call, const Convolution *conv, ColumnWriter write, void *context);

/* With the vector kernels, for a convolution of float32 or pairs that is not empty. False if they
 * do not apply. */
bool convolve_staged(Call *call, const Convolution *conv);
