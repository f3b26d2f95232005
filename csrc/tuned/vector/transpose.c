#include "tuned/vector/transpose.h"
#include "tuned/vector/storage.h"

/* Shuffles work within 16 bytes, so a wider vector holds rows of several squares. */
enum { WIDTH = 16, SQUARES = sizeof(Bits) / WIDTH };

#if defined(__AVX2__)
#define ZIP(bits, lanes)                                                                           \
    (Bits)(high ? _mm256_unpackhi_epi##bits((__m256i)a, (__m256i)b)                                \
                : _mm256_unpacklo_epi##bits((__m256i)a, (__m256i)b))
#elif defined(__x86_64__)
#define ZIP(bits, lanes)                                                                           \
    (Bits)(high ? _mm_unpackhi_epi##bits((__m128i)a, (__m128i)b)                                   \
                : _mm_unpacklo_epi##bits((__m128i)a, (__m128i)b))
#elif defined(__aarch64__)
#define ZIP(bits, lanes)                                                                           \
    (Bits)(high ? vzip2q_u##bits((uint##bits##x##lanes##_t)a, (uint##bits##x##lanes##_t)b)         \
                : vzip1q_u##bits((uint##bits##x##lanes##_t)a, (uint##bits##x##lanes##_t)b))
#endif

/* Items of a and b in turn, from the low or the high half of each 16 bytes. */
INLINE Bits interleave(int size, bool high, Bits a, Bits b) {
#ifdef ZIP
    return size == 8 ? ZIP(64, 2) : size == 4 ? ZIP(32, 4) : size == 2 ? ZIP(16, 8) : ZIP(8, 16);
#else
    Bits zipped;
    for (int i = 0; i < WIDTH / size; i++)
        memcpy((char *)&zipped + i * size,
               (char *)(i % 2 ? &b : &a) + high * WIDTH / 2 + i / 2 * size, size);
    return zipped;
#endif
}

/* One row of each square; the squares start `apart` bytes from each other. */
INLINE Bits load_rows(const char *from, __attribute__((unused)) int64_t apart) {
#ifdef __AVX2__
    return (Bits)_mm256_loadu2_m128i((const __m128i *)(from + apart), (const __m128i *)from);
#else
    Bits row;
    memcpy(&row, from, sizeof row);
    return row;
#endif
}

/* Interleaving the two halves of the rows rotates the bits of each item's position by one, so
 * log2(side) rounds swap its row and its column. */
INLINE void transpose_squares(int size, int squares, const char *from, int64_t from_stride,
                              char *to, int64_t to_stride) {
    const int side = WIDTH / size, rounds = __builtin_ctz(side);
    Bits rows[5][WIDTH];
#pragma GCC unroll 16
    for (int i = 0; i < side; i++)
        rows[0][i] = load_rows(from + i * from_stride, (squares - 1) * side * from_stride);
#pragma GCC unroll 4
    for (int round = 0; round < rounds; round++)
#pragma GCC unroll 16
        for (int i = 0; i < side; i++)
            rows[round + 1][i] =
                interleave(size, i % 2, rows[round][i / 2], rows[round][(i + side) / 2]);
#pragma GCC unroll 16
    for (int i = 0; i < side; i++)
        memcpy(to + i * to_stride, &rows[rounds][i], squares * WIDTH);
}

/* The processor cannot foresee so many rows. A cache line lasts for four steps across the source,
 * or two down it, so each step fetches its share of what later ones need. */
INLINE void fetch_for_later(const char *from, int64_t from_stride, int height, int64_t across,
                            const char *to, int64_t to_stride, int width, int64_t down) {
    for (int k = 0; k < height; k += 4)
        fetch(from, (k + (across & 3)) * from_stride + 128);
    for (int k = 0; k < width; k += 2)
        fetch(to, (k + (down & 1) + 2 * (int64_t)width) * to_stride);
}

/* The last step along each side overlaps the one before it. */
INLINE bool transpose_wide(int size, int squares, const char *from, int64_t from_stride, char *to,
                           int64_t to_stride, int64_t rows, int64_t columns) {
    const int width = WIDTH / size, height = squares * width;
    if (rows < height || columns < width)
        return false;
    for (int64_t j = 0; j < columns; j += width) {
        int64_t column = j + width <= columns ? j : columns - width;
        for (int64_t i = 0; i < rows; i += height) {
            int64_t row = i + height <= rows ? i : rows - height;
            const char *source = from + row * from_stride + column * size;
            char *target = to + column * to_stride + row * size;
            fetch_for_later(source, from_stride, height, j / width, target, to_stride, width,
                            i / height);
            transpose_squares(size, squares, source, from_stride, target, to_stride);
        }
    }
    return true;
}

/* Between `count` rows and one dense run of their items in turn. With a constant count, such as
 * the channels of an image, compilers turn these loops into shuffles. */
INLINE void merge_rows(int size, int count, const char *restrict from, int64_t stride,
                       char *restrict to, int64_t length) {
    for (int64_t i = 0; i < length; i++)
        for (int k = 0; k < count; k++)
            memcpy(to + (i * count + k) * size, from + k * stride + i * size, size);
}

INLINE void part_rows(int size, int count, const char *restrict from, char *restrict to,
                      int64_t stride, int64_t length) {
    for (int64_t i = 0; i < length; i++)
        for (int k = 0; k < count; k++)
            memcpy(to + k * stride + i * size, from + (i * count + k) * size, size);
}

INLINE bool transpose_narrow(int size, int count, const char *from, int64_t from_stride, char *to,
                             int64_t to_stride, int64_t rows, int64_t columns) {
    if (rows == count && to_stride == count * size && columns >= WIDTH)
        merge_rows(size, count, from, from_stride, to, columns);
    else if (columns == count && from_stride == count * size && rows >= WIDTH)
        part_rows(size, count, from, to, to_stride, rows);
    else
        return false;
    return true;
}

INLINE bool transpose(int size, const char *from, int64_t from_stride, char *to, int64_t to_stride,
                      int64_t rows, int64_t columns) {
    return transpose_wide(size, SQUARES, from, from_stride, to, to_stride, rows, columns) ||
           transpose_narrow(size, 2, from, from_stride, to, to_stride, rows, columns) ||
           transpose_narrow(size, 3, from, from_stride, to, to_stride, rows, columns) ||
           transpose_narrow(size, 4, from, from_stride, to, to_stride, rows, columns) ||
           transpose_wide(size, 1, from, from_stride, to, to_stride, rows, columns);
}

#define TRANSPOSE_LOOP(size)                                                                       \
    static bool transpose_##size(const char *from, int64_t from_stride, char *to,                  \
                                 int64_t to_stride, int64_t rows, int64_t columns) {               \
        return transpose(size, from, from_stride, to, to_stride, rows, columns);                   \
    }

TRANSPOSE_LOOP(1)
TRANSPOSE_LOOP(2)
TRANSPOSE_LOOP(4)
TRANSPOSE_LOOP(8)

static TransposeLoop for_size(int64_t size) {
    static const TransposeLoop loops[] = {
        [1] = transpose_1, [2] = transpose_2, [4] = transpose_4, [8] = transpose_8};
    return size <= 8 ? loops[size] : NULL;
}

const FastTranspose FAST_TABLE(fast_transpose) = {for_size};
