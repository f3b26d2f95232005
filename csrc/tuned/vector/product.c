#include "tuned/vector/product.h"
#include "tuned/vector/partial.h"

INLINE int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

/* A tile fills most of the registers. Where b is too narrow for that, it is twice as tall. */
enum { TILE_VECTORS = LANES == 16 ? 4 : 2, TALL_ROWS = 2 * TILE_ROWS };
enum { ROW_VECTORS = 8 }; /* a single row needs so many sums to keep the pipeline full */

/* ---- Packing ---- */

INLINE void transpose_4x4(const float *from, int64_t step, float *to) {
    Quad a = *(const Quad *)from, b = *(const Quad *)(from + step);
    Quad c = *(const Quad *)(from + 2 * step), d = *(const Quad *)(from + 3 * step);
    Quad low_ab = {a[0], b[0], a[1], b[1]}, high_ab = {a[2], b[2], a[3], b[3]};
    Quad low_cd = {c[0], d[0], c[1], d[1]}, high_cd = {c[2], d[2], c[3], d[3]};
    Quad *rows = (Quad *)to;
    rows[0] = (Quad){low_ab[0], low_ab[1], low_cd[0], low_cd[1]};
    rows[PANEL / 4] = (Quad){low_ab[2], low_ab[3], low_cd[2], low_cd[3]};
    rows[2 * PANEL / 4] = (Quad){high_ab[0], high_ab[1], high_cd[0], high_cd[1]};
    rows[3 * PANEL / 4] = (Quad){high_ab[2], high_ab[3], high_cd[2], high_cd[3]};
}

static void pack_panel(const float *b, int64_t row_step, int64_t column_step, int64_t k,
                       int64_t width, float *panel) {
    if (width < PANEL)
        memset(panel, 0, (size_t)k * PANEL * sizeof(float));
    int64_t j = 0;
    for (; row_step == 1 && j + 4 <= width; j += 4) {
        int64_t i = 0;
        for (; i + 4 <= k; i += 4)
            transpose_4x4(b + j * column_step + i, column_step, panel + i * PANEL + j);
        for (; i < k; i++)
            for (int64_t column = j; column < j + 4; column++)
                panel[i * PANEL + column] = b[column * column_step + i];
    }
    for (; j < width; j++)
        for (int64_t i = 0; i < k; i++)
            panel[i * PANEL + j] = b[i * row_step + j * column_step];
}

static void pack(const float *b, int64_t row_step, int64_t column_step, int64_t k, int64_t n,
                 float *panels) {
    if (column_step != 1) {
        for (int64_t j = 0; j < n; j += PANEL)
            pack_panel(b + j * column_step, row_step, column_step, k, least(PANEL, n - j),
                       panels + j * k);
        return;
    }
    /* Four rows at a time keep both the reads and the writes in runs. */
    for (int64_t top = 0; top < k; top += 4)
        for (int64_t j = 0; j < n; j += PANEL)
            for (int64_t i = top; i < least(top + 4, k); i++)
                UNROLLED for (int64_t v = 0; v < PANEL; v += LANES) {
                    store(panels + j * k + i * PANEL + v,
                          j + v < n ? load_up_to(b + i * row_step + j + v, n - j - v) : splat(0));
                }
}

/* ---- Products ---- */

/* What the 32 bits of an element hold. VNNI multiplies and adds pairs in one instruction. */
typedef enum { FLOATS, PAIRS, VNNI_PAIRS } Elements;

INLINE Floats multiply_add_as(Elements elements, Floats a, Floats b, Floats c) {
    if (elements == FLOATS)
        return multiply_add(a, b, c);
#if defined(__AVX512F__)
    if (elements == VNNI_PAIRS) {
        /* The intrinsic needs a flag that would let the compiler use VNNI everywhere. */
        __asm__("vpdpwssd %2, %1, %0" : "+v"(c) : "v"(a), "v"(b));
        return c;
    }
#endif
    return (Floats)((Bits)c + multiply_pairs((Bits)a, (Bits)b));
}

/* Unlike splat, this leaves any bits as they are. */
INLINE Floats splat_bits(const float *from) {
    uint32_t bits;
    memcpy(&bits, from, sizeof bits);
    return (Floats)(bits | (Bits){0});
}

/* Stores sum + c into up to LANES elements of y, from (i, j) on. */
INLINE void finish(const FloatProduct *p, Elements elements, int64_t i, int64_t j, int64_t count,
                   Floats sum) {
    if (p->c) {
        const float *c = p->c + i * p->c_row_step;
        Floats term = p->c_column_step ? load_up_to(c + j, count) : splat_bits(c);
        sum = elements == FLOATS ? sum + term : (Floats)((Bits)sum + (Bits)term);
    }
    store_up_to(p->y + i * p->y_step + j, count, sum);
}

/* The micro-kernel: `rows` x `vectors` sums stay in registers. Both counts are constants. */
INLINE void tile(const FloatProduct *p, Elements elements, int rows, int vectors, int64_t j,
                 int64_t count) {
    Floats sums[TALL_ROWS][ROW_VECTORS];
    const float *a = p->a, *b = p->b + j / PANEL * p->b_step + j % PANEL;
    int64_t row_step = p->a_row_step, column_step = p->a_column_step;
    UNROLLED for (int i = 0; i < rows; i++) {
        UNROLLED for (int v = 0; v < vectors; v++) { sums[i][v] = splat(0); }
    }
    /* The cache lines of y, if the sums take long enough for them to arrive. */
    for (int64_t at = count - 1; p->k >= 32 && at >= 0; at -= 16)
        UNROLLED for (int i = 0; i < rows; i++) {
            __builtin_prefetch(p->y + i * p->y_step + j + at, 1);
        }
    const float *lower = rows > TILE_ROWS ? a + TILE_ROWS * row_step : a;
    int64_t ahead = rows * row_step * (int64_t)sizeof *a;
#pragma GCC unroll 2
    for (const float *end = b + p->k * PANEL; b != end;
         b += PANEL, a += column_step, lower += column_step) {
        Floats row[ROW_VECTORS];
        if (rows > TILE_ROWS) {
            /* With a pointer that it cannot see through, the compiler shares the rows' offsets. */
            __asm__("" : "+r"(lower));
            /* Reading a is the work here, and its next rows most likely follow these. */
            fetch(p->a, ahead);
            ahead += rows * (int64_t)sizeof *a;
        }
        UNROLLED for (int v = 0; v < vectors; v++) {
            row[v] = load(b + v * LANES / PANEL * p->b_step + v * LANES % PANEL);
        }
        UNROLLED for (int i = 0; i < rows; i++) {
            const float *from = (i < TILE_ROWS ? a : lower) + i % TILE_ROWS * row_step;
            Floats x = elements == FLOATS ? splat(*from) : splat_bits(from);
            UNROLLED for (int v = 0; v < vectors; v++) {
                sums[i][v] = multiply_add_as(elements, x, row[v], sums[i][v]);
            }
        }
    }
    UNROLLED for (int i = 0; i < rows; i++) {
        UNROLLED for (int64_t v = 0; v < vectors; v++) {
            finish(p, elements, i, j + v * LANES, v < vectors - 1 ? LANES : count - v * LANES,
                   sums[i][v]);
        }
    }
}

/* `rows` rows of y, in tiles of up to `most` vectors. */
INLINE void strip(const FloatProduct *p, Elements elements, int rows, int most) {
    int64_t j = 0, wide = ROW_VECTORS * (int64_t)LANES;
    for (; rows == 1 && j + wide <= p->n; j += wide)
        tile(p, elements, 1, ROW_VECTORS, j, wide);
    for (int64_t count; j < p->n; j += count) {
        int64_t left = (p->n - j + LANES - 1) / LANES;
        /* Three vectors and two keep the pipeline fuller than four and one. */
        int64_t vectors = most > 2 && left == most + 1 ? most - 1 : least(left, most);
        count = least(p->n - j, vectors * LANES);
        UNROLLED for (int v = most; v > 0; v--) {
            if (vectors == v)
                tile(p, elements, rows, v, j, count);
        }
    }
}

static __attribute__((noinline)) void any_strip(const FloatProduct *product) {
    FloatProduct p = *product; /* a copy, which stores to y cannot alias */
    UNROLLED for (int rows = TILE_ROWS; rows > 0; rows--) {
        if (p.m == rows)
            strip(&p, FLOATS, rows, TILE_VECTORS);
    }
}

/* For a y of one tile's width. Its tall tiles share a set-up, which can cost more than sums. */
static __attribute__((noinline)) void tall_strips(const FloatProduct *product) {
    FloatProduct p = *product;
    UNROLLED for (int vectors = 1; vectors <= TILE_VECTORS / 2; vectors++) {
        for (int64_t i = 0; (p.n + LANES - 1) / LANES == vectors && i < p.m; i += TALL_ROWS) {
            p.a = product->a + i * p.a_row_step;
            p.c = p.c ? product->c + i * p.c_row_step : NULL;
            p.y = product->y + i * p.y_step;
            tile(&p, FLOATS, TALL_ROWS, vectors, 0, p.n);
        }
    }
}

static void by_panels(const FloatProduct *p) {
    enum { GATHERED = (LANES == 16 ? 8 : 4) * TILE_ROWS };
    float gathered[MAX_DEPTH * GATHERED];
    /* The columns of a transposed a are far apart, and would evict one another from the cache. */
    bool gather = p->a_row_step == 1 && p->a_column_step > GATHERED && p->n > PANEL;
    FloatProduct part = *p;
    for (int64_t top = 0, rows; top < p->m; top += rows) {
        rows = gather ? least(GATHERED, p->m - top) : p->m;
        const float *a = p->a + top * p->a_row_step;
        if (gather) {
            for (int64_t l = 0; l < p->k; l++)
                for (int64_t i = 0; i < rows; i += LANES)
                    store(gathered + l * GATHERED + i,
                          load_up_to(a + l * p->a_column_step + i, rows - i));
            a = gathered;
            part.a_column_step = GATHERED;
        }
        for (int64_t i = 0; i < rows; i += part.m) {
            /* Two strips of four rows keep the pipeline fuller than six and two. */
            part.m = rows - i == 7 || rows - i == 8 ? 4 : least(TILE_ROWS, rows - i);
            bool tall = 2 * p->n <= TILE_VECTORS * (int64_t)LANES && rows - i >= TALL_ROWS;
            if (tall)
                part.m = (rows - i) / TALL_ROWS * TALL_ROWS;
            part.a = a + i * p->a_row_step;
            part.c = p->c ? p->c + (top + i) * p->c_row_step : NULL;
            part.y = p->y + (top + i) * p->y_step;
            (tall ? tall_strips : any_strip)(&part);
        }
    }
}

INLINE void pair_strips(const FloatProduct *product, Elements elements) {
    FloatProduct p = *product;
    for (int64_t i = 0; i < product->m; i += p.m) {
        p.m = product->m - i >= TILE_ROWS ? TILE_ROWS : least(product->m - i, 2);
        p.a = product->a + i * p.a_row_step;
        p.c = product->c ? product->c + i * p.c_row_step : NULL;
        p.y = product->y + i * p.y_step;
        if (p.m == TILE_ROWS)
            strip(&p, elements, TILE_ROWS, TILE_VECTORS);
        else if (p.m == 2)
            strip(&p, elements, 2, TILE_VECTORS);
        else
            strip(&p, elements, 1, TILE_VECTORS);
    }
}

static void in_pairs(const FloatProduct *product) {
#if defined(__AVX512F__)
    if (__builtin_cpu_supports("avx512vnni")) {
        pair_strips(product, VNNI_PAIRS);
        return;
    }
#endif
    pair_strips(product, PAIRS);
}

/* Adds `depth` rows of b, from row l on, each times its element of a, to `width` sums. */
INLINE void add_rows(const FloatProduct *p, const float *a, const float *b, int64_t l, int depth,
                     int64_t width, Floats *sums) {
    Floats x[8];
    int64_t step = p->b_step;
    UNROLLED for (int d = 0; d < depth; d++) { x[d] = splat(a[(l + d) * p->a_column_step]); }
    b += l * step;
    for (int64_t j = 0; j < width; j += LANES, sums++) {
        Floats sum = {0};
        UNROLLED for (int d = 0; d < depth; d++) {
            sum = multiply_add(x[d], load_up_to(b + d * step + j, width - j), sum);
        }
        *sums += sum;
    }
}

static void by_rows(const FloatProduct *p) {
    enum { WIDTH = 1024, ROWS = 4 };
    Floats sums[ROWS][WIDTH / LANES];
    for (int64_t top = 0; top < p->m; top += ROWS)
        for (int64_t left = 0; left < p->n; left += WIDTH) {
            int64_t rows = least(ROWS, p->m - top), width = least(WIDTH, p->n - left), l = 0;
            const float *a = p->a + top * p->a_row_step;
            for (int64_t i = 0; i < rows; i++)
                memset(sums[i], 0, (size_t)(width + LANES - 1) / LANES * sizeof(Floats));
            for (; l + 8 <= p->k; l += 8)
                for (int64_t i = 0; i < rows; i++)
                    add_rows(p, a + i * p->a_row_step, p->b + left, l, 8, width, sums[i]);
            for (; l < p->k; l++)
                for (int64_t i = 0; i < rows; i++)
                    add_rows(p, a + i * p->a_row_step, p->b + left, l, 1, width, sums[i]);
            for (int64_t i = 0; i < rows; i++)
                for (int64_t j = 0; j < width; j += LANES)
                    finish(p, FLOATS, top + i, left + j, width - j, sums[i][j / LANES]);
        }
}

/* Row i of a times `columns` columns of b, from j on. */
INLINE void dots(const FloatProduct *p, int64_t i, int64_t j, int columns) {
    Floats sums[LANES] = {0}, result = {0};
    const float *a = p->a + i * p->a_row_step, *b = p->b + j * p->b_step;
    int64_t l = 0, step = p->b_step;
    for (; l + LANES <= p->k; l += LANES)
        UNROLLED for (int v = 0; v < columns; v++) {
            sums[v] = multiply_add(load(a + l), load(b + v * step + l), sums[v]);
        }
    if (l < p->k)
        UNROLLED for (int v = 0; v < columns; v++) {
            sums[v] = multiply_add(load_up_to(a + l, p->k - l),
                                   load_up_to(b + v * step + l, p->k - l), sums[v]);
        }
    UNROLLED for (int v = 0; v < columns; v++) { result[v] = sum_of_floats(sums[v]); }
    finish(p, FLOATS, i, j, columns, result);
}

static void by_columns(const FloatProduct *p) {
    int64_t j = 0;
    enum { COLUMNS = LANES < 8 ? LANES : 8 };
    for (; j + COLUMNS <= p->n; j += COLUMNS)
        for (int64_t i = 0; i < p->m; i++)
            dots(p, i, j, COLUMNS);
    for (; j < p->n; j++)
        for (int64_t i = 0; i < p->m; i++)
            dots(p, i, j, 1);
}

const FastProduct FAST_TABLE(fast_product) = {pack, by_panels, in_pairs, by_rows, by_columns};
