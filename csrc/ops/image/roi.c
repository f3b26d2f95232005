/* RoiAlign and MaxRoiPool, which cut each region of interest into a grid of bins. */
#include "ops/image/taps.h"
#include "ops/math/scalar.h"

/* A sampling point on one axis, between two pixels. */
typedef struct {
    int64_t low, high;
    double fraction;
} Point;

/* Of the `per_bin` points of bin b, those on the image are points[starts[b]..starts[b+1]-1]. */
typedef struct {
    double per_bin;
    int64_t *starts;
    Point *points;
} Bins;

typedef struct {
    const Tensor *x; /* float32 or double */
    Tensor *y;
    int64_t image, roi;
    bool take_max;
    Bins rows, columns; /* of RoiAlign */
    int64_t corners[4]; /* of MaxRoiPool: x1, y1, x2, y2 */
} RoiJob;

enum { MOST_POINTS_PER_BIN = 1 << 12 };

static RoiJob start_job(Call *call, int64_t roi_length, int64_t height, int64_t width) {
    const Tensor *x = input(call, 0), *rois = input(call, 1);
    require_rank(call, x, 4, "X");
    require_rank(call, rois, 2, "rois");
    require_shape(call, rois, SHAPE(rois->dims[0], roi_length), "rois");
    require(call, height > 0 && width > 0, "the output's height and width must be positive");
    x = to_interpolate(call, x);
    return (RoiJob){x, new_tensor(call, x->type, SHAPE(rois->dims[0], x->dims[1], height, width))};
}

static int64_t image_index(Call *call, const Tensor *x, double index) {
    require(call, index >= 0 && index < (double)x->dims[0],
            "batch index %g is outside a batch of %" PRId64, index, x->dims[0]);
    return (int64_t)index;
}

static double scaled_corner(Call *call, int64_t index) {
    double corner = get_double(input(call, 1), index) * attr_float(call, "spatial_scale");
    require(call, fabs(corner) < 0x1p40, "a region's corner is at %g", corner);
    return corner;
}

/* A point within one pixel of the image takes the border's value, and one beyond is zero. Points
 * that adapt to the region are over half a pixel apart, which bounds those on the image. */
static void place_points(Bins *bins, double start, double size, int64_t count, int64_t ratio,
                         int64_t length) {
    double bin = size / (double)count, last = (double)(length - 1);
    bins->per_bin = ratio > 0 ? (double)ratio : fmax(ceil(bin), 0);
    double spacing = bin / fmax(bins->per_bin, 1);
    int64_t found = 0;
    for (int64_t b = 0; b < count; bins->starts[++b] = found) {
        double origin = start + (double)b * bin, from = 0, to = bins->per_bin;
        if (ratio == 0 && to > 1) {
            from = fmax(from, floor((-2 - origin) / spacing));
            to = fmin(to, ceil((last + 2 - origin) / spacing));
        }
        for (int64_t i = (int64_t)from; i < (int64_t)to && length > 0; i++) {
            double x = origin + ((double)i + 0.5) * spacing;
            if (x < -1 || x > last + 1)
                continue;
            x = fmin(fmax(x, 0), last);
            bins->points[found++] = (Point){(int64_t)x, (int64_t)ceil(x), x - floor(x)};
        }
    }
}

static Bins new_bins(Call *call, int64_t count, int64_t ratio, int64_t length) {
    int64_t points = ratio > 0 ? checked_mul(call, count, ratio) : count + 2 * length + 8;
    return (Bins){0, SCRATCH(call, int64_t, count + 1), SCRATCH(call, Point, points)};
}

/* Mode max takes the greatest of the four weighted pixels rather than their sum, as the official
 * case does. */
static inline double point_value(const RoiJob *job, int64_t plane, Point row, Point column) {
    const Tensor *x = job->x;
    int64_t top = plane + row.low * x->dims[3], bottom = plane + row.high * x->dims[3];
    double down = row.fraction, right = column.fraction;
    double a = (1 - down) * (1 - right) * real_at(x->type, x->data, top + column.low);
    double b = (1 - down) * right * real_at(x->type, x->data, top + column.high);
    double c = down * (1 - right) * real_at(x->type, x->data, bottom + column.low);
    double d = down * right * real_at(x->type, x->data, bottom + column.high);
    return job->take_max ? maximum(maximum(a, b), maximum(c, d)) : (a + b) + (c + d);
}

static double align_bin(const RoiJob *job, int64_t plane, int64_t i, int64_t j) {
    const Bins *rows = &job->rows, *columns = &job->columns;
    double sum = 0, greatest = -INFINITY, all = rows->per_bin * columns->per_bin, found = 0;
    for (int64_t r = rows->starts[i]; r < rows->starts[i + 1]; r++) {
        Point row = rows->points[r];
        for (int64_t c = columns->starts[j]; c < columns->starts[j + 1]; c++, found++) {
            double value = point_value(job, plane, row, columns->points[c]);
            if (job->take_max)
                greatest = maximum(greatest, value);
            else
                sum += value;
        }
    }
    if (found == 0)
        return 0;
    return !job->take_max ? sum / all : found < all ? maximum(greatest, 0) : greatest;
}

static void align_channels(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const RoiJob *job = context;
    const int64_t *dims = job->y->dims;
    for (int64_t c = begin; c < end; c++) {
        int64_t plane = (job->image * dims[1] + c) * job->x->dims[2] * job->x->dims[3];
        int64_t at = (job->roi * dims[1] + c) * dims[2] * dims[3];
        for (int64_t i = 0; i < dims[2]; i++)
            for (int64_t j = 0; j < dims[3]; j++)
                put_real(job->y->type, job->y->data, at++, align_bin(job, plane, i, j));
    }
}

static void roi_align(Call *call) {
    int64_t height = attr_int(call, "output_height"), width = attr_int(call, "output_width");
    RoiJob job = start_job(call, 4, height, width);
    const Tensor *x = job.x, *images = input(call, 2);
    require_shape(call, images, SHAPE(job.y->dims[0]), "batch_indices");
    job.take_max = attr_choice(call, "mode", "avg|max") == 1;
    /* Version 10 has no such attribute, and does not shift. */
    bool shift =
        attr_choice(call, "coordinate_transformation_mode", "output_half_pixel|half_pixel");
    int64_t ratio = attr_int(call, "sampling_ratio");
    require(call, ratio >= 0, "sampling_ratio must not be negative");
    if (ratio > MOST_POINTS_PER_BIN)
        decline(call, "sampling_ratio is above %d", MOST_POINTS_PER_BIN);
    if (job.y->count > 0) {
        job.rows = new_bins(call, height, ratio, x->dims[2]);
        job.columns = new_bins(call, width, ratio, x->dims[3]);
    }
    for (; job.y->count > 0 && job.roi < images->count; job.roi++) {
        check_interrupt(call);
        job.image = image_index(call, x, get_double(images, job.roi));
        for (int a = 0; a < 2; a++) {
            double start = scaled_corner(call, 4 * job.roi + a);
            double size = scaled_corner(call, 4 * job.roi + 2 + a) - start;
            /* Without the shift, as in Mask R-CNN, a region is at least one pixel wide. */
            place_points(a ? &job.rows : &job.columns, shift ? start - 0.5 : start,
                         shift ? size : fmax(size, 1), a ? height : width, ratio, x->dims[3 - a]);
        }
        parallel_for(call, x->dims[1], 12 * job.rows.starts[height] * job.columns.starts[width],
                     align_channels, &job);
    }
    set_output(call, 0, converted(call, job.y, input(call, 0)->type));
}

typedef struct {
    int64_t begin, end;
} Pixels;

/* As in Fast R-CNN: a region includes its last pixel, and a bin any pixel that it touches. */
static Pixels bin_pixels(int64_t first, int64_t last, int64_t bin, int64_t bins, int64_t length) {
    double size = (double)max_int(last - first + 1, 1);
    return (Pixels){
        max_int(first + (int64_t)((double)bin * size / (double)bins), 0),
        min_int(first + (int64_t)ceil((double)(bin + 1) * size / (double)bins), length)};
}

static double greatest_pixel(const Tensor *x, int64_t plane, Pixels rows, Pixels columns) {
    if (rows.begin >= rows.end || columns.begin >= columns.end)
        return 0;
    double greatest = -INFINITY;
    bool unordered = false;
    for (int64_t r = rows.begin; r < rows.end; r++)
        for (int64_t c = columns.begin; c < columns.end; c++) {
            double value = real_at(x->type, x->data, (plane * x->dims[2] + r) * x->dims[3] + c);
            greatest = greatest > value ? greatest : value;
            unordered |= isnan(value) != 0;
        }
    return unordered ? NAN : greatest;
}

static void pool_channels(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const RoiJob *job = context;
    const int64_t *dims = job->y->dims, *corners = job->corners;
    for (int64_t i = 0; i < dims[2]; i++)
        for (int64_t j = 0; j < dims[3]; j++) {
            Pixels rows = bin_pixels(corners[1], corners[3], i, dims[2], job->x->dims[2]);
            Pixels columns = bin_pixels(corners[0], corners[2], j, dims[3], job->x->dims[3]);
            for (int64_t c = begin; c < end; c++)
                put_real(job->y->type, job->y->data,
                         ((job->roi * dims[1] + c) * dims[2] + i) * dims[3] + j,
                         greatest_pixel(job->x, job->image * dims[1] + c, rows, columns));
        }
}

static void max_roi_pool(Call *call) {
    Ints pooled = attr_ints(call, "pooled_shape");
    require(call, pooled.count == 2, "pooled_shape must have 2 elements");
    RoiJob job = start_job(call, 5, pooled.at[0], pooled.at[1]);
    for (; job.y->count > 0 && job.roi < job.y->dims[0]; job.roi++) {
        check_interrupt(call);
        job.image = image_index(call, job.x, get_double(input(call, 1), 5 * job.roi));
        for (int i = 0; i < 4; i++)
            job.corners[i] =
                (int64_t)round(round_to(job.x->type, scaled_corner(call, 5 * job.roi + 1 + i)));
        parallel_for(call, job.x->dims[1], 16 * pooled.at[0] * pooled.at[1], pool_channels, &job);
    }
    set_output(call, 0, converted(call, job.y, input(call, 0)->type));
}

KERNELS({"RoiAlign", 10, 22, roi_align}, {"MaxRoiPool", 1, 22, max_roi_pool})
