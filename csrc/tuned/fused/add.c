/* QuantizeLinear of the sum of two DequantizeLinear, on codes of one byte. */
#include "ops/tensor/copy.h"
#include "tuned/fused/fused.h"
#include "tuned/vector/pixels.h"

typedef struct {
    Type type;
    Addend a, b;
    Ending ending;
    Tensor *y;
} Job;

static void add_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Job *job = context;
    Addend a = job->a, b = job->b;
    a.codes = (const char *)a.codes + begin;
    b.codes = (const char *)b.codes + begin;
    FAST(fast_pixels)
        ->add_codes(job->type, a, b, &job->ending, element(job->y, begin), end - begin);
}

/* The attributes' scales are already divided by that of y. */
static Addend read_addend(Call *call, int index, Type type, Shape shape) {
    const Tensor *x = input(call, index);
    require(call, x->type == type, "input %d has another type", index);
    if (x->count != shape_count(call, shape)) {
        Layout layout = {shape};
        Region from = {x};
        add_broadcast(&layout, x->shape);
        memcpy(from.strides, layout.strides[0], sizeof from.strides);
        x = region_copied(call, shape, &from);
    }
    return (Addend){x->data, (int32_t)get_int(attr(call, "zero_points"), index),
                    (float)get_double(attr(call, "scales"), index)};
}

static void add(Call *call) {
    Shape shape = broadcast_shapes(call, input(call, 0)->shape, input(call, 1)->shape);
    Type type = attr(call, "zero_points")->type;
    Job job = {type, read_addend(call, 0, type, shape), read_addend(call, 1, type, shape),
               read_bounds(call), output(call, 0, attr_type(call, "y_type", 0), shape)};
    parallel_for(call, job.y->count, 1, add_range, &job);
}

KERNELS({"AddCodes", 1, 1, add, .domain = FUSED})
