/* Elements to and from the types that arithmetic is done in. None of these can fail, so threads
 * may call them. Strings and complex numbers load as zero and are not stored. */
#pragma once
#include "core/value.h"

/* The number of elements that kernels convert at a time, on the stack. */
enum { BLOCK = 256 };

/* `step` is in elements, and may be zero or negative. */
void load_doubles(Type type, const void *from, int64_t step, int64_t count, double *to);
/* A uint64 keeps its bits. A float is truncated and saturated, and NaN gives 0. */
void load_ints(Type type, const void *from, int64_t step, int64_t count, int64_t *to);

/* Rounds to a float type's nearest; truncates and saturates to an integer type, NaN giving 0. */
void store_doubles(Type type, const double *from, int64_t count, void *to);
/* Wraps to an integer type's width; rounds once to a float type. */
void store_ints(Type type, const int64_t *from, int64_t count, void *to);

/* The value that x has once stored in `type`. */
double round_to(Type type, double x);

/* A double that rounds to any narrower float type as the integer itself would. */
double integer_rounded_to_odd(int64_t bits, bool is_uint64);

static inline double get_double(const Tensor *tensor, int64_t index) {
    double x;
    load_doubles(tensor->type, element(tensor, index), 1, 1, &x);
    return x;
}

static inline int64_t get_int(const Tensor *tensor, int64_t index) {
    int64_t x;
    load_ints(tensor->type, element(tensor, index), 1, 1, &x);
    return x;
}

static inline void set_double(Tensor *tensor, int64_t index, double x) {
    store_doubles(tensor->type, &x, 1, element(tensor, index));
}

static inline void set_int(Tensor *tensor, int64_t index, int64_t x) {
    store_ints(tensor->type, &x, 1, element(tensor, index));
}

/* For the two types that kernels compute in, float32 and double: these compile to a move. */
static inline double real_at(Type type, const void *data, int64_t index) {
    return type == TYPE_FLOAT ? ((const float *)data)[index] : ((const double *)data)[index];
}

static inline void put_real(Type type, void *data, int64_t index, double x) {
    if (type == TYPE_FLOAT)
        ((float *)data)[index] = (float)x;
    else
        ((double *)data)[index] = x;
}
