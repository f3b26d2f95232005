#include "tuned/vector/quantize.h"
#include "tuned/vector/partial.h"

typedef uint8_t Bytes __attribute__((vector_size(LANES)));

/* An integer type, whose elements take one byte or two. Only its size describes int32. */
typedef struct {
    int64_t size;
    int32_t mask, sign;
    float lowest, highest;
} Codes;

INLINE Codes codes_of(Type type) {
    int32_t range = 1 << TYPES[type].bits, sign = is_signed(type) ? range / 2 : 0;
    return (Codes){type_size(type), range - 1, sign, (float)-sign, (float)(range - 1 - sign)};
}

INLINE Floats load_codes(Codes codes, const void *from, int64_t index, int64_t count) {
    const char *at = (const char *)from + index * codes.size;
    Mask x = {0};
    if (codes.size == 4) {
        memcpy(&x, at, (size_t)(4 * count));
        return __builtin_convertvector(x, Floats);
    }
    if (codes.size == 2) {
        Halves halves = {0};
        memcpy(&halves, at, (size_t)(2 * count));
        x = (Mask)widen(halves);
    } else {
        Bytes bytes = {0};
        memcpy(&bytes, at, (size_t)count);
#if defined(__AVX512F__)
        x = (Mask)_mm512_cvtepu8_epi32((__m128i)bytes);
#elif defined(__AVX2__)
        x = (Mask)_mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)bytes));
#else
        x = (Mask)widen(__builtin_convertvector(bytes, Halves));
#endif
    }
    return __builtin_convertvector(((x & codes.mask) ^ codes.sign) - codes.sign, Floats);
}

INLINE Floats load_int8(const uint8_t *from) {
#if defined(__AVX512F__)
    return _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i_u *)from)));
#elif defined(__AVX2__)
    return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i_u *)from)));
#else
    return load_codes((Codes){1, UINT8_MAX, -INT8_MIN}, from, 0, LANES);
#endif
}

/* Saturates whole numbers; NaN gives 0. */
INLINE void store_codes(Codes codes, void *to, int64_t index, int64_t count, Floats x) {
    x = at_most(at_least((Floats)((Mask)x & (x == x)), splat(codes.lowest)), splat(codes.highest));
    Halves halves = narrow((Bits)(__builtin_convertvector(x, Mask) & codes.mask));
    if (codes.size == 2) {
        memcpy((uint16_t *)to + index, &halves, (size_t)(2 * count));
        return;
    }
#if defined(__AVX512F__)
    __m128i bytes = _mm256_cvtepi16_epi8((__m256i)halves);
#elif defined(__AVX2__)
    __m128i bytes = _mm_packus_epi16((__m128i)halves, (__m128i)halves);
#else
    Bytes bytes = __builtin_convertvector(halves, Bytes);
#endif
    memcpy((uint8_t *)to + index, &bytes, (size_t)count);
}

INLINE Floats rounded_to(Type type, Floats x) {
    Floats room;
    store_as(type, &room, 0, x);
    return load_as(type, &room, 0);
}

/* Ties to even below 2^22; anything larger stays large enough to saturate. */
INLINE Floats nearest_whole(Floats x) { return x + 0x1.8p23F - 0x1.8p23F; }

INLINE Floats parameter(const float *values, int64_t step, int64_t index, int64_t count) {
    return step ? load_part(TYPE_FLOAT, values, index, count) : splat(*values);
}

INLINE Floats quantized(Floats x, Type precision, Affine affine, int64_t index, int64_t count) {
    Floats quotient = rounded_to(precision, x) / parameter(affine.scale, affine.step, index, count);
    return nearest_whole(rounded_to(precision, quotient)) +
           parameter(affine.zero_point, affine.step, index, count);
}

INLINE void quantize_as(Type from, const void *x, Type precision, Affine affine, Codes codes,
                        void *restrict y, int64_t count) {
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        fetch_ahead(from, x, i);
        store_codes(codes, y, i, LANES,
                    quantized(load_as(from, x, i), precision, affine, i, LANES));
    }
    if (i < count)
        store_codes(codes, y, i, count - i,
                    quantized(load_part(from, x, i, count - i), precision, affine, i, count - i));
}

static void quantize(Type from, const void *x, Type precision, Affine affine, Type to, void *y,
                     int64_t count) {
    if (from == TYPE_FLOAT && precision == TYPE_FLOAT)
        quantize_as(TYPE_FLOAT, x, TYPE_FLOAT, affine, codes_of(to), y, count);
    else
        quantize_as(from, x, precision, affine, codes_of(to), y, count);
}

INLINE Floats dequantized(Codes codes, const void *x, Affine affine, int64_t index, int64_t count) {
    return (load_codes(codes, x, index, count) -
            parameter(affine.zero_point, affine.step, index, count)) *
           parameter(affine.scale, affine.step, index, count);
}

INLINE void dequantize_as(Codes codes, int64_t size, const void *x, Affine affine, Type to,
                          void *restrict y, int64_t count) {
    codes.size = size; /* now a constant */
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
        store_as(to, y, i, dequantized(codes, x, affine, i, LANES));
    if (i < count)
        store_part(to, y, i, count - i, dequantized(codes, x, affine, i, count - i));
}

static void dequantize(Type from, const void *x, Affine affine, Type to, void *y, int64_t count) {
    if (type_size(from) == 1)
        dequantize_as(codes_of(from), 1, x, affine, to, y, count);
    else if (type_size(from) == 2)
        dequantize_as(codes_of(from), 2, x, affine, to, y, count);
    else
        dequantize_as((Codes){0}, 4, x, affine, to, y, count);
}

static void widen_range(const float *x, int64_t count, float *range) {
    Floats low = splat(range[0]), high = splat(range[1]);
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        fetch_ahead(TYPE_FLOAT, x, i);
        low = at_most(low, load(x + i));
        high = at_least(high, load(x + i));
    }
    for (; i < count; i++) {
        low = at_most(low, splat(x[i]));
        high = at_least(high, splat(x[i]));
    }
    for (int lane = 0; lane < LANES; lane++) {
        range[0] = low[lane] < range[0] ? low[lane] : range[0];
        range[1] = high[lane] > range[1] ? high[lane] : range[1];
    }
}

static void centre(Type from, const void *x, int64_t x_step, const float *zero_points, int64_t step,
                   float *y, int64_t count) {
    Codes codes = codes_of(from);
    codes.size = 1;
    int64_t i = 0;
    for (; x_step == 1 && i + LANES <= count; i += LANES)
        store(y + i, load_codes(codes, x, i, LANES) - parameter(zero_points, step, i, LANES));
    for (; i < count; i++)
        y[i] = (float)((((const uint8_t *)x)[i * x_step] ^ codes.sign) - codes.sign) -
               zero_points[i * step];
}

INLINE void pair_by(int32_t sign, const uint8_t *restrict x, int64_t x_step, int64_t apart,
                    const float *restrict zero_points, int64_t step, uint32_t *restrict y,
                    int64_t count) {
    uint32_t kept = apart ? UINT32_MAX : UINT16_MAX;
    for (int64_t i = 0; i < count; i++) {
        int32_t zero = (int32_t)zero_points[i * step] + sign;
        uint32_t low = (uint32_t)((x[i * x_step] ^ sign) - zero);
        uint32_t high = (uint32_t)((x[i * x_step + apart] ^ sign) - zero);
        y[i] = (high << 16 | (low & UINT16_MAX)) & kept;
    }
}

/* The compiler turns the loops with constant steps into vector ones. */
static void pair(Type from, const uint8_t *x, int64_t x_step, int64_t apart,
                 const float *zero_points, int64_t step, uint32_t *y, int64_t count) {
    int32_t sign = codes_of(from).sign;
    if (x_step == 1 && step == 0)
        pair_by(sign, x, 1, apart, zero_points, 0, y, count);
    else if (x_step == 1 && step == 1)
        pair_by(sign, x, 1, apart, zero_points, 1, y, count);
    else if (x_step == 2 && step == 0 && apart == 1)
        pair_by(sign, x, 2, 1, zero_points, 0, y, count);
    else
        pair_by(sign, x, x_step, apart, zero_points, step, y, count);
}

/* The zero point comes off each sum once, times the total of a. */
static void add_row_product(const float *a, int64_t depth, Type type, const uint8_t *b,
                            int64_t b_step, const float *zero_points, int64_t step, uint32_t *sums,
                            int64_t count) {
    Codes codes = codes_of(type), bytes = {1, UINT8_MAX};
    Floats factors[ROW_PRODUCT_DEPTH], total = {0};
    for (int64_t k = 0; k < depth; k++)
        total += factors[k] = splat(a[k]);
    int64_t j = 0;
    for (; depth == ROW_PRODUCT_DEPTH && j + LANES <= count; j += LANES) {
        Floats sum = -total * parameter(zero_points, step, j, LANES);
#pragma GCC unroll 8
        for (int k = 0; k < ROW_PRODUCT_DEPTH; k++)
            sum = multiply_add(factors[k],
                               codes.sign ? load_int8(b + k * b_step + j)
                                          : load_codes(bytes, b, k * b_step + j, LANES),
                               sum);
        store((float *)sums + j,
              (Floats)((Bits)load((float *)sums + j) + (Bits) __builtin_convertvector(sum, Mask)));
    }
    for (int64_t k = 0; k < depth; k++)
        for (int64_t i = j; i < count; i++)
            sums[i] +=
                (uint32_t)(int32_t)(a[k] * ((float)((b[k * b_step + i] ^ codes.sign) - codes.sign) -
                                            zero_points[i * step]));
}

INLINE void requantize_part(const int32_t *sums, RowScaling s, Codes codes, void *y, int64_t index,
                            int64_t count) {
    typedef double Doubles __attribute__((vector_size(8 * LANES)));
    Mask whole = {0};
    Doubles scales = *s.column_scales - (Doubles){0};
    memcpy(&whole, sums + index, (size_t)count * sizeof *sums);
    for (int64_t i = 0; s.step && i < count; i++)
        scales[i] = s.column_scales[index + i];
    Doubles x =
        (__builtin_convertvector(whole, Doubles) + s.bias) * (s.row_scale * scales) / s.y_scale;
    store_codes(codes, y, index, count,
                __builtin_convertvector(x + 0x1.8p52 - 0x1.8p52, Floats) + s.zero_point);
}

static void requantize(const int32_t *sums, RowScaling scaling, Type to, void *y, int64_t count) {
    Codes codes = codes_of(to);
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
        requantize_part(sums, scaling, codes, y, i, LANES);
    if (i < count)
        requantize_part(sums, scaling, codes, y, i, count - i);
}

const FastQuantize FAST_TABLE(fast_quantize) = {quantize, dequantize,      widen_range, centre,
                                                pair,     add_row_product, requantize};
