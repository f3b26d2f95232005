/* Finding elements in a list of keys that an attribute holds. */
#pragma once
#include "core/kernel.h"

/* Exactly one of the attributes must be present. `names` ends with NULL. */
const Tensor *one_of_attrs(Call *call, const char *const *names);
#define ONE_OF_ATTRS(call, ...) one_of_attrs(call, (const char *const[]){__VA_ARGS__, NULL})

/* For each element of x, the position of the last key that equals it, or -1. Any NaN equals any
 * other. The hash table takes the node's cache. */
int64_t *look_up(Call *call, const Tensor *keys, const Tensor *x);

/* The values at `positions`; -1 gives the one element of `absent`, or zero if that is NULL. */
Tensor *values_at(Call *call, const Tensor *values, const int64_t *positions, const Tensor *absent,
                  Shape shape);
