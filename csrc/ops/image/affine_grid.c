/* AffineGrid. A grid's coordinates run from -1 to 1, innermost axis first. */
#include "core/kernel.h"

typedef struct {
    const double *theta;
    bool align_corners;
    Tensor *grid;    /* float32 or double */
    double *columns; /* the first coordinate of each pixel in a row */
} AffineJob;

/* With aligned corners, a lone pixel lies at -1, as in the operator's function body. */
static double pixel_centre(const AffineJob *job, int64_t i, int64_t length) {
    if (!job->align_corners)
        return (double)(2 * i + 1) / (double)length - 1;
    return length > 1 ? (double)(2 * i) / (double)(length - 1) - 1 : -1;
}

#define WRITE_ROW(T)                                                                               \
    for (int i = 0; i < axes; i++) {                                                               \
        double slope = theta[i * (axes + 1)], start = origin[i];                                   \
        _Pragma("GCC unroll 4") for (int64_t k = 0; k < width; k++)((T *)y)[k * axes + i] =        \
            (T)(slope * job->columns[k] + start);                                                  \
    }

static void transform_rows(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const AffineJob *job = context;
    const Tensor *grid = job->grid;
    int axes = grid->rank - 2;
    int64_t width = grid->dims[axes];
    for (int64_t row = begin; row < end; row++) {
        double point[4] = {0, 1, 1, 1}, origin[3] = {0};
        int64_t n = row;
        for (int a = 1; a < axes; n /= grid->dims[axes - a], a++)
            point[a] = pixel_centre(job, n % grid->dims[axes - a], grid->dims[axes - a]);
        const double *theta = job->theta + n * axes * (axes + 1);
        for (int i = 0; i < axes; i++)
            for (int j = 1; j <= axes; j++)
                origin[i] += theta[i * (axes + 1) + j] * point[j];
        void *y = element(grid, row * width * axes);
        if (grid->type == TYPE_FLOAT) {
            WRITE_ROW(float)
        } else {
            WRITE_ROW(double)
        }
    }
}

static void affine_grid(Call *call) {
    const Tensor *theta = input(call, 0);
    Ints size = ints_from(call, "size", 1);
    require(call, size.count == 4 || size.count == 5, "size must have 4 or 5 elements");
    int axes = (int)size.count - 2;
    require_shape(call, theta, SHAPE(size.at[0], axes, axes + 1), "theta");
    Shape shape = SHAPE(size.at[0]);
    for (int a = 0; a < axes; a++)
        push_dim(call, &shape, size.at[2 + a]);
    push_dim(call, &shape, axes);
    AffineJob job = {
        as_doubles(call, theta), attr_int(call, "align_corners") != 0,
        new_tensor(call, theta->type == TYPE_DOUBLE ? TYPE_DOUBLE : TYPE_FLOAT, shape)};
    if (job.grid->count > 0) {
        int64_t width = shape.dims[axes];
        job.columns = SCRATCH(call, double, width);
        for (int64_t k = 0; k < width; k++)
            job.columns[k] = pixel_centre(&job, k, width);
        parallel_for(call, dims_product(job.grid, 0, axes), 4 * width, transform_rows, &job);
    }
    set_output(call, 0, converted(call, job.grid, theta->type));
}

KERNELS({"AffineGrid", 20, 20, affine_grid})
