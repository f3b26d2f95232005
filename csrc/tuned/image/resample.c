/* Resampling by whole rows. */
#include "ops/image/resize.h"
#include "ops/tensor/copy.h"
#include "tuned/vector/interpolation.h"

enum { SHORT_ROW = 8 };

typedef struct {
    Samples samples;
    AxisSplit split;
    const Tensor *x;
    Tensor *y;
    Samples columns; /* for pick_images */
    Call *call;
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
    take_samples(pass->call, &pass->samples, pass->x->type, end - begin,
                 element(pass->x, begin * length), length, element(pass->y, begin * count), count);
}

static void blend(Type type, const char *x, const Tap *taps, int64_t tap_count, int64_t inner,
                  char *y) {
    if (type == TYPE_FLOAT) {
        FAST(fast_interpolation)->blend_rows((const float *)x, taps, tap_count, inner, (float *)y);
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

static bool take_axis(Call *call, Interpolation mode, const Tensor *x, AxisSplit split,
                      Samples samples, Tensor *y) {
    Pass pass = {samples, split, x, y, .call = call};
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
    return true;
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

static bool take_enlargement(Call *call, const Resizing *r, const Samples *samples,
                             const Tensor **x) {
    int rows = (*x)->rank - 2;
    if (r->mode != NEAREST || r->transformation == TF_CROP_AND_RESIZE || rows < 0 ||
        !enlarges(r, rows) || !enlarges(r, rows + 1))
        return false;
    *x = enlarge_images(call, *x, samples[rows], samples[rows + 1]);
    return true;
}

/* The rows that are left over are too few to be taken again. */
static bool take_float_samples(Call *call, const Samples *samples, int64_t rows, const float *x,
                               int64_t x_step, float *y, int64_t y_step) {
    if (rows < ROWS_TOGETHER)
        return false;
    int64_t row = 0;
    for (; row + ROWS_TOGETHER <= rows; row += ROWS_TOGETHER)
        FAST(fast_interpolation)
            ->sample_rows(samples, x + row * x_step, x_step, y + row * y_step, y_step);
    if (row < rows)
        take_samples(call, samples, TYPE_FLOAT, rows - row, x + row * x_step, x_step,
                     y + row * y_step, y_step);
    return true;
}

TAKES(axis_resampling, take_axis)
TAKES(enlargement, take_enlargement)
TAKES(float_samples, take_float_samples)
