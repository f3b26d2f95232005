/* A pooling, once its node is read. */
#pragma once
#include "ops/window/window.h"

typedef enum { AVERAGE, MAXIMUM, NORM } Pooling;

/* Along one axis, the window at some position. */
typedef struct {
    int64_t first, count; /* of the input elements under it */
    int64_t divisor;
} Cover;

typedef struct {
    Pooling pooling;
    Window window;
    double p;
    bool column_major;
    const Tensor *x; /* float32 or double, like y */
    Tensor *y;
    int64_t *indices; /* optional */
    Cover *covers[MAX_RANK];
    /* For each worker, room for the `most` elements under a window, and their places. */
    int64_t most, *places;
    double *values;
} PoolJob;

/* Lists what lies under a window on its first `axes` axes, as row-major positions in those. */
int64_t list_places(const PoolJob *job, int axes, const int64_t *output, int64_t *places);
double divisor(const PoolJob *job, const int64_t *output);

/* The plain kernel, as a task over the elements of y. */
void pool_range(void *context, int64_t begin, int64_t end, int worker);

/* Takes a job that is filled in as far as x, and makes its y. */
void run_pool(Call *call, PoolJob *job);

OFFER(pooling, PoolJob *job);
