/* What the convolutions share. */
#pragma once
#include "ops/linalg/product.h"
#include "ops/window/window.h"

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

/* For a task: what lies under the window at one output position, in each channel of one image's
 * group, as (channels, taps). Groups are numbered n * groups + g. */
typedef void (*PatchReader)(const void *context, int64_t group, int64_t position, double *patch,
                            int worker);

/* Each element of y is its filter's bias, plus the sum of its weights times a patch. */
void convolve_patches(Call *call, const Convolution *conv, PatchReader read, const void *context);

typedef struct {
    const Convolution *conv;
    const double *offsets, *mask; /* the mask is optional */
    int64_t offset_groups;
    int64_t corners; /* the most elements that one sample is interpolated from */
} Deformation;

/* These fill y, which is not empty. For ConvTranspose, the window's inputs are those of y. */
OFFER(convolution, const Convolution *conv);
OFFER(transposed_convolution, const Convolution *conv);
OFFER(deformed_convolution, const Deformation *deformation);
