/* Memory for elements. Large buffers are kept for reuse, since faulting in fresh pages costs
 * several times an elementwise loop over them. */
#pragma once
#include <stdint.h>

/* Aligned to 64 bytes and not cleared. NULL when out of memory, or past the memory limit. */
void *pool_take(int64_t bytes);
/* `bytes` is what was asked of pool_take. */
void pool_give(void *buffer, int64_t bytes);
