/* Integer arithmetic on words, and the last steps of a fused node. */
#pragma once
#include "tuned/vector/dense.h"
#include "tuned/vector/partial.h"

typedef uint8_t Bytes __attribute__((vector_size(LANES)));
typedef int8_t SignedBytes __attribute__((vector_size(LANES)));

INLINE Floats as_floats(Bits x) { return __builtin_convertvector((Mask)x, Floats); }

INLINE Bits load_words(const void *from) {
    Bits x;
    memcpy(&x, from, sizeof x);
    return x;
}

/* Up to LANES of uint8 or int8, a word for each. */
INLINE Bits load_bytes(Type type, const void *from, int64_t count) {
    Bytes x = {0};
    if (count >= LANES)
        memcpy(&x, from, LANES);
    else
        memcpy(&x, from, (size_t)count);
#if defined(__AVX512F__)
    return (Bits)(type == TYPE_INT8 ? _mm512_cvtepi8_epi32((__m128i)x)
                                    : _mm512_cvtepu8_epi32((__m128i)x));
#elif defined(__AVX2__)
    __m128i low = count >= LANES ? _mm_loadl_epi64(from) : _mm_cvtsi64_si128((int64_t)x);
    return (Bits)(type == TYPE_INT8 ? _mm256_cvtepi8_epi32(low) : _mm256_cvtepu8_epi32(low));
#else
    return type == TYPE_INT8 ? (Bits) __builtin_convertvector((SignedBytes)x, Mask)
                             : __builtin_convertvector(x, Bits);
#endif
}

/* The low byte of up to LANES words. */
INLINE void store_bytes(void *to, int64_t count, Bits x) {
#if defined(__AVX512F__)
    __m128i bytes = _mm512_cvtepi32_epi8((__m512i)x);
#elif defined(__AVX2__)
    __m256i quads = _mm256_shuffle_epi8((__m256i)x, _mm256_set1_epi32(0x0C080400));
    __m128i bytes =
        _mm_unpacklo_epi32(_mm256_castsi256_si128(quads), _mm256_extracti128_si256(quads, 1));
#else
    Bytes bytes = __builtin_convertvector(x, Bytes);
#endif
    if (count >= LANES) {
        memcpy(to, &bytes, LANES);
    } else {
        uint8_t room[sizeof bytes];
        memcpy(room, &bytes, sizeof bytes);
        memcpy(to, room, (size_t)count);
    }
}

/* Whole numbers of 23 bits are the low bits of their sum with this. */
static const float TO_LOW_BITS = 0x1.8p23F;

/* An ending's scalars, in registers. */
typedef struct {
    Floats low, high;
    Bits zero_point;
} Bounds;

INLINE Bounds bounds_of(const Ending *ending) {
    return (Bounds){splat(ending->low), splat(ending->high),
                    (uint32_t)ending->zero_point + (Bits){0}};
}

INLINE Floats bounded(Floats x, Bounds bounds) {
    return at_most(at_least(x, bounds.low), bounds.high);
}

/* The codes are the low bytes. */
INLINE Bits codes_for(Floats x, Bounds bounds) {
    return (Bits)(bounded(x, bounds) + TO_LOW_BITS) + bounds.zero_point;
}
