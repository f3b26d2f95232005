#include "fast/conversion.h"
#include "core/convert.h"
#include "fast/partial.h"
#include <math.h>

typedef uint32_t FloatBits __attribute__((may_alias));
typedef void (*Conversion)(const void *restrict from, void *restrict to, int64_t count);

INLINE void convert_as(Type from, const void *x, Type to, void *y, int64_t count) {
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        fetch_ahead(from, x, i);
        fetch_ahead(to, y, i);
        store_as(to, y, i, load_as(from, x, i));
    }
    if (i < count)
        store_part(to, y, i, count - i, load_part(from, x, i, count - i));
}

#define HEAD(name) static void name(const void *restrict from, void *restrict to, int64_t count)

HEAD(float16_to_float) { convert_as(TYPE_FLOAT16, from, TYPE_FLOAT, to, count); }
HEAD(bfloat16_to_float) { convert_as(TYPE_BFLOAT16, from, TYPE_FLOAT, to, count); }
HEAD(float_to_float16) { convert_as(TYPE_FLOAT, from, TYPE_FLOAT16, to, count); }
HEAD(float_to_bfloat16) { convert_as(TYPE_FLOAT, from, TYPE_BFLOAT16, to, count); }

/* Truncates and saturates, NaN giving 0. No float is the greatest int32, so that is added after. */
INLINE Floats truncated(Floats x, float low, float high) {
    Floats inside = at_most(at_least((Floats)((Mask)x & (x == x)), splat(low)), splat(high));
    Mask whole = __builtin_convertvector(inside, Mask);
    return (Floats)(high > 0x1p30F ? whole | ((x >= 0x1p31F) & 0x7F) : whole);
}

INLINE void truncate_all(const void *from, void *to, int64_t count, float low, float high) {
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
        store_as(TYPE_FLOAT, to, i, truncated(load_as(TYPE_FLOAT, from, i), low, high));
    if (i < count)
        store_part(TYPE_FLOAT, to, i, count - i,
                   truncated(load_part(TYPE_FLOAT, from, i, count - i), low, high));
}

HEAD(float_to_int32) { truncate_all(from, to, count, -0x1p31F, 0x1.fffffep30F); }

INLINE int64_t to_int64(double x) {
    return __builtin_expect(fabs(x) < 0x1p63, 1) ? (int64_t)x
           : x > 0                               ? INT64_MAX
           : x < 0                               ? INT64_MIN
                                                 : 0;
}

INLINE int32_t to_range(double x, double low, double high) {
    x = x == x ? x : 0;
    x = x > low ? x : low;
    return (int32_t)(x < high ? x : high);
}

/* The float that rounds to a 16-bit float as x itself would. */
INLINE uint32_t rounded_to_odd(double x) {
    float nearest = (float)x;
    uint32_t bits;
    memcpy(&bits, &nearest, sizeof bits);
    return (bits - (fabs((double)nearest) > fabs(x))) | (nearest != x);
}

#define LOOP(name, T, R, expression)                                                               \
    HEAD(name) {                                                                                   \
        for (int64_t i = 0; i < count; i++) {                                                      \
            T x = ((const T *)from)[i];                                                            \
            ((R *)to)[i] = (R)(expression);                                                        \
        }                                                                                          \
    }

#define FROM_INTEGER(name, T, value)                                                               \
    LOOP(name##_to_float, T, float, value)                                                         \
    LOOP(name##_to_double, T, double, value)                                                       \
    LOOP(name##_to_int64, T, int64_t, value)                                                       \
    LOOP(name##_to_int32, T, int32_t, value)                                                       \
    LOOP(name##_to_byte, T, uint8_t, value)                                                        \
    LOOP(name##_to_bool, T, uint8_t, x != 0)

FROM_INTEGER(int64, int64_t, x)
FROM_INTEGER(int32, int32_t, x)
FROM_INTEGER(int8, int8_t, x)
FROM_INTEGER(uint8, uint8_t, x)
FROM_INTEGER(truth, uint8_t, x != 0)
LOOP(float_to_double, float, double, x)
LOOP(float_to_int64, float, int64_t, to_int64(x))
LOOP(float_to_bool, float, uint8_t, x != 0)
LOOP(double_to_float, double, float, x)
LOOP(double_to_int64, double, int64_t, to_int64(x))
LOOP(double_to_int32, double, int32_t, to_range(x, INT32_MIN, INT32_MAX))
LOOP(double_to_int8, double, int8_t, to_range(x, INT8_MIN, INT8_MAX))
LOOP(double_to_uint8, double, uint8_t, to_range(x, 0, UINT8_MAX))
LOOP(double_to_bool, double, uint8_t, x != 0)
LOOP(double_to_odd, double, FloatBits, rounded_to_odd(x))
LOOP(int32_to_odd, int32_t, FloatBits, rounded_to_odd(x))
LOOP(int64_to_odd, int64_t, FloatBits, rounded_to_odd(integer_rounded_to_odd(x, false)))

INLINE void float_to_byte(const float *from, uint8_t *to, int64_t count, float low, float high) {
    int32_t block[BLOCK];
    for (int64_t at = 0; at < count; at += BLOCK) {
        int64_t length = min_int(BLOCK, count - at);
        truncate_all(from + at, block, length, low, high);
        int32_to_byte(block, to + at, length);
    }
}

HEAD(float_to_int8) { float_to_byte(from, to, count, INT8_MIN, INT8_MAX); }
HEAD(float_to_uint8) { float_to_byte(from, to, count, 0, UINT8_MAX); }

#define ROW(name, int8, uint8)                                                                     \
    [TYPE_INT64] = name##_to_int64, [TYPE_INT32] = name##_to_int32,                                \
    [TYPE_INT8] = name##_to_##int8, [TYPE_UINT8] = name##_to_##uint8, [TYPE_BOOL] = name##_to_bool

#define INTEGER_ROW(name)                                                                          \
    {ROW(name, byte, byte), [TYPE_FLOAT] = name##_to_float, [TYPE_DOUBLE] = name##_to_double}

static const Conversion DIRECT[TYPE_COUNT][TYPE_COUNT] = {
    [TYPE_FLOAT] = {ROW(float, int8, uint8), [TYPE_DOUBLE] = float_to_double,
                    [TYPE_FLOAT16] = float_to_float16, [TYPE_BFLOAT16] = float_to_bfloat16},
    [TYPE_DOUBLE] = {ROW(double, int8, uint8), [TYPE_FLOAT] = double_to_float},
    [TYPE_FLOAT16] = {[TYPE_FLOAT] = float16_to_float},
    [TYPE_BFLOAT16] = {[TYPE_FLOAT] = bfloat16_to_float},
    [TYPE_INT64] = INTEGER_ROW(int64),
    [TYPE_INT32] = INTEGER_ROW(int32),
    [TYPE_INT8] = INTEGER_ROW(int8),
    [TYPE_UINT8] = INTEGER_ROW(uint8),
    [TYPE_BOOL] = INTEGER_ROW(truth),
};

/* The first half of a conversion from or to a 16-bit float, which must not round to nearest. */
static Conversion toward_float(Type from, Type to) {
    if (from == TYPE_DOUBLE)
        return double_to_odd;
    /* An integer that float32 cannot hold is infinite in float16 either way. */
    if (to == TYPE_BFLOAT16 && (from == TYPE_INT32 || from == TYPE_INT64))
        return from == TYPE_INT32 ? int32_to_odd : int64_to_odd;
    return DIRECT[from][TYPE_FLOAT];
}

static bool convert(Type from, const void *x, Type to, void *y, int64_t count) {
    if (from == to)
        return false;
    if (DIRECT[from][to]) {
        DIRECT[from][to](x, y, count);
        return true;
    }
    Conversion first = toward_float(from, to), second = DIRECT[TYPE_FLOAT][to];
    if (!first || !second)
        return false;
    float block[BLOCK];
    for (int64_t at = 0; at < count; at += BLOCK) {
        int64_t length = min_int(BLOCK, count - at);
        first((const char *)x + at * type_size(from), block, length);
        second(block, (char *)y + at * type_size(to), length);
    }
    return true;
}

const FastConversion FAST_TABLE(fast_conversion) = {convert};
