/* Memory for elements. Large buffers are kept for reuse, since faulting in fresh pages costs
 * several times an elementwise loop over them. */
#pragma once
#include <stdint.h>

/* Not cleared, and aligned to 64 bytes unless tiny. NULL when out of memory, or past the limit. */
void *pool_take(int64_t bytes);
/* `bytes` is what was asked of pool_take. */
void pool_give(void *buffer, int64_t bytes);
