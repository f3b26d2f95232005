/* Carries out a Resizing. Every filter is separable, so it takes one axis at a time. */
#include "ops/image/resize.h"
#include "ops/tensor/copy.h"
#include <math.h>

static double original_coordinate(Transformation mode, const ResizeAxis *axis, int64_t resized) {
    double x = (double)resized, last = (double)(axis->original - 1);
    double steps = (double)(axis->resized - 1);
    double centre = (x + 0.5) * axis->denominator / axis->numerator;
    switch (mode) {
    case HALF_PIXEL:
        return centre - 0.5;
    case HALF_PIXEL_SYMMETRIC: {
        double covered = (double)axis->resized * axis->denominator / axis->numerator;
        return ((double)axis->original - covered) / 2 + centre - 0.5;
    }
    case PYTORCH_HALF_PIXEL:
        return steps > 0 ? centre - 0.5 : 0;
    case ALIGN_CORNERS:
        return steps > 0 ? x * last / steps : 0;
    case ASYMMETRIC:
        return x * axis->denominator / axis->numerator;
    case TF_HALF_PIXEL_FOR_NN:
        return centre;
    default:
        return steps > 0 ? axis->start * last + x * (axis->end - axis->start) * last / steps
                         : 0.5 * (axis->start + axis->end) * last;
    }
}

static int64_t nearest_index(NearestMode mode, double x, int64_t length) {
    double index = mode == ROUND_PREFER_FLOOR  ? ceil(x - 0.5)
                   : mode == ROUND_PREFER_CEIL ? floor(x + 0.5)
                   : mode == FLOOR             ? floor(x)
                                               : ceil(x);
    return (int64_t)fmin(fmax(index, 0), (double)(length - 1));
}

/* Beyond its ends an axis repeats them, unless exclude_outside drops those taps. */
static int64_t filter_taps(const Resizing *r, double x, double stretch, int64_t length, Tap *taps) {
    double reach = stretch * (r->mode == CUBIC ? 2 : 1), total = 0;
    int64_t count = 0;
    for (int64_t i = (int64_t)ceil(x - reach); (double)i < x + reach; i++) {
        int64_t inside = min_int(max_int(i, 0), length - 1);
        if (inside != i && r->exclude_outside)
            continue;
        double weight = filter_weight(r->mode, r->cubic_coeff_a, ((double)i - x) / stretch);
        count = add_tap(taps, count, inside, weight);
        total += weight;
    }
    for (int64_t i = 0; i < count; i++)
        taps[i].weight /= total;
    return count ? count : add_tap(taps, 0, nearest_index(FLOOR, x, length), 1);
}

/* A position that is to be extrapolated gets no taps. */
static Samples axis_samples(Call *call, const Resizing *r, const ResizeAxis *axis) {
    double stretch = 1;
    if (r->antialias && r->mode != NEAREST)
        stretch = fmax(1, axis->denominator / axis->numerator);
    if (stretch > 16 * (double)axis->original)
        decline(call, "the antialiasing filter is over 16 times as wide as its axis");
    int64_t most = r->mode == NEAREST ? 1 : min_int((int64_t)(4 * stretch) + 2, axis->original);
    Samples samples = new_samples(call, axis->resized, most);
    for (int64_t i = 0, end = 0; i < axis->resized; samples.ends[i++] = end) {
        double x = original_coordinate(r->transformation, axis, i);
        if (r->transformation == TF_CROP_AND_RESIZE &&
            !(x >= 0 && x <= (double)(axis->original - 1)))
            continue;
        if (r->mode == NEAREST)
            samples.taps[end++] = (Tap){nearest_index(r->nearest_mode, x, axis->original), 1};
        else
            end += filter_taps(r, x, stretch, axis->original, samples.taps + end);
    }
    return samples;
}

static bool changes_nothing(const Samples *samples, int64_t length) {
    for (int64_t i = 0; i < samples->count; i++)
        if (samples->ends[i] != i + 1 || samples->taps[i].index != i)
            return false;
    return samples->count == length;
}

static double weighted_sum(const Tensor *x, AxisSplit split, int64_t line, const Tap *first,
                           const Tap *end) {
    double sum = 0;
    for (const Tap *tap = first; tap < end; tap++)
        sum += tap->weight * get_double(x, in_line(split, line, tap->index));
    return sum;
}

/* An axis that is not resizable has no samples. */
static const Tensor *resample_axis(Call *call, Interpolation mode, const Tensor *x, int axis,
                                   Samples samples) {
    if (!samples.ends || changes_nothing(&samples, x->dims[axis]))
        return x;
    Shape shape = x->shape;
    shape.dims[axis] = samples.count;
    Tensor *y = new_tensor(call, x->type, shape);
    AxisSplit from = split_at_axis(x, axis), to = split_at_axis(y, axis);
    if (TAKEN(axis_resampling, call, mode, x, from, samples, y))
        return y;
    for (int64_t line = 0; line < to.outer * to.inner; line++)
        for (int64_t i = 0; i < to.length; i++) {
            const Tap *first = samples.taps + first_tap(&samples, i),
                      *end = samples.taps + samples.ends[i];
            if (mode != NEAREST)
                set_double(y, in_line(to, line, i), weighted_sum(x, from, line, first, end));
            else if (first < end)
                memcpy(element(y, in_line(to, line, i)),
                       element(x, in_line(from, line, first->index)), (size_t)type_size(x->type));
        }
    return y;
}

/* `y` is this call's own tensor whenever some position has no taps. */
static void extrapolate(const Tensor *y, int axis, const Samples *samples, const Tensor *value) {
    AxisSplit split = split_at_axis(y, axis);
    for (int64_t i = 0; i < samples->count; i++)
        for (int64_t o = 0; first_tap(samples, i) == samples->ends[i] && o < split.outer; o++)
            for (int64_t j = 0; j < split.inner; j++)
                memcpy(element(y, (o * split.length + i) * split.inner + j), value->data,
                       (size_t)type_size(y->type));
}

/* Strings get the empty string, and complex numbers a real one. */
static const Tensor *extrapolation_value(Call *call, const Resizing *r, Type type) {
    Tensor *value = new_zeros(call, type, SCALAR);
    Type stored = type == TYPE_COMPLEX64    ? TYPE_FLOAT
                  : type == TYPE_COMPLEX128 ? TYPE_DOUBLE
                                            : type;
    store_doubles(stored, &r->extrapolation_value, 1, value->data);
    return value;
}

const Tensor *resample(Call *call, const Resizing *r, const Tensor *x) {
    Shape shape = x->shape;
    for (int i = 0; i < x->rank; i++)
        shape.dims[i] = r->axes[i].resized;
    if (shape_count(call, shape) == 0)
        return new_tensor(call, x->type, shape);
    require(call, x->count > 0, "an empty tensor cannot be resized to %s", shape_text(shape).text);
    /* An output too large to exist fails here, before any long work. */
    discard(call, new_tensor(call, x->type, shape));

    Samples samples[MAX_RANK] = {0};
    for (int i = 0; i < x->rank; i++)
        if (r->axes[i].resizable)
            samples[i] = axis_samples(call, r, &r->axes[i]);

    /* Shrinking first, and growing from the last axis, leaves that costly one the fewest rows. */
    const Tensor *y = r->mode == NEAREST ? x : to_interpolate(call, x);
    for (int i = 0; i < x->rank; i++)
        if (shape.dims[i] < x->dims[i])
            y = resample_axis(call, r->mode, y, i, samples[i]);
    int left = x->rank;
    if (TAKEN(enlargement, call, r, samples, &y))
        left -= 2;
    for (int i = left - 1; i >= 0; i--)
        if (shape.dims[i] >= x->dims[i])
            y = resample_axis(call, r->mode, y, i, samples[i]);

    if (r->mode != NEAREST) {
        if (!is_real(x->type) && TYPES[x->type].class != CLASS_OTHER)
            for (int64_t i = 0; i < y->count; i++)
                ((double *)y->data)[i] = rint(((double *)y->data)[i]);
        y = from_interpolated(call, y, x->type);
    }
    const Tensor *value = extrapolation_value(call, r, x->type);
    for (int i = 0; i < x->rank; i++)
        extrapolate(y, i, &samples[i], value);
    return y;
}
