#include "tuned/vector/stencil.h"
#include "tuned/vector/product.h"
#include "tuned/vector/wide.h"
#include <math.h>

typedef enum { WEIGHTED_SUM, AVERAGE, MAXIMUM } Combination;

/* The pieces in flight, which hide the latency of each one's chain of operations. */
enum { CHAINS = 6 };

static const float ORDINARY = 0x1p100F;

INLINE bool all_lanes(Mask x) {
#ifdef __AVX2__
    return _mm256_movemask_ps((Floats)x) == 0xFF;
#else
    return x[0] & x[1] & x[2] & x[3];
#endif
}

INLINE Floats even_lanes(Floats a, Floats b) {
#ifdef __AVX2__
    return (Floats)_mm256_permute4x64_pd((__m256d)_mm256_shuffle_ps(a, b, 0x88), 0xD8);
#else
    return (Floats){a[0], a[2], b[0], b[2]};
#endif
}

/* The stride is 1 or 2, and LANES times that many elements are read. */
INLINE Floats load_strided(const float *x, int64_t stride) {
    return stride == 1 ? load(x) : even_lanes(load(x), load(x + LANES));
}

/* Likewise, when only `left` elements may be read. */
INLINE Floats load_last(const float *x, int64_t stride, int64_t left) {
    Floats first = load_up_to(x, left);
    return stride == 1
               ? first
               : even_lanes(first, left > LANES ? load_up_to(x + LANES, left - LANES) : first);
}

INLINE bool stage_by(StagedCopy c, int64_t stride, bool vectors, const float *x, float *staged) {
    Mask ordinary = ~(Mask){0};
    bool rest_ordinary = true;
    const Piece *piece = c.pieces, *end = c.pieces + c.count;
    /* Short rows take one store each: what follows a piece is padding, or belongs to a later one.
     */
    for (; vectors && piece < end && piece->count <= LANES && piece->to + LANES <= c.size;
         piece++) {
        int64_t left = c.length - piece->from;
        Floats v = left >= LANES * stride ? load_strided(x + piece->from, stride)
                                          : load_last(x + piece->from, stride, left);
        ordinary &= magnitude(v) < ORDINARY;
        store(staged + piece->to, pick(lanes_below(piece->count), v, splat(c.padding)));
    }
    for (; piece < end; piece++) {
        const float *from = x + piece->from;
        float *to = staged + piece->to;
        int64_t n = piece->count;
        if (vectors && n >= LANES && piece->from + n * stride <= c.length) {
            /* The last vector steps back over the one before it. */
            for (int64_t i = 0; i < n; i += LANES) {
                int64_t at = i < n - LANES ? i : n - LANES;
                Floats v = load_strided(from + at * stride, stride);
                ordinary &= magnitude(v) < ORDINARY;
                store(to + at, v);
            }
        } else {
            for (int64_t i = 0; i < n; i++) {
                to[i] = from[i * stride];
                rest_ordinary &= fabsf(to[i]) < ORDINARY;
            }
        }
    }
    return rest_ordinary && all_lanes(ordinary);
}

static bool stage(const StagedCopy *copy, const float *x, float *staged) {
    return copy->stride == 1   ? stage_by(*copy, 1, true, x, staged)
           : copy->stride == 2 ? stage_by(*copy, 2, true, x, staged)
                               : stage_by(*copy, copy->stride, false, x, staged);
}

static void add_to(float *y, const float *x, int64_t count) {
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
        store(y + i, load(y + i) + load(x + i));
    for (; i < count; i++)
        y[i] += x[i];
}

static void fill(float *y, int64_t count, float value) {
    for (int64_t i = 0; i < count; i++)
        y[i] = value;
}

/* A short piece is stored whole if later ones will overwrite the excess, which ends before `end`.
 */
INLINE void combine_pieces(Combination how, const Stencil *s, const Piece *pieces, int chains,
                           const float *values, float start, int64_t end) {
    Floats results[CHAINS];
    const float *from[CHAINS];
#pragma GCC unroll 8
    for (int c = 0; c < chains; c++) {
        results[c] = splat(start);
        from[c] = s->staged + pieces[c].from;
    }
    for (int64_t t = 0; t < s->taps; t++) {
#pragma GCC unroll 8
        for (int c = 0; c < chains; c++) {
            Floats x = load(from[c] + s->offsets[t]);
            results[c] = how == WEIGHTED_SUM ? multiply_add(x, splat(values[t]), results[c])
                         : how == AVERAGE    ? results[c] + x
                                             : at_least(results[c], x);
        }
    }
#pragma GCC unroll 8
    for (int c = 0; c < chains; c++) {
        int64_t to = pieces[c].to;
        Floats y = how == AVERAGE ? results[c] / load(values + to) : results[c];
        if (to + LANES <= end)
            store(s->y + to, y);
        else
            store_up_to(s->y + to, pieces[c].count, y);
    }
}

INLINE void combine(Combination how, Stencil s, const float *values, float start) {
    int64_t i = 0, end = s.pieces[s.piece_count - 1].to + s.pieces[s.piece_count - 1].count;
    for (; i + CHAINS <= s.piece_count; i += CHAINS)
        combine_pieces(how, &s, s.pieces + i, CHAINS, values, start, end);
    for (; i + CHAINS / 2 <= s.piece_count; i += CHAINS / 2)
        combine_pieces(how, &s, s.pieces + i, CHAINS / 2, values, start, end);
    for (; i < s.piece_count; i++)
        combine_pieces(how, &s, s.pieces + i, 1, values, start, end);
}

static void weighted_sum(const Stencil *s, const float *weights, float bias) {
    combine(WEIGHTED_SUM, *s, weights, bias);
}

static void average(const Stencil *s, const float *divisors) { combine(AVERAGE, *s, divisors, 0); }
static void maximum(const Stencil *s) { combine(MAXIMUM, *s, NULL, -INFINITY); }

INLINE void copy_panel_row(const float *from, float *to) {
#pragma GCC unroll 4
    for (int i = 0; i < PANEL; i += LANES)
        store(to + i, load(from + i));
}

/* Each piece is copied at full width; the next piece, or row, overwrites the excess. */
static void write_panel(const Stencil *stencil) {
    static const float zeros[PANEL];
    Stencil s = *stencil;
    int64_t first = s.pieces[0].from;
    int64_t width = s.pieces[s.piece_count - 1].to + s.pieces[s.piece_count - 1].count;
    if (s.piece_count == 1 && width == PANEL) {
        for (int64_t t = 0; t < s.taps; t++)
            copy_panel_row(s.staged + first + s.offsets[t], s.y + t * PANEL);
        return;
    }
    for (int64_t t = 0; t < s.taps; t++) {
        for (const Piece *piece = s.pieces; piece < s.pieces + s.piece_count; piece++)
            copy_panel_row(s.staged + piece->from + s.offsets[t], s.y + t * PANEL + piece->to);
        if (width < PANEL)
            copy_panel_row(zeros, s.y + t * PANEL + width);
    }
}

/* In double, like the plain kernel; the conversion keeps up with memory. */
static double sum_all(const float *x, int64_t count) {
    Doubles sums[4] = {0};
    int64_t i = 0;
    for (; i + 4 * (int64_t)HALF <= count; i += 4 * (int64_t)HALF) {
#pragma GCC unroll 4
        for (int c = 0; c < 4; c++) {
            const float *at = x + i + c * HALF;
#ifdef __AVX2__
            sums[c] += _mm256_cvtps_pd(_mm_loadu_ps(at));
#else
            sums[c] += (Doubles){at[0], at[1]};
#endif
        }
    }
    Doubles lanes = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    double sum = 0;
    for (int lane = 0; lane < HALF; lane++)
        sum += lanes[lane];
    for (; i < count; i++)
        sum += x[i];
    return sum;
}

static float maximum_of_all(const float *x, int64_t count) {
    Floats best = splat(-INFINITY);
    Mask ordered = ~(Mask){0};
    for (int64_t i = 0; i < count; i += count < LANES ? 1 : LANES) {
        Floats v = count < LANES ? splat(x[i]) : load(x + (i < count - LANES ? i : count - LANES));
        best = at_least(best, v);
        ordered &= v == v;
    }
    if (!all_lanes(ordered))
        return NAN;
    float greatest = greatest_lane(best);
    for (int64_t i = 0; greatest == 0 && i < count; i++) /* of two zeros, the first counts */
        if (x[i] == 0)
            return x[i];
    return greatest;
}

const FastStencil FAST_TABLE(fast_stencil) = {LANES,        stage,         fill,    add_to,
                                              weighted_sum, average,       maximum, write_panel,
                                              sum_all,      maximum_of_all};
