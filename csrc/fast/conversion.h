/* Between float32 and the two 16-bit floats, for kernels that widen a whole tensor. */
#pragma once
#include "core/dispatch.h"
#include "core/types.h"

typedef struct {
    /* Rounds as store_doubles does. False, with nothing written, for any other pair of types. */
    bool (*convert)(Type from, const void *x, Type to, void *y, int64_t count);
} FastConversion;

DECLARE_FAST(FastConversion, fast_conversion);
