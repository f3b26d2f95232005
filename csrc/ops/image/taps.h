/* Interpolation as a weighted sum of a few elements, which is worked out once for a position and
 * then applied to every channel. */
#pragma once
#include "core/kernel.h"

typedef struct {
    int64_t index;
    double weight;
} Tap;

/* Sample i is the sum of taps ends[i-1]..ends[i]-1; without any, it is zero. */
typedef struct {
    int64_t count;
    int64_t *ends;
    Tap *taps;
} Samples;

typedef enum { NEAREST, LINEAR, CUBIC } Interpolation;

/* Room for `count` samples of up to `taps` taps each. */
Samples new_samples(Call *call, int64_t count, int64_t taps);

/* The filter's weight at a distance from its centre; `a` is the coefficient of Keys' cubic. */
double filter_weight(Interpolation mode, double a, double distance);

/* Adds to a list, and returns its new length. A weight of zero is left out, so that an infinite
 * neighbour does no harm, and a repeated index is merged, so a list never outgrows its axis. */
int64_t add_tap(Tap *taps, int64_t count, int64_t index, double weight);

/* The linear taps at x on an axis that is surrounded by zeros. NaN has none. */
int64_t linear_taps(double x, int64_t length, Tap *taps);

/* Extends taps over some axes, in place, by those of the next axis. Returns the new count. */
int64_t cross_taps(Tap *taps, int64_t count, const Tap *next, int64_t next_count, int64_t length);

/* The same samples of each of `rows` rows, which start x_step and y_step elements apart. `type` is
 * float32 or double; sums are taken in double. */
void take_samples(Call *call, const Samples *samples, Type type, int64_t rows, const void *x,
                  int64_t x_step, void *y, int64_t y_step);
OFFER(float_samples, const Samples *samples, int64_t rows, const float *x, int64_t x_step, float *y,
      int64_t y_step);

static inline int64_t first_tap(const Samples *samples, int64_t i) {
    return i ? samples->ends[i - 1] : 0;
}

/* Numbers as float32 or double, whichever holds them. Complex ones gain a last axis of 2. */
const Tensor *to_interpolate(Call *call, const Tensor *x);
/* The inverse. Integers are truncated and saturated. */
const Tensor *from_interpolated(Call *call, const Tensor *y, Type type);
