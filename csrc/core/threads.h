/* The thread pool. Its workers wait a moment for the next task, and then sleep. */
#pragma once
#include "core/call.h"

/* Does items begin..end-1. A task must not fail or allocate, so check and allocate beforehand;
 * `worker`, which is below call->threads, picks a part of the scratch memory. Where the ranges are
 * cut depends on the number of threads, so a result must not depend on that. */
typedef void (*Task)(void *context, int64_t begin, int64_t end, int worker);

/* `cost` is the work in one item, counted in simple scalar operations (a vector one counts as
 * one). It decides whether threads are worth waking. */
void parallel_for(Call *call, int64_t count, int64_t cost, Task task, void *context);
