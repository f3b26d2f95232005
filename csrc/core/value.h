/* Values and their lifetimes. Kernels make values through call.h, which frees them on failure. */
#pragma once
#include "core/types.h"
#include <stdatomic.h>

enum { MAX_RANK = OL_MAX_RANK };

typedef struct {
    int rank;
    int64_t dims[MAX_RANK];
} Shape;

typedef struct Value Value;
typedef struct Value Tensor; /* a value known to be of kind OL_TENSOR: dense and row-major */

struct Value {
    ol_kind kind;
    Type type; /* of a tensor's elements */
    union {
        Shape shape;
        struct {
            int rank;
            int64_t dims[MAX_RANK];
        };
    };
    int64_t count; /* elements, or items; a map's two items are its keys and its values */
    union {
        void *data;
        const Value **items;
    };
    bool constant; /* lives, unchanged, as long as the graph */

    atomic_int references;
    int64_t owned_bytes; /* the size of `data` if that is from the pool, or else -1 */
    const Value *base;   /* the value whose elements or items this one shares */
};

static inline int64_t min_int(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t max_int(int64_t a, int64_t b) { return a > b ? a : b; }

/* Whatever its type says, the elements of an input must not be written. */
static inline void *element(const Tensor *tensor, int64_t index) {
    return (char *)tensor->data + index * type_size(tensor->type);
}

static inline int64_t byte_size(const Tensor *tensor) {
    return tensor->count * type_size(tensor->type);
}

/* -1 if a dimension is negative, or the nonzero ones multiply to more than 2^56. So any product
 * of a tensor's dimensions, and its size in bytes, fits an int64 even when it is empty. */
int64_t checked_count(const Shape *shape);

/* Each returns one reference, or NULL when out of memory. */
Tensor *value_new_tensor(Type type, const Shape *shape);
Tensor *value_new_view(const Tensor *base, Type type, const Shape *shape, int64_t byte_offset);
/* `sequence` and then `item`, in amortised constant time. */
Value *value_new_extended(const Value *sequence, const Value *item);
bool value_append(Value *container, const Value *item);

/* Trades a reference for a value that shares no memory with any other, copying if need be. */
Value *value_unshare(const Value *value);
