#include "fast/transpose.h"
#include "fast/vector.h"

/* Wider vectors gain nothing: they shuffle within halves, and memory sets the pace. */
enum { WIDTH = 16 };

typedef uint8_t Items1 __attribute__((vector_size(WIDTH)));
typedef uint16_t Items2 __attribute__((vector_size(WIDTH)));
typedef uint32_t Items4 __attribute__((vector_size(WIDTH)));
typedef uint64_t Items8 __attribute__((vector_size(WIDTH)));

#define SHUFFLE(Items, ...) ((Items1)__builtin_shufflevector((Items)a, (Items)b, __VA_ARGS__))

/* Items of a and b in turn, from their first halves. */
INLINE Items1 interleave_low(int size, Items1 a, Items1 b) {
    return size == 8   ? SHUFFLE(Items8, 0, 2)
           : size == 4 ? SHUFFLE(Items4, 0, 4, 1, 5)
           : size == 2 ? SHUFFLE(Items2, 0, 8, 1, 9, 2, 10, 3, 11)
                       : SHUFFLE(Items1, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}

INLINE Items1 interleave_high(int size, Items1 a, Items1 b) {
    return size == 8   ? SHUFFLE(Items8, 1, 3)
           : size == 4 ? SHUFFLE(Items4, 2, 6, 3, 7)
           : size == 2
               ? SHUFFLE(Items2, 4, 12, 5, 13, 6, 14, 7, 15)
               : SHUFFLE(Items1, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
}

/* Interleaving the two halves of the rows rotates the bits of each item's position by one, so
 * log2(side) rounds swap its row and its column. */
INLINE void transpose_square(int size, const char *from, int64_t from_stride, char *to,
                             int64_t to_stride) {
    const int side = WIDTH / size, rounds = __builtin_ctz(side);
    Items1 rows[5][WIDTH];
#pragma GCC unroll 16
    for (int i = 0; i < side; i++)
        memcpy(&rows[0][i], from + i * from_stride, WIDTH);
#pragma GCC unroll 4
    for (int round = 0; round < rounds; round++)
#pragma GCC unroll 8
        for (int i = 0; i < side / 2; i++) {
            Items1 a = rows[round][i], b = rows[round][i + side / 2];
            rows[round + 1][2 * i] = interleave_low(size, a, b);
            rows[round + 1][2 * i + 1] = interleave_high(size, a, b);
        }
#pragma GCC unroll 16
    for (int i = 0; i < side; i++)
        memcpy(to + i * to_stride, &rows[rounds][i], WIDTH);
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

/* The last square of each side overlaps the one before it. */
INLINE bool transpose(int size, const char *from, int64_t from_stride, char *to, int64_t to_stride,
                      int64_t rows, int64_t columns) {
    const int side = WIDTH / size;
    if (rows < side || columns < side)
        return transpose_narrow(size, 2, from, from_stride, to, to_stride, rows, columns) ||
               transpose_narrow(size, 3, from, from_stride, to, to_stride, rows, columns) ||
               transpose_narrow(size, 4, from, from_stride, to, to_stride, rows, columns);
    for (int64_t j = 0; j < columns; j += side) {
        int64_t column = j + side <= columns ? j : columns - side;
        for (int64_t i = 0; i < rows; i += side) {
            int64_t row = i + side <= rows ? i : rows - side;
            transpose_square(size, from + row * from_stride + column * size, from_stride,
                             to + column * to_stride + row * size, to_stride);
        }
    }
    return true;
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
