/* Vectors at the end of a row, where fewer elements may be left than there are lanes. */
#pragma once
#include "tuned/vector/storage.h"

/* All ones in the first `count` lanes. */
INLINE Mask lanes_below(int64_t count) {
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    Mask lane;
    memcpy(&lane, numbers, sizeof lane);
    return lane < (int32_t)count;
}

#ifdef __AVX512F__
INLINE __mmask16 bits_below(int64_t count) { return (__mmask16)((1U << (count & 31)) - 1); }
#endif

/* Fewer than LANES elements. The other lanes load as zero. */
INLINE Floats load_part(Type type, const void *from, int64_t index, int64_t count) {
    const void *at = (const char *)from + index * stored_size(type);
#ifdef __AVX512F__
    if (type == TYPE_FLOAT)
        return _mm512_maskz_loadu_ps(bits_below(count), at);
    __m256i room = _mm256_maskz_loadu_epi16(bits_below(count), at);
#else
#ifdef __AVX2__
    if (type == TYPE_FLOAT)
        return _mm256_maskload_ps(at, (__m256i)lanes_below(count));
#endif
    Floats room = {0};
    memcpy(&room, at, (size_t)(count * stored_size(type)));
#endif
    return load_as(type, &room, 0);
}

INLINE void store_part(Type type, void *to, int64_t index, int64_t count, Floats x) {
    if (type == TYPE_FLOAT) {
#ifdef __AVX512F__
        _mm512_mask_storeu_ps((float *)to + index, bits_below(count), x);
#else /* AVX2's masked store is slower on AMD's processors */
        UNROLLED for (int i = 0; i < LANES - 1; i++) {
            if (i < count)
                ((float *)to)[index + i] = x[i];
        }
#endif
        return;
    }
    Floats room = {0};
    store_as(type, &room, 0, x);
#ifdef __AVX512F__
    _mm256_mask_storeu_epi16((uint16_t *)to + index, bits_below(count),
                             _mm512_castsi512_si256((__m512i)room));
#else
    memcpy((char *)to + index * stored_size(type), &room, (size_t)(count * stored_size(type)));
#endif
}

/* The first `count` lanes of x, and `filler` in the others. */
INLINE Floats first_lanes(Floats x, int64_t count, float filler) {
    return count >= LANES ? x : pick(lanes_below(count), x, splat(filler));
}

/* These take the number of elements that are left: LANES, which folds away, or fewer. */

INLINE Floats load_some(Type type, const void *from, int64_t index, int64_t count) {
    return count >= LANES ? load_as(type, from, index) : load_part(type, from, index, count);
}

INLINE void store_some(Type type, void *to, int64_t index, int64_t count, Floats x) {
    if (count >= LANES)
        store_as(type, to, index, x);
    else
        store_part(type, to, index, count, x);
}

INLINE Floats load_up_to(const float *from, int64_t count) {
    return load_some(TYPE_FLOAT, from, 0, count);
}
INLINE void store_up_to(float *to, int64_t count, Floats x) {
    store_some(TYPE_FLOAT, to, 0, count, x);
}

/* Zeros in as many whole vectors as hold `count` elements. */
INLINE void clear_vectors(void *to, int64_t count, size_t size) {
    memset(to, 0, (size_t)((count + LANES - 1) / LANES * LANES) * size);
}

/* Runs a statement for each vector of a range, with its start in `at` and its elements in `some`.
 * The statement is compiled twice, so that whole vectors pay nothing for the last one. */
#define EACH_VECTOR(begin, end, ...)                                                               \
    do {                                                                                           \
        int64_t at = (begin);                                                                      \
        for (const int64_t some = LANES; at + LANES <= (end); at += LANES) {                       \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
        const int64_t some = (end) - at;                                                           \
        if (some > 0 && some < LANES) {                                                            \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    } while (0)
