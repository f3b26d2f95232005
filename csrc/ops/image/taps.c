#include "ops/image/taps.h"
#include <math.h>

Samples new_samples(Call *call, int64_t count, int64_t taps) {
    return (Samples){count, SCRATCH(call, int64_t, count),
                     SCRATCH(call, Tap, checked_mul(call, count, taps))};
}

double filter_weight(Interpolation mode, double a, double distance) {
    double d = fabs(distance);
    if (mode == LINEAR)
        return d < 1 ? 1 - d : 0;
    if (d < 1)
        return ((a + 2) * d - (a + 3)) * d * d + 1;
    return d < 2 ? a * (d - 1) * (d - 2) * (d - 2) : 0;
}

int64_t add_tap(Tap *taps, int64_t count, int64_t index, double weight) {
    if (weight == 0)
        return count;
    /* Clamping repeats the last index, and reflecting a cubic's taps one of the last three. */
    for (int64_t i = max_int(0, count - 3); i < count; i++)
        if (taps[i].index == index) {
            taps[i].weight += weight;
            return count;
        }
    taps[count] = (Tap){index, weight};
    return count + 1;
}

int64_t linear_taps(double x, int64_t length, Tap *taps) {
    if (!(x > -1 && x < (double)length))
        return 0;
    int64_t low = x < 0 ? -1 : (int64_t)x, count = 0;
    double fraction = x - (double)low;
    if (low >= 0)
        taps[count++] = (Tap){low, 1 - fraction};
    if (low + 1 < length && fraction > 0)
        taps[count++] = (Tap){low + 1, fraction};
    return count;
}

int64_t cross_taps(Tap *taps, int64_t count, const Tap *next, int64_t next_count, int64_t length) {
    for (int64_t i = count - 1; i >= 0; i--) {
        Tap outer = taps[i];
        for (int64_t j = 0; j < next_count; j++)
            taps[i * next_count + j] =
                (Tap){outer.index * length + next[j].index, outer.weight * next[j].weight};
    }
    return count * next_count;
}

#define TAKE_SAMPLES(T)                                                                            \
    for (int64_t i = 0, t = 0; i < samples->count; i++) {                                          \
        double sum = 0;                                                                            \
        for (; t < samples->ends[i]; t++)                                                          \
            sum +=                                                                                 \
                samples->taps[t].weight * ((const T *)x)[row * x_step + samples->taps[t].index];   \
        ((T *)y)[row * y_step + i] = (T)sum;                                                       \
    }

void take_samples(Call *call, const Samples *samples, Type type, int64_t rows, const void *x,
                  int64_t x_step, void *y, int64_t y_step) {
    if (type == TYPE_FLOAT && TAKEN(float_samples, call, samples, rows, x, x_step, y, y_step))
        return;
    for (int64_t row = 0; row < rows; row++)
        if (type == TYPE_FLOAT) {
            TAKE_SAMPLES(float)
        } else {
            TAKE_SAMPLES(double)
        }
}

static bool is_complex(Type type) { return type == TYPE_COMPLEX64 || type == TYPE_COMPLEX128; }

const Tensor *to_interpolate(Call *call, const Tensor *x) {
    require(call, x->type != TYPE_STRING, "strings cannot be interpolated; use mode nearest");
    if (!is_complex(x->type))
        return converted(call, x,
                         is_real(x->type) && x->type != TYPE_DOUBLE ? TYPE_FLOAT : TYPE_DOUBLE);
    Shape shape = x->shape;
    push_dim(call, &shape, 2);
    return new_view(call, x, x->type == TYPE_COMPLEX64 ? TYPE_FLOAT : TYPE_DOUBLE, shape, 0);
}

const Tensor *from_interpolated(Call *call, const Tensor *y, Type type) {
    if (!is_complex(type))
        return converted(call, y, type);
    Shape shape = y->shape;
    shape.rank--;
    return new_view(call, y, type, shape, 0);
}
