#include "tuned/vector/ending.h"

typedef int16_t Shorts __attribute__((vector_size(4 * LANES)));
typedef uint16_t UnsignedShorts __attribute__((vector_size(4 * LANES)));

/* How the words are multiplied. All three ways for codes are exact. */
typedef enum { AS_FLOATS, BY_VNNI, BY_BYTE_PAIRS, BY_SHORTS } Method;

enum { VECTORS = LANES == 16 ? 4 : 2, ROW_VECTORS = 8 }; /* the latter for a single row */
enum { LINE = 64, STEPS = LANES == 16 ? 2 : 4 };         /* along the sum, in one turn */

/* Without VNNI, products of codes need registers of their own. */
INLINE int tallest(Method method) {
    return method == AS_FLOATS || method == BY_VNNI ? TILE_ROWS : 4;
}

/* On x86 the instructions are spelled out, since a tile leaves no register to spare, and compilers
 * would move sums from one to another. VNNI's intrinsic would also let them use it everywhere. */
INLINE Bits add_products(Method method, Bits a, Bits b, Bits sum) {
    if (method == BY_SHORTS) { /* the even bytes, and then the odd ones */
        sum += multiply_pairs(a & 0xFF00FF, (Bits)((Shorts)((UnsignedShorts)b << 8) >> 8));
        sum += multiply_pairs((Bits)((UnsignedShorts)a >> 8), (Bits)((Shorts)b >> 8));
    }
#ifdef __AVX2__
    Bits pairs, ones = (Bits){0} + 0x10001;
    if (method == AS_FLOATS)
        __asm__ volatile("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    else if (method == BY_VNNI)
        __asm__ volatile("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    else if (method == BY_BYTE_PAIRS)
        __asm__ volatile("vpmaddubsw %3, %2, %1; vpmaddwd %4, %1, %1; vpaddd %1, %0, %0"
                         : "+v"(sum), "=&v"(pairs)
                         : "v"(a), "v"(b), "v"(ones));
    else
        __asm__ volatile("" : "+v"(sum));
#else
    if (method == AS_FLOATS)
        sum = (Bits)multiply_add((Floats)a, (Floats)b, (Floats)sum);
#endif
    return sum;
}

/* Part of y, whose sums stay in registers. */
typedef struct {
    int64_t i, j, columns;
    uintptr_t ahead; /* what to fetch meanwhile, and the bytes to advance on each turn */
    int64_t ahead_step;
} Tile;

typedef Bits Sums[TILE_ROWS][ROW_VECTORS];

#define EACH_SUM(...)                                                                              \
    UNROLLED for (int64_t i = 0; i < rows; i++) {                                                  \
        UNROLLED for (int64_t v = 0; v < vectors; v++) {                                           \
            const int64_t j = t.j + v * LANES, some = whole ? LANES : t.columns - v * LANES;       \
            (void)j, (void)some;                                                                   \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    }

/* What all the sums of a tile need before its ending. */
INLINE void complete(const DenseStrip *s, bool codes, int rows, int vectors, bool whole, Tile t,
                     Sums sums) {
    if (codes && s->row_sums)
        EACH_SUM(sums[i][v] -= (uint32_t)s->row_sums[t.i + i] * load_words(s->b_zero_points + j))
    if (!codes && s->c) {
        const float *c = s->c + t.i * s->c_step;
        EACH_SUM(sums[i][v] = (Bits)((Floats)sums[i][v] + load_up_to(c + i * s->c_step + j, some)))
    }
}

INLINE void finish(const DenseStrip *s, bool codes, int rows, int vectors, bool whole, Tile t,
                   Sums sums) {
    const Ending *e = s->ending;
    int64_t step = s->y_step, first = t.i * step;
    void *y = s->y;
    complete(s, codes, rows, vectors, whole, t, sums);
    if (e) {
        Bounds bounds = bounds_of(e);
        EACH_SUM(sums[i][v] = (Bits)multiply_add(codes ? as_floats(sums[i][v]) : (Floats)sums[i][v],
                                                 load(e->scale + j), load(e->shift + j)))
        if (codes && e->to_codes) {
            EACH_SUM(store_bytes((uint8_t *)y + first + i * step + j, some,
                                 codes_for((Floats)sums[i][v], bounds)))
            return;
        }
        if (e->residual)
            EACH_SUM(sums[i][v] = (Bits)((Floats)sums[i][v] +
                                         load_up_to(e->residual + first + i * step + j, some)))
        EACH_SUM(sums[i][v] = (Bits)bounded((Floats)sums[i][v], bounds))
    }
    EACH_SUM(store_up_to((float *)y + first + i * step + j, some, (Floats)sums[i][v]))
}

/* For the tiles at the edges of y: one copy of the code serves all their sizes. */
static __attribute__((noinline)) void finish_edge(const DenseStrip *s, int rows, Tile t,
                                                  Sums sums) {
    bool codes = s->words != FLOAT_WORDS;
    for (int i = 0; i < rows; i++)
        for (int64_t v = 0; v * LANES < t.columns; v++) {
            Sums one;
            one[0][0] = sums[i][v];
            finish(s, codes, 1, 1, false, (Tile){t.i + i, t.j + v * LANES, t.columns - v * LANES},
                   one);
        }
}

INLINE void add_step(Method method, int rows, int vectors, const char *const *a, int64_t at,
                     const float *b, int64_t panel_step, Sums sums) {
    Bits row[ROW_VECTORS];
    UNROLLED for (int64_t v = 0; v < vectors; v++) {
        row[v] = load_words(b + v * LANES / PANEL * panel_step + v * LANES % PANEL);
    }
    UNROLLED for (int i = 0; i < rows; i++) {
        uint32_t word;
        float real;
        memcpy(&word, a[i] + at, sizeof word);
        memcpy(&real, a[i] + at, sizeof real);
        Bits x = method == AS_FLOATS ? (Bits)splat(real) : word + (Bits){0};
        UNROLLED for (int v = 0; v < vectors; v++) {
            sums[i][v] = add_products(method, x, row[v], sums[i][v]);
        }
    }
}

/* The micro-kernel. The counts of rows and vectors are constants. */
INLINE void multiply_tile(const DenseStrip *restrict s, Method method, int rows, int vectors,
                          Tile t) {
    const bool whole = true, codes = method != AS_FLOATS;
    Sums sums;
    const char *a[TILE_ROWS];
    uintptr_t ahead = t.ahead;
    int64_t panel_step = s->panel_step;
    const float *b = s->b + t.j / PANEL * panel_step + t.j % PANEL;
    UNROLLED for (int i = 0; i < rows; i++) { a[i] = s->a + s->rows[t.i + i]; }
    EACH_SUM(sums[i][v] = codes ? load_words(s->starts + j) : (Bits){0})
    if (!(codes && s->ending && s->ending->to_codes)) {
        const float *residual = s->ending ? s->ending->residual : NULL;
        EACH_SUM(if (v * LANES % PANEL == 0) {
            int64_t at = ((t.i + i) * s->y_step + j) * (int64_t)sizeof(float);
            fetch(s->y, at);
            fetch(residual ? residual : s->y, at);
        })
    }
    for (const Segment *segment = s->segments; segment < s->segments + s->segment_count;
         segment++) {
        int64_t at = segment->start, end = at + 4 * segment->words;
        for (int64_t last = end - 4 * (int64_t)STEPS; at <= last; at += 4 * (int64_t)STEPS) {
            __asm__("" : "+r"(at), "+r"(b)); /* so that the compiler makes no counters of its own */
            __builtin_prefetch((const void *)ahead, 0, 2); // NOLINT(*-int-to-ptr)
            ahead += (uintptr_t)t.ahead_step;
            UNROLLED for (int64_t l = 0; l < STEPS; l++, b += PANEL) {
                add_step(method, rows, vectors, a, at + 4 * l, b, panel_step, sums);
            }
        }
#pragma GCC unroll 1
        for (; at < end; at += 4, b += PANEL)
            add_step(method, rows, vectors, a, at, b, panel_step, sums);
    }
    if (rows >= tallest(method) - 1 && t.columns == vectors * (int64_t)LANES) {
        finish(s, codes, rows, vectors, true, t, sums);
    } else {
        Sums copy; /* so that the address of the sums is never taken */
        EACH_SUM(copy[i][v] = sums[i][v])
        finish_edge(s, rows, t, copy);
    }
}

/* Weights that come from memory would stall the first tile to read them, so the tiles of a strip
 * fetch the next one: each takes a share of one of its panels. */
typedef struct {
    int64_t shares, step, share_bytes;
} Fetching;

INLINE Fetching plan_fetching(const DenseStrip *s, int64_t tiles) {
    int64_t shares = s->next_b ? tiles / (STRIP / PANEL) : 0, words = 0;
    for (int64_t i = 0; i < s->segment_count; i++)
        words += s->segments[i].words;
    if (shares == 0)
        return (Fetching){0};
    int64_t step = shares > STEPS ? (STEPS * (int64_t)LINE + shares - 1) / shares : LINE;
    return (Fetching){shares, step, words / STEPS * step};
}

INLINE void aim_ahead(const DenseStrip *s, Fetching fetching, int64_t tile, Tile *t) {
    int64_t panel = tile % (STRIP / PANEL), share = tile / (STRIP / PANEL);
    bool fetches = share < fetching.shares;
    t->ahead_step = fetches ? fetching.step : 0;
    t->ahead = fetches ? (uintptr_t)s->next_b +
                             (uintptr_t)(4 * panel * s->panel_step + share * fetching.share_bytes)
                       : (uintptr_t)s->b;
}

/* Each size of tile is a function of its own, which has all the registers to itself. */
typedef void (*TileKernel)(const DenseStrip *s, const Tile *t);

typedef struct {
    Method method;
    TileKernel wide_row, tiles[VECTORS][TILE_ROWS];
} TileKernels;

#define TILE(method, rows, vectors)                                                                \
    static void method##_##rows##_##vectors(const DenseStrip *s, const Tile *t) {                  \
        if ((rows) <= tallest(method))                                                             \
            multiply_tile(s, method, rows, vectors, *t);                                           \
    }
#define TILE_NAME(method, rows, vectors) method##_##rows##_##vectors,
#define EACH_HEIGHT(DO, method, vectors)                                                           \
    DO(method, 1, vectors)                                                                         \
    DO(method, 2, vectors)                                                                         \
    DO(method, 3, vectors) DO(method, 4, vectors) DO(method, 5, vectors) DO(method, 6, vectors)
#define TILES(method, vectors) EACH_HEIGHT(TILE, method, vectors)
#define TILE_NAMES(method, vectors) {EACH_HEIGHT(TILE_NAME, method, vectors)},
#ifdef __AVX512F__
#define EACH_WIDTH(DO, method) DO(method, 1) DO(method, 2) DO(method, 3) DO(method, 4)
#else
#define EACH_WIDTH(DO, method) DO(method, 1) DO(method, 2)
#endif
#define TILE_KERNELS(name, method)                                                                 \
    EACH_WIDTH(TILES, method)                                                                      \
    TILE(method, 1, ROW_VECTORS)                                                                   \
    static const TileKernels name = {                                                              \
        method, method##_1_ROW_VECTORS, {EACH_WIDTH(TILE_NAMES, method)}};

TILE_KERNELS(FOR_FLOATS, AS_FLOATS)
TILE_KERNELS(FOR_SHORTS, BY_SHORTS)
#ifdef __AVX2__
TILE_KERNELS(FOR_BYTE_PAIRS, BY_BYTE_PAIRS)
#endif
#ifdef __AVX512F__
TILE_KERNELS(FOR_VNNI, BY_VNNI)
#endif

static const TileKernels *kernels_for(Words words) {
    if (words == FLOAT_WORDS)
        return &FOR_FLOATS;
#ifdef __AVX512F__
    if (__builtin_cpu_supports("avx512vnni"))
        return &FOR_VNNI;
#endif
#ifdef __AVX2__
    if (words == SMALL_CODE_WORDS)
        return &FOR_BYTE_PAIRS;
#endif
    return &FOR_SHORTS;
}

static void multiply(const DenseStrip *s) {
    const TileKernels *kernels = kernels_for(s->words);
    const int64_t width = VECTORS * (int64_t)LANES, wide = ROW_VECTORS * (int64_t)LANES;
    const int64_t most = tallest(kernels->method), row_tiles = (s->m + most - 1) / most;
    /* The rows are shared evenly among the tiles. */
    int64_t height = s->m / row_tiles, in_taller = s->m % row_tiles * (height + 1), j = 0, tile = 0;
    Fetching fetching = plan_fetching(s, row_tiles * ((s->n + width - 1) / width));
    for (; s->m == 1 && j + wide <= s->n; j += wide)
        kernels->wide_row(s, &(Tile){0, j, wide, (uintptr_t)s->b});
    for (; j < s->n; j += width) {
        Tile t = {0, j, s->n - j < width ? s->n - j : width};
        const TileKernel *of_height = kernels->tiles[(t.columns - 1) / LANES];
        for (int64_t rows; t.i < s->m; t.i += rows) {
            rows = height + (t.i < in_taller);
            aim_ahead(s, fetching, tile++, &t);
            of_height[rows - 1](s, &t);
        }
    }
}

static void dequantize(const int8_t *codes, const float *scale, const float *zero_point,
                       int64_t count, float *y) {
    for (int64_t at = 0; at < count * PANEL; at += PANEL) {
        fetch(codes, at + 1024);
        UNROLLED for (int64_t j = 0; j < PANEL; j += LANES) {
            Floats code = as_floats(load_bytes(TYPE_INT8, codes + at + j, LANES));
            store(y + at + j, (code - load(zero_point + j)) * load(scale + j));
        }
    }
}

static void widen_panel(Type type, const void *x, int64_t count, float *y) {
    for (int64_t at = 0; at < count * PANEL; at += LANES) {
        fetch(x, 2 * at + 2048);
        store(y + at,
              type == TYPE_FLOAT16 ? load_as(TYPE_FLOAT16, x, at) : load_as(TYPE_BFLOAT16, x, at));
    }
}

const FastDense FAST_TABLE(fast_dense) = {multiply, dequantize, widen_panel};
