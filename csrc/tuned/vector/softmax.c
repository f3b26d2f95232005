#include "tuned/vector/softmax.h"
#include "tuned/vector/logarithm.h"
#include "tuned/vector/wide.h"

enum {
    STRETCH = 32 * LANES, /* the terms of a row that are summed in float, before going to double */
    BAND = 8,             /* the same for a column */
    SHORT_ROW = 30,
    BATCH = 32,
    TOGETHER = 4,
    ROOM = 4096, /* floats on the stack, for the exponentials of a batch of rows */
};

static const float EXP_SCALE = 0x1p64F;

/* exp(x) * 2^64 for x <= 0. The factor keeps all that matters clear of the subnormals, so the power
 * of two takes one shift; at the bound it is exactly zero. */
INLINE Floats magnified_exp(Floats x) {
    const float rounder = ROUNDER + (127 + 64);
    x = at_least(x, splat(-132.4F));
    Floats shifted = multiply_add(x, splat(LOG2_E), splat(rounder));
    return exp_of_remainder(x, shifted - rounder) * (Floats)((Bits)shifted << 23);
}

/* A NaN may be missed here, since it reaches the sum anyway. */
INLINE float row_maximum(Type type, const void *x, int64_t length) {
    Floats top = splat(-INFINITY), tops[] = {top, top, top, top};
    int64_t done = 0;
    for (; done + 4 * LANES <= length; done += 4 * LANES)
#pragma GCC unroll 4
        for (int c = 0; c < 4; c++)
            tops[c] = at_least(tops[c], load_as(type, x, done + c * LANES));
    EACH_VECTOR(done, length,
                top = at_least(top, first_lanes(load_some(type, x, at, some), some, -INFINITY)));
    return greatest_lane(
        at_least(top, at_least(at_least(tops[0], tops[1]), at_least(tops[2], tops[3]))));
}

/* The factor that turns a row's scaled exponentials into probabilities. They go to `kept`: with
 * `padded` in whole vectors, and without it only for float32. Meanwhile the memory that comes next,
 * at `soon` and `result`, is fetched. */
INLINE float row_factor(Type type, const void *x, int64_t length, float top, float *kept,
                        bool padded, const char *soon, const char *result) {
    Wide total = splat_wide(0);
    for (int64_t begin = 0; begin < length; begin += STRETCH) {
        int64_t end = begin + STRETCH < length ? begin + STRETCH : length;
        Floats sum = splat(0);
        int64_t done = begin;
        /* Several vectors at a time, so that one's long chain of steps fills the others' waits. */
        for (; done + TOGETHER * LANES <= end; done += TOGETHER * LANES) {
            Floats e[TOGETHER];
            UNROLLED for (int64_t k = 0; k < TOGETHER; k++) {
                int64_t at = done + k * LANES;
                if (k * LANES % 16 == 0) { /* once for each cache line */
                    __builtin_prefetch(soon + at * stored_size(type));
                    __builtin_prefetch(result + at * stored_size(type));
                }
                e[k] = magnified_exp(load_as(type, x, at) - top);
            }
            sum += (e[0] + e[1]) + (e[2] + e[3]);
            UNROLLED for (int64_t k = 0; k < TOGETHER; k++) {
                if (padded || type == TYPE_FLOAT)
                    store(kept + done + k * LANES, e[k]);
            }
        }
        EACH_VECTOR(done, end, {
            Floats e = magnified_exp(load_some(type, x, at, some) - top);
            sum += first_lanes(e, some, 0);
            if (padded || type == TYPE_FLOAT)
                store_some(TYPE_FLOAT, kept, at, padded ? LANES : some, e);
        });
        total = wide_add(total, to_wide(sum));
    }
    return 1 / (float)sum_of_lanes(total);
}

/* A row of any length. Only float32 has room in y for the exponentials; 16 bits take them twice. */
INLINE void softmax_row(Type type, const void *x, void *y, int64_t length) {
    float top = row_maximum(type, x, length);
    float factor = row_factor(type, x, length, top, y, false, x, y);
    EACH_VECTOR(0, length, {
        Floats e = type == TYPE_FLOAT ? load_some(type, y, at, some)
                                      : magnified_exp(load_some(type, x, at, some) - top);
        store_some(type, y, at, some, e * factor);
    });
}

/* Short rows go through each stage together, so that no row waits for its own maximum or sum. */
INLINE void softmax_batch(Type type, Bundle b, int64_t first, int64_t count, int64_t pitch,
                          float *room, void *y) {
    float tops[BATCH], factors[BATCH];
    int64_t bytes = b.length * stored_size(type),
            ahead = first + 2 * count <= b.count ? count * bytes : 0;
    const char *x = (const char *)b.x + first * bytes;
    for (int64_t i = 0; i < count; i++)
        tops[i] = row_maximum(type, x + i * bytes, b.length);
    for (int64_t i = 0; i < count; i++)
        factors[i] = row_factor(type, x + i * bytes, b.length, tops[i], room + i * pitch, true,
                                x + i * bytes + ahead, (char *)y + (first + i) * bytes);
    /* A row's last vector may spill into the next rows, which are written later. */
    for (int64_t i = 0; i < count; i++) {
        int64_t start = (first + i) * b.length, left = b.count * b.length - start;
        EACH_VECTOR(
            0, pitch < left ? pitch : left,
            store_some(type, y, start + at, some, load(room + i * pitch + at) * factors[i]));
    }
}

/* The terms of exactly 1 are counted apart, so that a logarithm near 0 keeps its digits. */
INLINE void add_log_term(Floats distance, Floats *rest, Floats *ones) {
    Mask is_top = distance == 0;
    *rest += (Floats)((Mask)magnified_exp(distance) & ~is_top);
    *ones += (Floats)((Mask)splat(1) & is_top);
}

INLINE Floats log_of_sum(Floats rest, Floats ones) {
    return finite_log1p(rest / EXP_SCALE + (ones - 1), NOTHING);
}

/* Up to LANES rows of float32, a lane for each. Missing ones repeat the last. */
INLINE void softmax_across(bool logarithm, const float *x, int64_t rows, int64_t length, float *y) {
    Floats terms[SHORT_ROW], top = splat(-INFINITY), sum = splat(0), ones = splat(0);
    for (int64_t k = 0; k < length; k++) {
        Floats term;
        UNROLLED for (int i = 0; i < LANES; i++) {
            term[i] = x[(i < rows ? i : rows - 1) * length + k];
        }
        terms[k] = term;
        top = at_least(top, term);
    }
    for (int64_t k = 0; k < length; k++) {
        terms[k] -= top;
        if (logarithm)
            add_log_term(terms[k], &sum, &ones);
        else
            sum += terms[k] = magnified_exp(terms[k]);
    }
    Floats norm = logarithm ? log_of_sum(sum, ones) : 1 / sum;
    for (int64_t k = 0; k < length; k++) {
        Floats term = logarithm ? terms[k] - norm : terms[k] * norm;
        UNROLLED for (int i = 0; i < LANES; i++) {
            if (i < rows)
                y[i * length + k] = term[i];
        }
    }
}

/* The sums that log_of_sum takes, for one row. Meanwhile `soon` and `result` are fetched. */
INLINE void row_log_terms(Type type, const void *x, int64_t length, float top, float *sum,
                          float *count, const char *soon, const char *result) {
    Wide all_rest = splat_wide(0), all_ones = splat_wide(0);
    for (int64_t begin = 0; begin < length; begin += STRETCH) {
        int64_t end = begin + STRETCH < length ? begin + STRETCH : length;
        Floats rest = splat(0), ones = splat(0);
        EACH_VECTOR(begin, end, {
            fetch(soon, at * stored_size(type));
            fetch(result, at * stored_size(type));
            add_log_term(first_lanes(load_some(type, x, at, some) - top, some, -INFINITY), &rest,
                         &ones);
        });
        all_rest = wide_add(all_rest, to_wide(rest));
        all_ones = wide_add(all_ones, to_wide(ones));
    }
    *sum = (float)sum_of_lanes(all_rest);
    *count = (float)sum_of_lanes(all_ones);
}

INLINE void log_softmax_batch(Type type, Bundle b, int64_t first, int64_t count, void *y) {
    float tops[BATCH], rests[BATCH] = {0}, ones[BATCH] = {0}, offsets[BATCH] = {0};
    int64_t bytes = b.length * stored_size(type),
            ahead = first + 2 * count <= b.count ? count * bytes : 0;
    const char *x = (const char *)b.x + first * bytes;
    char *results = (char *)y + first * bytes;
    for (int64_t i = 0; i < count; i++)
        tops[i] = row_maximum(type, x + i * bytes, b.length);
    for (int64_t i = 0; i < count; i++)
        row_log_terms(type, x + i * bytes, b.length, tops[i], &rests[i], &ones[i],
                      x + i * bytes + ahead, results + i * bytes);
    for (int64_t i = 0; i < count; i += LANES)
        store(offsets + i, log_of_sum(load(rests + i), load(ones + i)));
    for (int64_t i = 0; i < count; i++) {
        float top = tops[i], offset = offsets[i];
        EACH_VECTOR(0, b.length,
                    store_some(type, results + i * bytes, at, some,
                               load_some(type, x + i * bytes, at, some) - top - offset));
    }
}

INLINE void softmax_rows(Type type, Bundle b, bool logarithm, void *y) {
    int64_t pitch = (b.length + LANES - 1) / LANES * LANES, bytes = b.length * stored_size(type);
    int64_t batch = pitch * BATCH <= ROOM / 4 ? BATCH : (ROOM / 4 + pitch - 1) / pitch;
    if (type == TYPE_FLOAT && b.length <= SHORT_ROW) {
        EACH_VECTOR(0, b.count,
                    softmax_across(logarithm, (const float *)b.x + at * b.length, some, b.length,
                                   (float *)y + at * b.length));
    } else if (logarithm) {
        for (int64_t i = 0; i < b.count; i += batch)
            log_softmax_batch(type, b, i, b.count - i < batch ? b.count - i : batch, y);
    } else if (pitch <= ROOM) {
        float room[ROOM];
        clear_vectors(room, batch * pitch, sizeof *room);
        for (int64_t i = 0; i < b.count; i += batch)
            softmax_batch(type, b, i, b.count - i < batch ? b.count - i : batch, pitch, room, y);
    } else {
        for (int64_t i = 0; i < b.count; i++)
            softmax_row(type, (const char *)b.x + i * bytes, (char *)y + i * bytes, b.length);
    }
}

INLINE void add_to(double *totals, int64_t at, Floats x) {
    Wide before = load_wide(TYPE_DOUBLE, totals, at, LANES);
    store_wide(TYPE_DOUBLE, totals, at, LANES, wide_add(before, to_wide(x)));
}

/* What turns a column's terms into its results: a factor, or for logarithms an offset. */
INLINE void column_norms(Type type, Bundle b, bool logarithm, const float *tops, float *norms) {
    double all_rest[BUNDLE], all_ones[BUNDLE];
    clear_vectors(all_rest, b.count, sizeof *all_rest);
    clear_vectors(all_ones, b.count, sizeof *all_ones);
    for (int64_t first = 0; first < b.length; first += BAND) {
        int64_t last = first + BAND < b.length ? first + BAND : b.length;
        EACH_VECTOR(0, b.count, {
            Floats rest = splat(0), ones = splat(0), top = load(tops + at);
            for (int64_t k = first; k < last; k++)
                add_log_term(load_some(type, b.x, k * b.step + at, some) - top, &rest, &ones);
            add_to(all_rest, at, rest);
            add_to(all_ones, at, ones);
        });
    }
    for (int64_t at = 0; at < b.count; at += LANES) {
        Wide rest = load_wide(TYPE_DOUBLE, all_rest, at, LANES);
        Wide ones = load_wide(TYPE_DOUBLE, all_ones, at, LANES);
        store(norms + at,
              logarithm ? log_of_sum(from_wide(rest), from_wide(ones))
                        : 1 / from_wide(wide_multiply_add(ones, splat_wide(EXP_SCALE), rest)));
    }
}

INLINE void softmax_columns(Type type, Bundle b, bool logarithm, void *y) {
    float tops[BUNDLE], norms[BUNDLE];
    clear_vectors(tops, b.count, sizeof *tops);
    clear_vectors(norms, b.count, sizeof *norms);
    for (int64_t k = 0; k < b.length; k++)
        EACH_VECTOR(0, b.count, {
            Floats x = load_some(type, b.x, k * b.step + at, some);
            store(tops + at, k ? at_least(x, load(tops + at)) : x);
        });
    column_norms(type, b, logarithm, tops, norms);
    for (int64_t k = 0; k < b.length; k++)
        EACH_VECTOR(0, b.count, {
            Floats distance = load_some(type, b.x, k * b.step + at, some) - load(tops + at);
            Floats norm = load(norms + at);
            store_some(type, y, k * b.step + at, some,
                       logarithm ? distance - norm : magnified_exp(distance) * norm);
        });
}

static void row(const float *x, float *y, int64_t length) { softmax_row(TYPE_FLOAT, x, y, length); }

static void bundle(const Bundle *b, bool logarithm, void *y) {
    if (b->step == 1)
        WITH_STORAGE(b->type, softmax_rows, *b, logarithm, y);
    else
        WITH_STORAGE(b->type, softmax_columns, *b, logarithm, y);
}

const FastSoftmax FAST_TABLE(fast_softmax) = {row, bundle};
