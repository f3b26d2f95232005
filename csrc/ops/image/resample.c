/* Carries out a Resizing. Every filter is separable, so it takes one axis at a time. */
#include "ops/image/resize.h"
#include "ops/tensor/copy.h"
#include <math.h>

enum { SHORT_ROW = 8 };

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

static int64_t first_tap(const Samples *samples, int64_t i) { return i ? samples->ends[i - 1] : 0; }

static bool changes_nothing(const Samples *samples, int64_t length) {
    for (int64_t i = 0; i < samples->count; i++)
        if (samples->ends[i] != i + 1 || samples->taps[i].index != i)
            return false;
    return samples->count == length;
}

typedef struct {
    Samples samples;
    AxisSplit split;
    const Tensor *x;
    Tensor *y;
    Samples columns; /* for pick_images */
} Pass;

SIZED pick_elements(size_t size, const Samples *samples, const char *x, char *y) {
    const Tap *taps = samples->taps;
    for (int64_t i = 0, count = samples->count; i < count; i++)
        memcpy(y + i * size, x + taps[i].index * size, size);
}

/* Every position must have its tap. */
static void pick_row(const Samples *samples, size_t size, const char *x, char *y) {
    WITH_SIZE(pick_elements, size, samples, x, y);
}

static void pick_along_rows(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Pass *pass = context;
    for (int64_t row = begin; row < end; row++)
        pick_row(&pass->samples, (size_t)type_size(pass->x->type),
                 element(pass->x, row * pass->split.length),
                 element(pass->y, row * pass->samples.count));
}

/* The last two axes at once, so that an enlarged image is written to memory only once. */
static void pick_images(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Pass *pass = context;
    const Tap *rows = pass->samples.taps;
    int64_t width = pass->columns.count;
    size_t size = (size_t)type_size(pass->x->type);
    for (int64_t row = begin; row < end; row++) {
        int64_t i = row % pass->samples.count;
        int64_t from = row / pass->samples.count * pass->split.length + rows[i].index;
        char *y = element(pass->y, row * width);
        if (row > begin && i > 0 && rows[i].index == rows[i - 1].index)
            memcpy(y, y - width * size, width * size);
        else
            pick_row(&pass->columns, size, element(pass->x, from * pass->split.inner), y);
    }
}

static void pick_rows(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Pass *pass = context;
    int64_t inner = pass->split.inner;
    size_t bytes = (size_t)(inner * type_size(pass->x->type));
    for (int64_t row = begin; row < end; row++) {
        int64_t i = row % pass->samples.count, tap = first_tap(&pass->samples, i);
        int64_t from = row / pass->samples.count * pass->split.length;
        if (tap < pass->samples.ends[i])
            memcpy(element(pass->y, row * inner),
                   element(pass->x, (from + pass->samples.taps[tap].index) * inner), bytes);
    }
}

static void blend_along_rows(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Pass *pass = context;
    int64_t length = pass->split.length, count = pass->samples.count;
    take_samples(&pass->samples, pass->x->type, end - begin, element(pass->x, begin * length),
                 length, element(pass->y, begin * count), count);
}

static void blend(Type type, const char *x, const Tap *taps, int64_t tap_count, int64_t inner,
                  char *y) {
    const FastInterpolation *fast = type == TYPE_FLOAT ? FAST(fast_interpolation) : NULL;
    if (fast) {
        fast->blend_rows((const float *)x, taps, tap_count, inner, (float *)y);
        return;
    }
    for (int64_t at = 0; at < inner; at += BLOCK) {
        int64_t count = min_int(BLOCK, inner - at);
        double sums[BLOCK] = {0}, row[BLOCK];
        for (int64_t t = 0; t < tap_count; t++) {
            load_doubles(type, x + (taps[t].index * inner + at) * type_size(type), 1, count, row);
            for (int64_t i = 0; i < count; i++)
                sums[i] += taps[t].weight * row[i];
        }
        store_doubles(type, sums, count, y + at * type_size(type));
    }
}

static void blend_rows(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Pass *pass = context;
    int64_t inner = pass->split.inner;
    for (int64_t row = begin; row < end; row++) {
        int64_t i = row % pass->samples.count, first = first_tap(&pass->samples, i);
        const char *x = element(pass->x, row / pass->samples.count * pass->split.length * inner);
        blend(pass->x->type, x, pass->samples.taps + first, pass->samples.ends[i] - first, inner,
              element(pass->y, row * inner));
    }
}

/* Rows as short as a pixel's colours are better taken as part of the axis. */
static void absorb_inner(Call *call, Pass *pass) {
    const Samples old = pass->samples;
    int64_t inner = pass->split.inner, end = 0;
    Samples wide = {old.count * inner, SCRATCH(call, int64_t, old.count *inner),
                    SCRATCH(call, Tap, old.ends[old.count - 1] * inner)};
    for (int64_t i = 0; i < wide.count; wide.ends[i++] = end)
        for (int64_t t = first_tap(&old, i / inner); t < old.ends[i / inner]; t++)
            wide.taps[end++] = (Tap){old.taps[t].index * inner + i % inner, old.taps[t].weight};
    pass->samples = wide;
    pass->split = (AxisSplit){pass->split.outer, pass->split.length * inner, 1};
}

/* An axis that is not resizable has no samples. */
static const Tensor *resample_axis(Call *call, Interpolation mode, const Tensor *x, int axis,
                                   Samples samples) {
    if (!samples.ends || changes_nothing(&samples, x->dims[axis]))
        return x;
    Shape shape = x->shape;
    shape.dims[axis] = samples.count;
    Pass pass = {samples, split_at_axis(x, axis), x, new_tensor(call, x->type, shape)};
    if (pass.split.inner > 1 && pass.split.inner < SHORT_ROW)
        absorb_inner(call, &pass);
    samples = pass.samples;
    int64_t taps = samples.ends[samples.count - 1];
    if (pass.split.inner == 1 && (mode != NEAREST || taps == samples.count))
        parallel_for(call, pass.split.outer, 2 * taps,
                     mode == NEAREST ? pick_along_rows : blend_along_rows, &pass);
    else
        parallel_for(call, pass.split.outer * samples.count,
                     (taps / samples.count + 1) * (pass.split.inner / 4 + 4),
                     mode == NEAREST ? pick_rows : blend_rows, &pass);
    return pass.y;
}

static bool enlarges(const Resizing *r, int axis) {
    return r->axes[axis].resized > r->axes[axis].original;
}

static const Tensor *enlarge_images(Call *call, const Tensor *x, Samples rows, Samples columns) {
    Shape shape = x->shape;
    shape.dims[x->rank - 2] = rows.count;
    shape.dims[x->rank - 1] = columns.count;
    Pass pass = {rows, split_at_axis(x, x->rank - 2), x, new_tensor(call, x->type, shape), columns};
    parallel_for(call, pass.split.outer * rows.count, columns.count, pick_images, &pass);
    return pass.y;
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
    if (r->mode == NEAREST && r->transformation != TF_CROP_AND_RESIZE && left >= 2 &&
        enlarges(r, left - 2) && enlarges(r, left - 1)) {
        left -= 2;
        y = enlarge_images(call, y, samples[left], samples[left + 1]);
    }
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
