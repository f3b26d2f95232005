#include "tuned/vector/normalization.h"
#include "tuned/vector/wide.h"
#include <math.h>

INLINE Wide affine_of(Wide x, Wide centre, Wide slope, Wide bias) {
    return wide_add(wide_multiply(wide_subtract(x, centre), slope), bias);
}

INLINE void affine_as(Type type, const void *x, void *y, int64_t count, const double *centre,
                      const double *slope, const double *bias, int64_t step) {
    if (step) {
        EACH_VECTOR(0, count, {
            Wide c = load_wide(TYPE_DOUBLE, centre, at, some),
                 s = load_wide(TYPE_DOUBLE, slope, at, some);
            Wide b = load_wide(TYPE_DOUBLE, bias, at, some);
            store_wide(type, y, at, some, affine_of(load_wide(type, x, at, some), c, s, b));
        });
        return;
    }
    Wide c = splat_wide(*centre), s = splat_wide(*slope), b = splat_wide(*bias);
    EACH_VECTOR(0, count,
                store_wide(type, y, at, some, affine_of(load_wide(type, x, at, some), c, s, b)));
}

static void affine(Type type, const void *x, void *y, int64_t count, const double *centre,
                   const double *slope, const double *bias, int64_t step) {
    WITH_REAL(type, affine_as, x, y, count, centre, slope, bias, step);
}

typedef struct {
    Wide sum, squares;
} Sums;

INLINE void add_terms(Sums *sums, bool centred, Wide x, Wide origin, int64_t some) {
    if (centred) {
        x = first_wide(wide_subtract(x, origin), some, 0);
        sums->sum = wide_add(sums->sum, x);
    }
    sums->squares.low = multiply_add_doubles(x.low, x.low, sums->squares.low);
    sums->squares.high = multiply_add_doubles(x.high, x.high, sums->squares.high);
}

/* One pass, about the row's first element. That is within sqrt(length) deviations of the mean, so
 * the subtraction costs the variance at most a factor of `length` of double's precision. */
INLINE void row_statistics(Type type, bool centred, const LayerRows *rows, int64_t row) {
    int64_t done = row * rows->length, end = done + rows->length;
    double origin = centred ? load_some(type, rows->x, done, rows->length)[0] : 0;
    Sums even = {0}, odd = {0};
    for (; done + 2 * LANES <= end; done += 2 * LANES) {
        add_terms(&even, centred, load_wide(type, rows->x, done, LANES), splat_wide(origin), LANES);
        add_terms(&odd, centred, load_wide(type, rows->x, done + LANES, LANES), splat_wide(origin),
                  LANES);
    }
    EACH_VECTOR(
        done, end,
        add_terms(&even, centred, load_wide(type, rows->x, at, some), splat_wide(origin), some));
    double shift = sum_of_lanes(wide_add(even.sum, odd.sum)) / (double)rows->length;
    double variance =
        sum_of_lanes(wide_add(even.squares, odd.squares)) / (double)rows->length - shift * shift;
    rows->means[row] = origin + shift;
    rows->factors[row] = 1 / sqrt(variance + rows->epsilon);
}

/* The mean is subtracted in two parts, as one float holds too few of its digits. */
INLINE void apply_row(Type type, const LayerRows *rows, int64_t row) {
    int64_t start = row * rows->length;
    float mean = (float)rows->means[row], factor = (float)rows->factors[row];
    float remainder = (float)(-(rows->means[row] - mean) * rows->factors[row]);
    EACH_VECTOR(0, rows->length, {
        Floats y = multiply_add(load_some(type, rows->x, start + at, some) - mean, splat(factor),
                                splat(remainder));
        Floats bias = rows->bias ? load_some(type, rows->bias, at, some) : splat(-0.0F);
        store_some(type, rows->y, start + at, some,
                   multiply_add(y, load_some(type, rows->scale, at, some), bias));
    });
}

/* The statistics run a row ahead, so that nothing waits for their division and square root. */
INLINE void layer_as(Type type, LayerRows rows, int64_t begin, int64_t end) {
    for (int64_t row = begin; row <= end; row++) {
        if (row < end && rows.centred)
            row_statistics(type, true, &rows, row);
        else if (row < end)
            row_statistics(type, false, &rows, row);
        if (row > begin)
            apply_row(type, &rows, row - 1);
    }
}

static void layer(const LayerRows *rows, int64_t begin, int64_t end) {
    WITH_STORAGE(rows->type, layer_as, *rows, begin, end);
}

const FastNormalization FAST_TABLE(fast_normalization) = {affine, layer};
