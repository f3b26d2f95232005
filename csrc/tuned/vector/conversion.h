/* Conversions among float32, float16, bfloat16, double, int32, int64, int8, uint8 and bool. */
#pragma once
#include "core/types.h"
#include "tuned/dispatch.h"

typedef struct {
    /* As store_doubles does, or store_ints for an integer. False, with nothing written, for any
     * other pair of types. */
    bool (*convert)(Type from, const void *x, Type to, void *y, int64_t count);
} FastConversion;

DECLARE_FAST(FastConversion, fast_conversion);
