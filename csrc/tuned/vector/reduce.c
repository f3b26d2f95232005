#include "tuned/vector/reduce.h"
#include "tuned/vector/exponential.h"
#include "tuned/vector/wide.h"

enum {
    BATCH = 32, /* the rows whose lanes are combined together */
    BAND = 4,   /* the terms that a column takes in between a load and a store of its total */
};

/* A NaN in either stays: the comparison keeps the total's, and the mask of all ones is one. */
INLINE Doubles extreme(bool least, Doubles total, Doubles x) {
#if defined(__AVX512F__)
    Doubles best = least ? _mm512_min_pd(x, total) : _mm512_max_pd(x, total);
#elif defined(__AVX2__)
    Doubles best = least ? _mm256_min_pd(x, total) : _mm256_max_pd(x, total);
#else
    Doubles best = pick_doubles((LongMask)(least ? x < total : x > total), x, total);
#endif
    return (Doubles)((LongMask)best | (LongMask)(x != x));
}

INLINE Doubles combine(Fold fold, Doubles total, Doubles x) {
    if (fold == FOLD_MAX || fold == FOLD_MIN)
        return extreme(fold == FOLD_MIN, total, x);
    return fold == FOLD_PRODUCT ? total * x : total + x;
}

INLINE Wide combine_wide(Fold fold, Wide total, Wide x) {
    return (Wide){combine(fold, total.low, x.low), combine(fold, total.high, x.high)};
}

INLINE Wide term(Fold fold, Wide x, Wide centre) {
    if (fold == FOLD_ABS)
        return (Wide){(Doubles)((LongMask)x.low & INT64_MAX),
                      (Doubles)((LongMask)x.high & INT64_MAX)};
    if (fold != FOLD_SQUARE && fold != FOLD_EXP)
        return x;
    x = wide_subtract(x, centre);
    return fold == FOLD_SQUARE ? wide_multiply(x, x) : to_wide(vector_exp(from_wide(x)));
}

/* Comparisons are exact in float, which has twice the lanes. */
INLINE bool compares_floats(Type type, Fold fold) {
    return type != TYPE_DOUBLE && (fold == FOLD_MAX || fold == FOLD_MIN);
}

INLINE Floats better(Fold fold, Floats total, Floats x) {
    return fold == FOLD_MIN ? at_most(total, x) : at_least(total, x);
}

INLINE Floats extreme_float(Fold fold, Floats total, Floats x) {
    return (Floats)((Mask)better(fold, total, x) | (x != x));
}

/* The last vector overlaps the one before it, since a term may be compared twice. */
INLINE Wide compare_row(Type type, Fold fold, const void *x, int64_t length) {
    if (length < LANES)
        return to_wide(
            first_lanes(load_part(type, x, 0, length), length, (float)fold_identity(fold)));
    Floats best = load_as(type, x, length - LANES);
    Mask nan = best != best;
    int64_t done = 0;
    for (; done + 2 * LANES <= length; done += 2 * LANES) {
        fetch_pair(type, x, done);
        Floats a = load_as(type, x, done), b = load_as(type, x, done + LANES);
        nan |= unordered(a, b);
        best = better(fold, best, better(fold, a, b));
    }
    if (done + LANES < length)
        best = extreme_float(fold, best, load_as(type, x, done));
    return to_wide((Floats)((Mask)best | nan));
}

/* The row's total, still spread over the lanes. */
INLINE Wide fold_row(Type type, Fold fold, const void *x, int64_t length, Wide centre) {
    fetch_ahead(type, x, length); /* the loops below leave out a row's end */
    if (compares_floats(type, fold))
        return compare_row(type, fold, x, length);
    Wide total = splat_wide(fold_identity(fold)), other = total;
    int64_t done = 0;
    for (; done + 2 * LANES <= length; done += 2 * LANES) {
        fetch_pair(type, x, done);
        total = combine_wide(fold, total, term(fold, load_wide(type, x, done, LANES), centre));
        other =
            combine_wide(fold, other, term(fold, load_wide(type, x, done + LANES, LANES), centre));
    }
    if (done + LANES <= length) {
        other = combine_wide(fold, other, term(fold, load_wide(type, x, done, LANES), centre));
        done += LANES;
    }
    if (done < length) {
        Wide terms = term(fold, load_wide(type, x, done, length - done), centre);
        total = combine_wide(fold, total, first_wide(terms, length - done, fold_identity(fold)));
    }
    return combine_wide(fold, total, other);
}

/* Lane i of the result combines all the lanes of rows[i]. */
INLINE Doubles across_lanes(Fold fold, const Doubles *rows) {
#if defined(__AVX512F__)
    const __m512i even = {0, 2, 4, 6, 8, 10, 12, 14}, odd = even + 1;
    Doubles pairs[HALF];
    memcpy(pairs, rows, sizeof pairs);
    UNROLLED for (int count = HALF / 2; count > 0; count /= 2) {
        UNROLLED for (int64_t i = 0; i < count; i++) {
            Doubles a = pairs[2 * i], b = pairs[2 * i + 1];
            pairs[i] = combine(fold, _mm512_permutex2var_pd(a, even, b),
                               _mm512_permutex2var_pd(a, odd, b));
        }
    }
    return pairs[0];
#elif defined(__AVX2__)
    Doubles a =
        combine(fold, _mm256_unpacklo_pd(rows[0], rows[1]), _mm256_unpackhi_pd(rows[0], rows[1]));
    Doubles b =
        combine(fold, _mm256_unpacklo_pd(rows[2], rows[3]), _mm256_unpackhi_pd(rows[2], rows[3]));
    return combine(fold, _mm256_permute2f128_pd(a, b, 0x21), _mm256_blend_pd(a, b, 0xC));
#else
    return combine(fold, (Doubles){rows[0][0], rows[1][0]}, (Doubles){rows[0][1], rows[1][1]});
#endif
}

/* Rows shorter than a vector take a lane each. Returns how many were done. */
INLINE int64_t fold_short_rows(Fold fold, Bundle b, const double *centres, double *totals) {
    int64_t first = 0;
    for (; first + LANES <= b.count; first += LANES) {
        Wide centre = centres ? load_wide(TYPE_DOUBLE, centres, first, LANES) : splat_wide(0);
        Wide total = splat_wide(fold_identity(fold));
        for (int64_t k = 0; k < b.length; k++) {
            fetch_ahead(TYPE_FLOAT, b.x, first * b.length + k * LANES);
            Wide x = load_spaced((const float *)b.x + first * b.length + k, b.length);
            total = combine_wide(fold, total, term(fold, x, centre));
        }
        store_wide(TYPE_DOUBLE, totals, first, LANES, total);
    }
    return first;
}

INLINE void fold_rows(Type type, Fold fold, Bundle b, const double *centres, double *totals) {
    Doubles rows[BATCH] = {0};
    int64_t bytes = b.length * stored_size(type);
    int64_t first =
        type == TYPE_FLOAT && b.length < LANES ? fold_short_rows(fold, b, centres, totals) : 0;
    for (; first < b.count; first += BATCH) {
        int64_t count = b.count - first < BATCH ? b.count - first : BATCH;
        for (int64_t i = 0; i < count; i++) {
            Wide centre = splat_wide(centres ? centres[first + i] : 0);
            Wide total =
                fold_row(type, fold, (const char *)b.x + (first + i) * bytes, b.length, centre);
            rows[i] = combine(fold, total.low, total.high);
        }
        for (int64_t i = 0; i < count; i += HALF) {
            Doubles done = across_lanes(fold, rows + i);
            memcpy(totals + first + i, &done, sizeof done);
        }
    }
}

/* Takes `rows` terms, from element `start` on, into the totals of a vector of columns. */
INLINE Wide fold_band(Type type, Fold fold, Bundle b, int64_t start, int64_t some, int64_t rows,
                      Wide centre, Wide total) {
    if (compares_floats(type, fold)) {
        Floats best = load_some(type, b.x, start, some);
#pragma GCC unroll 4
        for (int64_t k = 1; k < rows; k++) {
            if (some < LANES)
                fetch_ahead(type, b.x, start + k * b.step);
            best = extreme_float(fold, best, load_some(type, b.x, start + k * b.step, some));
        }
        return combine_wide(fold, total, to_wide(best));
    }
#pragma GCC unroll 4
    for (int64_t k = 0; k < rows; k++) {
        if (some < LANES)
            fetch_ahead(type, b.x, start + k * b.step);
        total = combine_wide(fold, total,
                             term(fold, load_wide(type, b.x, start + k * b.step, some), centre));
    }
    return total;
}

INLINE void fold_bands(Type type, Fold fold, Bundle b, int64_t begin, int64_t end, int rows,
                       const double *centres, double *totals) {
    for (int64_t k = begin; k < end; k += rows)
        EACH_VECTOR(0, b.count, {
            Wide centre = centres ? load_wide(TYPE_DOUBLE, centres, at, some) : splat_wide(0);
            Wide total = load_wide(TYPE_DOUBLE, totals, at, LANES);
            store_wide(TYPE_DOUBLE, totals, at, LANES,
                       fold_band(type, fold, b, k * b.step + at, some, rows, centre, total));
        });
}

INLINE void fold_as(Type type, Fold fold, Bundle b, const double *centres, double *totals) {
    if (b.step == 1) {
        fold_rows(type, fold, b, centres, totals);
        return;
    }
    if (b.count < LANES) { /* the totals stay in registers */
        Wide centre = centres ? load_wide(TYPE_DOUBLE, centres, 0, b.count) : splat_wide(0);
        store_wide(TYPE_DOUBLE, totals, 0, LANES,
                   fold_band(type, fold, b, 0, b.count, b.length, centre,
                             splat_wide(fold_identity(fold))));
        return;
    }
    for (int64_t at = 0; at < b.count; at += LANES)
        store_wide(TYPE_DOUBLE, totals, at, LANES, splat_wide(fold_identity(fold)));
    int64_t whole = fold == FOLD_EXP ? 0 : b.length / BAND * BAND;
    fold_bands(type, fold, b, 0, whole, BAND, centres, totals);
    fold_bands(type, fold, b, whole, b.length, 1, centres, totals);
}

/* A function for each, since one that held them all would take the compiler much longer. */
#define LOOP(fold, type)                                                                           \
    static void fold##_##type(const Bundle *bundle, const double *centres, double *totals) {       \
        fold_as(type, fold, *bundle, (fold) == FOLD_SQUARE || (fold) == FOLD_EXP ? centres : NULL, \
                totals);                                                                           \
    }

#define DEFINE(fold)                                                                               \
    LOOP(fold, TYPE_FLOAT)                                                                         \
    LOOP(fold, TYPE_FLOAT16) LOOP(fold, TYPE_BFLOAT16) LOOP(fold, TYPE_DOUBLE)
#define LOOPS(fold)                                                                                \
    [fold] = {fold##_TYPE_FLOAT, fold##_TYPE_FLOAT16, fold##_TYPE_BFLOAT16, fold##_TYPE_DOUBLE}

DEFINE(FOLD_SUM)
DEFINE(FOLD_ABS)
DEFINE(FOLD_SQUARE)
DEFINE(FOLD_EXP)
DEFINE(FOLD_PRODUCT)
DEFINE(FOLD_MAX)
DEFINE(FOLD_MIN)

static void fold_bundle(Fold fold, const Bundle *bundle, const double *centres, double *totals) {
    static void (*const loops[][4])(const Bundle *, const double *, double *) = {
        LOOPS(FOLD_SUM),     LOOPS(FOLD_ABS), LOOPS(FOLD_SQUARE), LOOPS(FOLD_EXP),
        LOOPS(FOLD_PRODUCT), LOOPS(FOLD_MAX), LOOPS(FOLD_MIN)};
    Type type = bundle->type;
    int column = type == TYPE_FLOAT ? 0 : type == TYPE_FLOAT16 ? 1 : type == TYPE_BFLOAT16 ? 2 : 3;
    loops[fold][column](bundle, centres, totals);
}

INLINE void store_as_type(Type type, const double *totals, int64_t count, double divisor, bool root,
                          void *y) {
    EACH_VECTOR(0, count, {
        Wide x = load_wide(TYPE_DOUBLE, totals, at, some);
        if (divisor != 1)
            x = (Wide){x.low / divisor, x.high / divisor};
        store_wide(type, y, at, some, root ? (Wide){double_root(x.low), double_root(x.high)} : x);
    });
}

static void store_totals(Type type, const double *totals, int64_t count, double divisor, bool root,
                         void *y) {
    WITH_REAL(type, store_as_type, totals, count, divisor, root, y);
}

/* A line with a NaN has NaN as its target, so any NaN is a match. */
INLINE Doubles mark(Doubles x, Doubles target, Doubles position, Doubles otherwise) {
    return pick_doubles((LongMask)((x == target) | (x != x)), position, otherwise);
}

/* Searches from the other end, so that the wanted match is the one that stays. */
INLINE void find_in_columns(Type type, Bundle b, const double *targets, bool last,
                            int64_t *positions) {
    double found[BUNDLE];
    clear_vectors(found, b.count, sizeof *found);
    for (int64_t j = 0; j < b.length; j++) {
        int64_t k = last ? j : b.length - 1 - j;
        EACH_VECTOR(0, b.count, {
            Wide x = load_wide(type, b.x, k * b.step + at, some), here = splat_wide((double)k);
            Wide target = load_wide(TYPE_DOUBLE, targets, at, some);
            Wide old = load_wide(TYPE_DOUBLE, found, at, LANES);
            store_wide(TYPE_DOUBLE, found, at, LANES,
                       (Wide){mark(x.low, target.low, here.low, old.low),
                              mark(x.high, target.high, here.high, old.high)});
        });
    }
    for (int64_t i = 0; i < b.count; i++)
        positions[i] = (int64_t)found[i];
}

INLINE unsigned matches(Wide x, Wide target) {
    return lane_bits((LongMask)((x.low == target.low) | (x.low != x.low))) |
           lane_bits((LongMask)((x.high == target.high) | (x.high != x.high))) << HALF;
}

INLINE int64_t find_in_row(Type type, const void *x, int64_t start, int64_t length, double target,
                           bool last) {
    int64_t step = last ? -LANES : LANES;
    for (int64_t at = last ? (length - 1) / LANES * LANES : 0; at >= 0 && at < length; at += step) {
        int64_t some = length - at;
        unsigned bits = matches(load_wide(type, x, start + at, some), splat_wide(target));
        if (some < LANES)
            bits &= (1U << some) - 1;
        if (bits)
            return at + (last ? 31 - __builtin_clz(bits) : __builtin_ctz(bits));
    }
    return 0;
}

/* Less than a vector of columns. The search ends when each has had its match. */
INLINE void find_in_few_columns(Type type, Bundle b, const double *targets, bool last,
                                int64_t *positions) {
    Wide target = load_wide(TYPE_DOUBLE, targets, 0, b.count);
    unsigned wanted = (1U << b.count) - 1;
    for (int64_t j = 0; wanted && j < b.length; j++) {
        int64_t k = last ? b.length - 1 - j : j;
        unsigned bits = wanted & matches(load_wide(type, b.x, k * b.step, b.count), target);
        for (wanted ^= bits; bits; bits &= bits - 1)
            positions[__builtin_ctz(bits)] = k;
    }
}

INLINE void find_as(Type type, Bundle b, const double *targets, bool last, int64_t *positions) {
    if (b.step == 1)
        for (int64_t i = 0; i < b.count; i++)
            positions[i] = find_in_row(type, b.x, i * b.length, b.length, targets[i], last);
    else if (b.count < LANES && b.length > 8 * b.count) /* so that matches are rare */
        find_in_few_columns(type, b, targets, last, positions);
    else
        find_in_columns(type, b, targets, last, positions);
}

static void find(const Bundle *bundle, const double *targets, bool last, int64_t *positions) {
    WITH_REAL(bundle->type, find_as, *bundle, targets, last, positions);
}

INLINE void scan_as(Type type, Fold fold, Bundle b, bool exclusive, bool reverse, void *y) {
    double totals[BUNDLE];
    Wide start = splat_wide(fold == FOLD_SUM && exclusive ? 0 : fold_identity(fold));
    for (int64_t j = 0; j < b.length; j++) {
        int64_t row = (reverse ? b.length - 1 - j : j) * b.step;
        EACH_VECTOR(0, b.count, {
            Wide before = j ? load_wide(TYPE_DOUBLE, totals, at, LANES) : start;
            Wide x = load_wide(type, b.x, row + at, some);
            Wide after = fold == FOLD_SUM ? wide_add(before, x) : wide_multiply(before, x);
            store_wide(TYPE_DOUBLE, totals, at, LANES, after);
            store_wide(type, y, row + at, some, exclusive ? before : after);
        });
    }
}

static void scan(Fold fold, const Bundle *columns, bool exclusive, bool reverse, void *y) {
    WITH_REAL(columns->type, scan_as, fold, *columns, exclusive, reverse, y);
}

const FastReduce FAST_TABLE(fast_reduce) = {fold_bundle, store_totals, find, scan};
