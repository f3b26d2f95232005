#include "tuned/vector/conversion.h"
#include "core/convert.h"
#include "tuned/vector/rounding.h"
#include <math.h>

typedef uint32_t FloatBits __attribute__((may_alias));
typedef void (*Conversion)(const void *restrict from, void *restrict to, int64_t count);

INLINE void convert_as(Type from, const void *x, Type to, void *y, int64_t count) {
    enum { LINE = 32 }; /* 16-bit elements in a cache line, which is fetched once */
    int64_t done = 0;
    for (; done + LINE <= count; done += LINE) {
        UNROLLED for (int64_t i = 0; i < LINE; i += LANES) {
            if (i * stored_size(from) % 64 == 0)
                fetch_ahead(from, x, done + i);
            if (i * stored_size(to) % 64 == 0)
                fetch_ahead(to, y, done + i);
            store_as(to, y, done + i, load_as(from, x, done + i));
        }
    }
    EACH_VECTOR(done, count, store_some(to, y, at, some, load_some(from, x, at, some)));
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

HEAD(float_to_int32) {
    EACH_VECTOR(0, count, {
        fetch_ahead(TYPE_FLOAT, from, at);
        fetch_ahead(TYPE_FLOAT, to, at);
        Floats x = load_some(TYPE_FLOAT, from, at, some);
        store_some(TYPE_FLOAT, to, at, some, truncated(x, -0x1p31F, 0x1.fffffep30F));
    });
}

INLINE int64_t to_int64(double x) {
    return __builtin_expect(fabs(x) < 0x1p63, 1) ? (int64_t)x
           : x > 0                               ? INT64_MAX
           : x < 0                               ? INT64_MIN
                                                 : 0;
}

INLINE Doubles within(Doubles x, double low, double high) {
    x = (Doubles)((LongMask)x & (LongMask)(x == x));
#ifdef __AVX2__
    return _mm256_min_pd(_mm256_max_pd(x, splat_double(low)), splat_double(high));
#else
    x = pick_doubles((LongMask)(x > low), x, splat_double(low));
    return pick_doubles((LongMask)(x < high), x, splat_double(high));
#endif
}

/* As `truncated`: the result is the bits of int32. */
INLINE Floats truncated_wide(Wide x, double low, double high) {
    x = (Wide){within(x.low, low, high), within(x.high, low, high)};
#ifdef __AVX2__
    return (Floats)_mm256_set_m128i(_mm256_cvttpd_epi32(x.high), _mm256_cvttpd_epi32(x.low));
#else
    return (Floats)(Mask){(int32_t)x.low[0], (int32_t)x.low[1], (int32_t)x.high[0],
                          (int32_t)x.high[1]};
#endif
}

HEAD(double_to_int32) {
    EACH_VECTOR(0, count, {
        fetch_ahead(TYPE_DOUBLE, from, at);
        Wide x = load_wide(TYPE_DOUBLE, from, at, some);
        store_some(TYPE_FLOAT, to, at, some, truncated_wide(x, INT32_MIN, INT32_MAX));
    });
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
        _Pragma("GCC unroll 4") for (int64_t i = 0; i < count; i++) {                              \
            T x = ((const T *)from)[i];                                                            \
            ((R *)to)[i] = (R)(expression);                                                        \
        }                                                                                          \
    }

#define FROM_INTEGER(name, T, value)                                                               \
    LOOP(name##_to_float, T, float, value)                                                         \
    LOOP(name##_to_double, T, double, value)                                                       \
    LOOP(name##_to_int64, T, int64_t, value)                                                       \
    LOOP(name##_to_int32, T, int32_t, value)                                                       \
    LOOP(name##_to_short, T, uint16_t, value)                                                      \
    LOOP(name##_to_byte, T, uint8_t, value)                                                        \
    LOOP(name##_to_bool, T, uint8_t, x != 0)

FROM_INTEGER(int64, int64_t, x)
FROM_INTEGER(int32, int32_t, x)
FROM_INTEGER(uint32, uint32_t, x)
FROM_INTEGER(int16, int16_t, x)
FROM_INTEGER(uint16, uint16_t, x)
FROM_INTEGER(int8, int8_t, x)
FROM_INTEGER(uint8, uint8_t, x)
FROM_INTEGER(truth, uint8_t, x != 0)
LOOP(float_to_double, float, double, x)
LOOP(any_float_to_int64, float, int64_t, to_int64(x))
LOOP(float_to_bool, float, uint8_t, x != 0)
LOOP(double_to_float, double, float, x)
LOOP(double_to_int64, double, int64_t, to_int64(x))
LOOP(double_to_bool, double, uint8_t, x != 0)
LOOP(double_to_odd, double, FloatBits, rounded_to_odd(x))
LOOP(int32_to_odd, int32_t, FloatBits, rounded_to_odd(x))
LOOP(int64_to_odd, int64_t, FloatBits, rounded_to_odd(integer_rounded_to_odd(x, false)))

/* Only floats within int32 convert as vectors. */
HEAD(float_to_int64) {
    EACH_VECTOR(0, count, {
        Floats x = load_some(TYPE_FLOAT, from, at, some);
        fetch_ahead(TYPE_FLOAT, from, at);
        fetch_ahead(TYPE_DOUBLE, to, at);
        if (some < LANES || any_lane(~(magnitude(x) < 0x1p31F))) {
            any_float_to_int64((const float *)from + at, (int64_t *)to + at, some);
        } else {
            typedef int64_t Longs __attribute__((vector_size(8 * LANES), aligned(8), may_alias));
            *(Longs *)((int64_t *)to + at) =
                __builtin_convertvector(__builtin_convertvector(x, Mask), Longs);
        }
    });
}

/* The low `size` bytes of each lane, which holds an int32 within the target's range. */
INLINE void store_narrow(char *to, int64_t size, int64_t count, Bits x) {
    Halves halves = narrow(x & (size == 2 ? 0xFFFF : 0xFF));
#ifdef __AVX2__
    if (size == 1)
        halves = (Halves)_mm_packus_epi16((__m128i)halves, (__m128i)halves);
#else
    for (int64_t i = 0; size == 1 && i < LANES; i++)
        ((uint8_t *)&halves)[i] = (uint8_t)x[i];
#endif
    memcpy(to, &halves, (size_t)(count * size));
}

INLINE void through_int32(Type type, const void *from, char *to, int64_t count, int32_t low,
                          int32_t high) {
    int64_t size = high > UINT8_MAX ? 2 : 1;
    EACH_VECTOR(0, count, {
        fetch_ahead(type, from, at);
        Floats whole = type == TYPE_FLOAT
                           ? truncated(load_some(type, from, at, some), (float)low, (float)high)
                           : truncated_wide(load_wide(type, from, at, some), low, high);
        store_narrow(to + at * size, size, some, (Bits)whole);
    });
}

#define NARROW(name, low, high)                                                                    \
    HEAD(float_to_##name) { through_int32(TYPE_FLOAT, from, to, count, low, high); }               \
    HEAD(double_to_##name) { through_int32(TYPE_DOUBLE, from, to, count, low, high); }

NARROW(int8, INT8_MIN, INT8_MAX)
NARROW(uint8, 0, UINT8_MAX)
NARROW(int16, INT16_MIN, INT16_MAX)
NARROW(uint16, 0, UINT16_MAX)

#define ROW(name)                                                                                  \
    [TYPE_INT64] = name##_to_int64, [TYPE_INT32] = name##_to_int32, [TYPE_BOOL] = name##_to_bool

#define REAL_ROW(name)                                                                             \
    ROW(name), [TYPE_INT16] = name##_to_int16, [TYPE_UINT16] = name##_to_uint16,                   \
               [TYPE_INT8] = name##_to_int8, [TYPE_UINT8] = name##_to_uint8

/* An integer wraps, so a signed target and an unsigned one get the same bits. */
#define INTEGER_ROW(name)                                                                          \
    {ROW(name),                                                                                    \
     [TYPE_UINT64] = name##_to_int64,                                                              \
     [TYPE_UINT32] = name##_to_int32,                                                              \
     [TYPE_INT16] = name##_to_short,                                                               \
     [TYPE_UINT16] = name##_to_short,                                                              \
     [TYPE_INT8] = name##_to_byte,                                                                 \
     [TYPE_UINT8] = name##_to_byte,                                                                \
     [TYPE_FLOAT] = name##_to_float,                                                               \
     [TYPE_DOUBLE] = name##_to_double}

static const Conversion DIRECT[TYPE_COUNT][TYPE_COUNT] = {
    [TYPE_FLOAT] = {REAL_ROW(float), [TYPE_DOUBLE] = float_to_double,
                    [TYPE_FLOAT16] = float_to_float16, [TYPE_BFLOAT16] = float_to_bfloat16},
    [TYPE_DOUBLE] = {REAL_ROW(double), [TYPE_FLOAT] = double_to_float},
    [TYPE_FLOAT16] = {[TYPE_FLOAT] = float16_to_float},
    [TYPE_BFLOAT16] = {[TYPE_FLOAT] = bfloat16_to_float},
    [TYPE_INT64] = INTEGER_ROW(int64),
    [TYPE_INT32] = INTEGER_ROW(int32),
    [TYPE_UINT32] = INTEGER_ROW(uint32),
    [TYPE_INT16] = INTEGER_ROW(int16),
    [TYPE_UINT16] = INTEGER_ROW(uint16),
    [TYPE_INT8] = INTEGER_ROW(int8),
    [TYPE_UINT8] = INTEGER_ROW(uint8),
    [TYPE_BOOL] = INTEGER_ROW(truth),
};

/* The first half of a conversion from or to a 16-bit float, which must not round to nearest. */
static Conversion toward_float(Type from, Type to) {
    if (from == TYPE_DOUBLE)
        return double_to_odd;
    /* An integer that float32 cannot hold is infinite in float16 either way. */
    if (to == TYPE_BFLOAT16 && is_integer(from) && type_size(from) >= 4)
        return from == TYPE_INT32 ? int32_to_odd : from == TYPE_INT64 ? int64_to_odd : NULL;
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
