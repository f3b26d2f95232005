/* Vector loops that transpose a matrix. */
#pragma once
#include "tuned/dispatch.h"

/* `from` has `rows` rows of `columns` items, and `to` the reverse; the strides between rows are in
 * bytes. Does nothing, and returns false, if the matrix is too narrow for it. */
typedef bool (*TransposeLoop)(const char *from, int64_t from_stride, char *to, int64_t to_stride,
                              int64_t rows, int64_t columns);

typedef struct {
    TransposeLoop (*for_size)(int64_t size); /* NULL if there is none for items of that size */
} FastTranspose;

DECLARE_FAST(FastTranspose, fast_transpose);
