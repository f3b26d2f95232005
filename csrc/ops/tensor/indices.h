/* The two ways in which indices address data, each shared by a gather and a scatter. */
#pragma once
#include "core/kernel.h"

/* The data is seen as a list of slices of `width` elements. */
typedef struct {
    Ints positions; /* of the slices that are addressed; all are in range */
    int64_t width;
    Shape shape; /* of what is gathered, or of the updates */
} Addresses;

/* Each index stands in for its own position on one axis. */
Addresses address_elements(Call *call, const Tensor *data, const Tensor *indices, int64_t axis);
/* The elements at those addresses, which are not all listed first. */
Tensor *elements_at(Call *call, const Tensor *data, const Tensor *indices, int64_t axis);
/* The last axis of the indices holds tuples, which index the axes after the batch's. */
Addresses address_slices(Call *call, const Tensor *data, const Tensor *indices, int64_t batch_dims);
