#include "fast/conversion.h"
#include "fast/storage.h"

INLINE void convert_as(Type from, const void *x, Type to, void *y, int64_t count) {
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
        store_as(to, y, i, load_as(from, x, i));
    if (i < count)
        store_part(to, y, i, count - i, load_part(from, x, i, count - i));
}

static bool convert(Type from, const void *x, Type to, void *y, int64_t count) {
    if (from == TYPE_FLOAT16 && to == TYPE_FLOAT)
        convert_as(TYPE_FLOAT16, x, TYPE_FLOAT, y, count);
    else if (from == TYPE_BFLOAT16 && to == TYPE_FLOAT)
        convert_as(TYPE_BFLOAT16, x, TYPE_FLOAT, y, count);
    else if (from == TYPE_FLOAT && to == TYPE_FLOAT16)
        convert_as(TYPE_FLOAT, x, TYPE_FLOAT16, y, count);
    else if (from == TYPE_FLOAT && to == TYPE_BFLOAT16)
        convert_as(TYPE_FLOAT, x, TYPE_BFLOAT16, y, count);
    else
        return false;
    return true;
}

const FastConversion FAST_TABLE(fast_conversion) = {convert};
