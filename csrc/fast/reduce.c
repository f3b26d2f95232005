#include "fast/reduce.h"
#include "fast/functions.h"
#include "fast/wide.h"

enum {
    CHAINS = 4, /* of dependent steps along a row, enough to hide their latency */
    BAND = 8,   /* the terms that a column takes in between a load and a store of its total */
};

/* A NaN in either stays: the comparison keeps the total's, and the mask of all ones is one. */
INLINE Doubles extreme(bool least, Doubles total, Doubles x) {
#ifdef __AVX2__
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

INLINE double fold_row(Type type, Fold fold, const void *x, int64_t start, int64_t end,
                       Wide centre) {
    const double identity = fold_identity(fold);
    Wide total = splat_wide(identity);
    if (end - start >= CHAINS * LANES) {
        Wide chains[CHAINS] = {total, total, total, total};
        for (; start + CHAINS * LANES <= end; start += CHAINS * LANES)
#pragma GCC unroll 4
            for (int c = 0; c < CHAINS; c++)
                chains[c] =
                    combine_wide(fold, chains[c],
                                 term(fold, load_wide(type, x, start + c * LANES, LANES), centre));
        total = combine_wide(fold, combine_wide(fold, chains[0], chains[1]),
                             combine_wide(fold, chains[2], chains[3]));
    }
    EACH_VECTOR(start, end, {
        Wide terms = term(fold, load_wide(type, x, at, some), centre);
        total = combine_wide(fold, total, first_wide(terms, some, identity));
    });
    Doubles lanes = combine(fold, total.low, total.high);
    lanes = combine(fold, lanes, swap_halves(lanes));
    return (HALF > 2 ? combine(fold, lanes, swap_neighbours(lanes)) : lanes)[0];
}

INLINE void fold_columns(Type type, Fold fold, Bundle b, const double *centres, double *totals) {
    for (int64_t first = 0; first < b.length; first += BAND) {
        int64_t last = first + BAND < b.length ? first + BAND : b.length;
        EACH_VECTOR(0, b.count, {
            Wide centre = centres ? load_wide(TYPE_DOUBLE, centres, at, some) : splat_wide(0);
            Wide total =
                first ? load_wide(TYPE_DOUBLE, totals, at, LANES) : splat_wide(fold_identity(fold));
            for (int64_t k = first; k < last; k++)
                total = combine_wide(
                    fold, total, term(fold, load_wide(type, b.x, k * b.step + at, some), centre));
            store_wide(TYPE_DOUBLE, totals, at, LANES, total);
        });
    }
}

INLINE void fold_as(Type type, Fold fold, Bundle b, const double *centres, double *totals) {
    if (b.step > 1) {
        fold_columns(type, fold, b, centres, totals);
        return;
    }
    for (int64_t i = 0; i < b.count; i++)
        totals[i] = fold_row(type, fold, b.x, i * b.length, (i + 1) * b.length,
                             splat_wide(centres ? centres[i] : 0));
}

#define FOLD_CASE(fold)                                                                            \
    case fold:                                                                                     \
        WITH_REAL(bundle->type, fold_as, fold, *bundle, centres, totals);                          \
        break

static void fold_bundle(Fold fold, const Bundle *bundle, const double *centres, double *totals) {
    switch (fold) {
        FOLD_CASE(FOLD_SUM);
        FOLD_CASE(FOLD_ABS);
        FOLD_CASE(FOLD_SQUARE);
        FOLD_CASE(FOLD_EXP);
        FOLD_CASE(FOLD_PRODUCT);
        FOLD_CASE(FOLD_MAX);
        FOLD_CASE(FOLD_MIN);
    }
}

INLINE void store_as_type(Type type, const double *totals, int64_t count, double divisor, void *y) {
    EACH_VECTOR(0, count, {
        Wide x = load_wide(TYPE_DOUBLE, totals, at, some);
        store_wide(type, y, at, some, divisor == 1 ? x : (Wide){x.low / divisor, x.high / divisor});
    });
}

static void store_totals(Type type, const double *totals, int64_t count, double divisor, void *y) {
    WITH_REAL(type, store_as_type, totals, count, divisor, y);
}

/* A line with a NaN has NaN as its target, so any NaN is a match. */
INLINE Doubles mark(Doubles x, Doubles target, Doubles position, Doubles otherwise) {
    return pick_doubles((LongMask)((x == target) | (x != x)), position, otherwise);
}

/* Searches from the other end, so that the wanted match is the one that stays. */
INLINE void find_in_columns(Type type, Bundle b, const double *targets, bool last,
                            int64_t *positions) {
    double found[BUNDLE];
    for (int64_t j = 0; j < b.length; j++) {
        int64_t k = last ? j : b.length - 1 - j;
        EACH_VECTOR(0, b.count, {
            Wide x = load_wide(type, b.x, k * b.step + at, some), here = splat_wide((double)k);
            Wide target = load_wide(TYPE_DOUBLE, targets, at, some);
            Wide old = j ? load_wide(TYPE_DOUBLE, found, at, LANES) : here;
            store_wide(TYPE_DOUBLE, found, at, LANES,
                       (Wide){mark(x.low, target.low, here.low, old.low),
                              mark(x.high, target.high, here.high, old.high)});
        });
    }
    for (int64_t i = 0; i < b.count; i++)
        positions[i] = (int64_t)found[i];
}

INLINE unsigned matches(Doubles x, double target) {
    return lane_bits((LongMask)((x == target) | (x != x)));
}

INLINE int64_t find_in_row(Type type, const void *x, int64_t start, int64_t length, double target,
                           bool last) {
    int64_t step = last ? -LANES : LANES;
    for (int64_t at = last ? (length - 1) / LANES * LANES : 0; at >= 0 && at < length; at += step) {
        int64_t some = length - at;
        Wide terms = load_wide(type, x, start + at, some);
        unsigned bits = matches(terms.low, target) | matches(terms.high, target) << HALF;
        if (some < LANES)
            bits &= (1U << some) - 1;
        if (bits)
            return at + (last ? 31 - __builtin_clz(bits) : __builtin_ctz(bits));
    }
    return 0;
}

INLINE void find_as(Type type, Bundle b, const double *targets, bool last, int64_t *positions) {
    if (b.step > 1) {
        find_in_columns(type, b, targets, last, positions);
        return;
    }
    for (int64_t i = 0; i < b.count; i++)
        positions[i] = find_in_row(type, b.x, i * b.length, b.length, targets[i], last);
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
