/* MatMul, Gemm and Conv with constant weights, and what follows them. Images have their channels
 * last, so a convolution is a product whose rows are read in place from the padded image. */
#include "ops/window/window.h"
#include "tuned/fused/fused.h"
#include <string.h>

enum { SLACK = 4 }; /* bytes that the last word of a row may reach past its codes */

typedef struct {
    const Tensor *x;
    char *to;
    int64_t height, padded_height, top;
    int64_t row_bytes, padded_bytes, left_bytes;
    int padding; /* a byte */
} Padding;

/* int8 codes become the uint8 that are 128 greater. */
static void copy_row(Type type, char *restrict to, const char *restrict from, int64_t bytes) {
    enum { RUN = 32 }; /* a fixed count, which compilers turn into vector code */
    if (type != TYPE_INT8) {
        memcpy(to, from, (size_t)bytes);
        return;
    }
    int64_t at = 0;
    for (; at + RUN <= bytes; at += RUN)
        for (int i = 0; i < RUN; i++)
            to[at + i] = (char)(from[at + i] ^ 0x80);
    for (; at < bytes; at++)
        to[at] = (char)(from[at] ^ 0x80);
}

static void pad_rows(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Padding *p = context;
    for (int64_t i = begin; i < end; i++) {
        int64_t row = i % p->padded_height - p->top, done = 0;
        char *to = p->to + i * p->padded_bytes;
        if (row >= 0 && row < p->height) {
            row += i / p->padded_height * p->height;
            memset(to, p->padding, (size_t)p->left_bytes);
            copy_row(p->x->type, to + p->left_bytes, (const char *)p->x->data + row * p->row_bytes,
                     p->row_bytes);
            done = p->left_bytes + p->row_bytes;
        }
        memset(to + done, p->padding, (size_t)(p->padded_bytes - done));
    }
}

/* What Rows needs of x's images. That is x itself, if it can be. */
static const char *padded(Call *call, Padding p, int64_t images, int64_t segment_length) {
    bool whole_words = segment_length * type_size(p.x->type) % 4 == 0;
    if (p.padded_height == p.height && p.padded_bytes == p.row_bytes && p.x->type != TYPE_INT8 &&
        whole_words)
        return p.x->data;
    int64_t rows = checked_mul(call, images, p.padded_height);
    int64_t bytes = checked_mul(call, rows, p.padded_bytes);
    p.to = new_tensor(call, TYPE_UINT8, SHAPE(checked_add(call, bytes, SLACK)))->data;
    memset(p.to + bytes, 0, SLACK);
    parallel_for(call, rows, p.padded_bytes / 16 + 8, pad_rows, &p);
    return p.to;
}

static void product(Call *call) {
    const Tensor *x = fused_input(call);
    int64_t k = attr_int(call, "channels"), bytes = k * type_size(x->type);
    require(call, x->rank > 0 && x->dims[x->rank - 1] == k, "x does not fit the weights");
    require(call, x->rank == attr_int_or(call, "rank", x->rank), "x has another rank");
    Shape shape = x->shape;
    shape.dims[x->rank - 1] = attr_int(call, "filters");
    Result result = begin_result(call, shape, true);
    int64_t m = x->count / k;
    /* To `padded`, each row of x is an image; to `multiply_rows`, it is a pixel. */
    Padding none = {x, .height = 1, .padded_height = 1, .row_bytes = bytes, .padded_bytes = bytes};
    Rows rows = {.data = padded(call, none, m, k),
                 .count = m,
                 .height = 1,
                 .width = m,
                 .pixel_step = bytes,
                 .segments = 1,
                 .length = k,
                 .starts = (int64_t[]){0}};
    multiply_rows(call, &rows, &result);
    end_result(call, &result);
}

static void convolution(Call *call) {
    const Tensor *x = fused_input(call);
    int64_t channels = attr_int(call, "channels"), pixel = channels * type_size(x->type);
    require(call, x->rank == 4 && x->dims[3] == channels && x->count > 0,
            "x does not fit the weights");
    Window window = read_window(call, (Ints){2, x->dims + 1}, attr_ints(call, "kernel_shape"));
    const WindowAxis *down = &window.axes[0], *across = &window.axes[1];
    Result result = begin_result(
        call, SHAPE(x->dims[0], down->output, across->output, attr_int(call, "filters")), true);
    require(call, result.y->count > 0, "y is empty");
    Padding padding = {.x = x,
                       .height = down->input,
                       .padded_height = down->begin + down->input + down->end,
                       .top = down->begin,
                       .row_bytes = across->input * pixel,
                       .padded_bytes =
                           checked_mul(call, across->begin + across->input + across->end, pixel),
                       .left_bytes = across->begin * pixel,
                       .padding = result.zero_point};
    /* Without dilation, the taps of a row of the window are one segment. */
    int64_t joined = across->dilation == 1 ? across->kernel : 1, apart = across->kernel / joined;
    Rows rows = {.data = padded(call, padding, x->dims[0], joined * channels),
                 .count = x->dims[0] * window.outputs,
                 .height = down->output,
                 .width = across->output,
                 .image_step = padding.padded_height * padding.padded_bytes,
                 .row_step = down->output > 1 ? down->stride * padding.padded_bytes : 0,
                 .pixel_step = across->output > 1 ? across->stride * pixel : 0,
                 .segments = down->kernel * apart,
                 .length = joined * channels};
    int64_t *starts = SCRATCH(call, int64_t, rows.segments);
    for (int64_t s = 0; s < rows.segments; s++)
        starts[s] = s / apart * down->dilation * padding.padded_bytes +
                    s % apart * across->dilation * pixel;
    rows.starts = starts;
    multiply_rows(call, &rows, &result);
    end_result(call, &result);
}

KERNELS({"Product", 1, 1, product, .domain = FUSED}, {"Conv", 1, 1, convolution, .domain = FUSED})
