/* MaxUnpool. Its indices count from the start of the whole output. */
#include "ops/window/window.h"
#include <string.h>

static void max_unpool(Call *call) {
    const Tensor *x = input(call, 0), *indices = input(call, 1);
    Ints image = spatial_dims(call, x, "X"), wanted = ints_from(call, "output_shape", 2);
    require_shape(call, indices, x->shape, "I");
    Shape shape;
    if (wanted.at) {
        shape = shape_of_ints(call, wanted);
        require(call,
                shape.rank == x->rank && shape.dims[0] == x->dims[0] && shape.dims[1] == x->dims[1],
                "output_shape %s must have X's rank, batch and channels", shape_text(shape).text);
    } else {
        Window window = read_transposed_window(call, image, attr_ints(call, "kernel_shape"));
        shape = input_shape(call, &window, x->dims[0], x->dims[1]);
    }
    Tensor *y = new_zeros(call, x->type, shape);
    const int64_t *at = indices->data;
    size_t size = (size_t)type_size(x->type);
    for (int64_t i = 0; i < x->count; i++) {
        require(call, at[i] >= 0 && at[i] < y->count,
                "index %" PRId64 " is outside an output of %" PRId64 " elements", at[i], y->count);
        if (x->type == TYPE_FLOAT)
            ((float *)y->data)[at[i]] = ((const float *)x->data)[i];
        else
            memcpy(element(y, at[i]), element(x, i), size);
    }
    set_output(call, 0, y);
}

KERNELS({"MaxUnpool", 9, 22, max_unpool})
