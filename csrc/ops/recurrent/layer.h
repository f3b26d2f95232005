/* The product that a recurrent layer takes at every step. */
#pragma once
#include "ops/linalg/product.h"

/* The layer's R, as `count` square matrices of `size` rows. */
typedef struct {
    const Tensor *given, *r; /* the input, and the same in the type of the products */
    int64_t count, size;
    const void *notes; /* for the taker, from one step to the next */
} Recurrence;

/* `count` products that differ in b, which is R's matrices from `first` on, and in c. */
OFFER(gate_sums, Recurrence *recurrence, const Product *product, int64_t first, int count);
