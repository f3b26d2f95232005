#include "core/types.h"
#include <float.h>
#include <math.h>
#include <string.h>

const TypeInfo TYPES[TYPE_COUNT] = {
    [TYPE_UNDEFINED] = {"undefined", 0, 0, CLASS_OTHER},
    [TYPE_BOOL] = {"bool", 1, 8, CLASS_BOOL, .max = 1},
    [TYPE_INT2] = {"int2", 1, 2, CLASS_SIGNED, .max = 1},
    [TYPE_INT4] = {"int4", 1, 4, CLASS_SIGNED, .max = 7},
    [TYPE_INT8] = {"int8", 1, 8, CLASS_SIGNED, .max = INT8_MAX},
    [TYPE_INT16] = {"int16", 2, 16, CLASS_SIGNED, .max = INT16_MAX},
    [TYPE_INT32] = {"int32", 4, 32, CLASS_SIGNED, .max = INT32_MAX},
    [TYPE_INT64] = {"int64", 8, 64, CLASS_SIGNED, .max = 0x1p63},
    [TYPE_UINT2] = {"uint2", 1, 2, CLASS_UNSIGNED, .max = 3},
    [TYPE_UINT4] = {"uint4", 1, 4, CLASS_UNSIGNED, .max = 15},
    [TYPE_UINT8] = {"uint8", 1, 8, CLASS_UNSIGNED, .max = UINT8_MAX},
    [TYPE_UINT16] = {"uint16", 2, 16, CLASS_UNSIGNED, .max = UINT16_MAX},
    [TYPE_UINT32] = {"uint32", 4, 32, CLASS_UNSIGNED, .max = UINT32_MAX},
    [TYPE_UINT64] = {"uint64", 8, 64, CLASS_UNSIGNED, .max = 0x1p64},
    [TYPE_FLOAT4E2M1] = {"float4e2m1", 1, 4, CLASS_REAL, 1, 1, SPECIALS_NONE, 6},
    [TYPE_FLOAT6E2M3] = {"float6e2m3", 1, 6, CLASS_REAL, 3, 1, SPECIALS_NONE, 7.5},
    [TYPE_FLOAT6E3M2] = {"float6e3m2", 1, 6, CLASS_REAL, 2, 3, SPECIALS_NONE, 28},
    [TYPE_FLOAT8E4M3FN] = {"float8e4m3fn", 1, 8, CLASS_REAL, 3, 7, SPECIALS_NAN, 448},
    [TYPE_FLOAT8E4M3FNUZ] = {"float8e4m3fnuz", 1, 8, CLASS_REAL, 3, 8, SPECIALS_NAN_ZERO, 240},
    [TYPE_FLOAT8E5M2] = {"float8e5m2", 1, 8, CLASS_REAL, 2, 15, SPECIALS_IEEE, 57344},
    [TYPE_FLOAT8E5M2FNUZ] = {"float8e5m2fnuz", 1, 8, CLASS_REAL, 2, 16, SPECIALS_NAN_ZERO, 57344},
    [TYPE_FLOAT8E8M0] = {"float8e8m0", 1, 8, CLASS_REAL, 0, 127, SPECIALS_NAN, 0x1p127},
    [TYPE_FLOAT16] = {"float16", 2, 16, CLASS_REAL, 10, 15, SPECIALS_IEEE, 65504},
    [TYPE_BFLOAT16] = {"bfloat16", 2, 16, CLASS_REAL, 7, 127, SPECIALS_IEEE, 0x1.fep127},
    [TYPE_FLOAT] = {"float32", 4, 32, CLASS_REAL, 23, 127, SPECIALS_IEEE, FLT_MAX},
    [TYPE_DOUBLE] = {"float64", 8, 64, CLASS_REAL, 52, 1023, SPECIALS_IEEE, DBL_MAX},
    [TYPE_COMPLEX64] = {"complex64", 8, 64, CLASS_OTHER},
    [TYPE_COMPLEX128] = {"complex128", 16, 128, CLASS_OTHER},
    [TYPE_STRING] = {"string", sizeof(String), 0, CLASS_OTHER},
};

double type_lowest(Type type) {
    if (type == TYPE_FLOAT8E8M0)
        return 0x1p-127;
    if (is_real(type))
        return -TYPES[type].max;
    return is_signed(type) ? -ldexp(1, TYPES[type].bits - 1) : 0;
}

double type_highest(Type type) { return TYPES[type].max; }

int compare_strings(String a, String b) {
    int64_t shared = a.length < b.length ? a.length : b.length;
    int order = shared ? memcmp(a.bytes, b.bytes, (size_t)shared) : 0;
    return order ? order : (a.length > b.length) - (a.length < b.length);
}
