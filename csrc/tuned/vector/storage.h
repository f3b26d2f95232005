/* float32, float16 and bfloat16 in memory, as vectors of float32. Callers pass a constant type,
 * so that each function folds to one branch. */
#pragma once
#include "core/types.h"
#include "tuned/vector/vector.h"

INLINE int64_t stored_size(Type type) {
    return type == TYPE_DOUBLE ? 8 : type == TYPE_FLOAT ? 4 : 2;
}

/* The address may be past the end of x. */
INLINE void fetch(const void *x, int64_t bytes) {
    __builtin_prefetch((const void *)((uintptr_t)x + (uintptr_t)bytes)); // NOLINT(*-int-to-ptr)
}

/* The processor's own prefetching stops at each page, and falls behind a loop that computes. */
INLINE void fetch_ahead(Type type, const void *x, int64_t index) {
    fetch(x, index * stored_size(type) + 4096);
}

/* The same for two vectors, which may be two cache lines. */
INLINE void fetch_pair(Type type, const void *x, int64_t index) {
    fetch_ahead(type, x, index);
    if (LANES * stored_size(type) >= 64)
        fetch_ahead(type, x, index + LANES);
}

INLINE Bits widen(Halves x) {
#if defined(__AVX512F__)
    return (Bits)_mm512_cvtepu16_epi32((__m256i)x);
#elif defined(__AVX2__)
    return (Bits)_mm256_cvtepu16_epi32((__m128i)x);
#else
    return __builtin_convertvector(x, Bits);
#endif
}

/* Each lane must fit in 16 bits. */
INLINE Halves narrow(Bits x) {
#if defined(__AVX512F__)
    return (Halves)_mm512_cvtepi32_epi16((__m512i)x);
#elif defined(__AVX2__)
    return (Halves)_mm_packus_epi32(_mm256_castsi256_si128((__m256i)x),
                                    _mm256_extracti128_si256((__m256i)x, 1));
#else
    return __builtin_convertvector(x, Halves);
#endif
}

INLINE Floats from_float16(Halves x) {
#if defined(__AVX512F__)
    return _mm512_cvtph_ps((__m256i)x);
#elif defined(__F16C__)
    return _mm256_cvtph_ps((__m128i)x);
#elif defined(__aarch64__)
    return vcvt_f32_f16((float16x4_t)x);
#else
    /* The product moves the exponent's bias, and normalises subnormals. */
    Bits bits = widen(x);
    Floats size = (Floats)((bits & 0x7FFF) << 13) * 0x1p112F;
    return (Floats)((Bits)size | ((Bits)(size >= 0x1p16F) & 0x7F800000) | (bits & 0x8000) << 16);
#endif
}

INLINE Halves to_float16(Floats x) {
#if defined(__AVX512F__)
    return (Halves)_mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT);
#elif defined(__F16C__)
    return (Halves)_mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT);
#elif defined(__aarch64__)
    return (Halves)vcvt_f16_f32(x);
#else
    /* Adding 2^13 times the value's power of two leaves its steps, rounded, in the low bits. */
    Floats size = at_most(magnitude(x), splat(0x1p16F));
    Bits exponent = (Bits)at_least(size, splat(0x1p-14F)) & 0x7F800000;
    Bits steps = (Bits)(size + (Floats)(exponent + (13U << 23))) & 0xFFF;
    Bits code = (exponent >> 13) - (113U << 10) + steps, nan = (Bits)(x != x);
    return narrow((code & ~nan) | (nan & 0x7E00) | ((Bits)x >> 16 & 0x8000));
#endif
}

/* Rounds to nearest even, into the high half of each lane. */
INLINE Bits rounded_to_bfloat16(Floats x) {
    Bits bits = (Bits)x;
#ifdef __AVX512F__
    __mmask16 odd = _mm512_test_epi32_mask((__m512i)bits, _mm512_set1_epi32(1 << 16));
    __m512i bias =
        _mm512_mask_blend_epi32(odd, _mm512_set1_epi32(0x7FFF), _mm512_set1_epi32(0x8000));
    return (Bits)_mm512_mask_add_epi32(_mm512_set1_epi32(-1), _mm512_cmp_ps_mask(x, x, _CMP_ORD_Q),
                                       (__m512i)bits, bias);
#else
    return (bits + 0x7FFF + (bits >> 16 & 1)) | (Bits)(x != x);
#endif
}

INLINE Floats load_as(Type type, const void *from, int64_t index) {
    if (type == TYPE_FLOAT)
        return load((const float *)from + index);
    Halves x;
    memcpy(&x, (const uint16_t *)from + index, sizeof x);
    return type == TYPE_FLOAT16 ? from_float16(x) : (Floats)(widen(x) << 16);
}

INLINE void store_as(Type type, void *to, int64_t index, Floats x) {
    if (type == TYPE_FLOAT) {
        store((float *)to + index, x);
        return;
    }
    Halves halves = type == TYPE_FLOAT16 ? to_float16(x) : narrow(rounded_to_bfloat16(x) >> 16);
    memcpy((uint16_t *)to + index, &halves, sizeof halves);
}

/* Calls an inline function with a constant for its first argument, a type of storage.h. */
#define WITH_STORAGE(type, function, ...)                                                          \
    ((type) == TYPE_FLOAT     ? function(TYPE_FLOAT, __VA_ARGS__)                                  \
     : (type) == TYPE_FLOAT16 ? function(TYPE_FLOAT16, __VA_ARGS__)                                \
                              : function(TYPE_BFLOAT16, __VA_ARGS__))
