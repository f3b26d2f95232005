/* Sums of products of integer codes, on pairs of int16: exact at any depth, and never saturating.
 */
#include "ops/quantization/sums.h"
#include "tuned/linalg/product.h"
#include "tuned/vector/quantize.h"

/* This many products of 9-bit numbers stay below 2^24, so float32 adds them exactly. */
enum { EXACT_TERMS = 256 };

typedef struct {
    const Tensor *codes;
    const float *zero_point;
    Layout layout;
    Tensor *y;
    const FastQuantize *fast;
    int64_t apart;  /* the distance between the two codes of a pair */
    int64_t single; /* the number of the pair that has only one, if the depth is odd */
} Centring;

static const Tensor *zero_point_of(Call *call, Factor f) {
    return f.zero_point ? converted(call, f.zero_point, TYPE_FLOAT)
                        : new_zeros(call, TYPE_FLOAT, SCALAR);
}

static Centring plan_centring(Call *call, Factor f, Type type, Shape shape,
                              const int64_t *strides) {
    const Tensor *zero = zero_point_of(call, f);
    Centring c = {f.codes, zero->data, {shape}, new_tensor(call, type, shape), FAST(fast_quantize)};
    add_strided(&c.layout, strides);
    add_broadcast(&c.layout, zero->shape);
    return c;
}

static void centre_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Centring *c = context;
    for (Walk w = walk(&c->layout, begin, end, end); next_run(&w);)
        c->fast->centre(c->codes->type, element(c->codes, w.offset[0]), w.step[0],
                        c->zero_point + w.offset[1], w.step[1], element(c->y, w.position),
                        w.length);
}

/* The codes less the zero point, in float32. */
static const Tensor *centred(Call *call, Factor f) {
    int64_t strides[MAX_RANK];
    contiguous_strides(f.codes->shape, strides);
    Centring c = plan_centring(call, f, TYPE_FLOAT, f.codes->shape, strides);
    coalesce(&c.layout);
    parallel_for(call, c.y->count, 1, centre_range, &c);
    return c.y;
}

static void pair_some(const Centring *c, const Walk *w, int64_t first, int64_t count,
                      int64_t apart) {
    if (count > 0)
        c->fast->pair(c->codes->type, element(c->codes, w->offset[0] + first * w->step[0]),
                      w->step[0], apart, c->zero_point + w->offset[1] + first * w->step[1],
                      w->step[1], element(c->y, w->position + first), count);
}

/* The layout's third operand counts the pairs, if the last is a single code. */
static void pair_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Centring *c = context;
    for (Walk w = walk(&c->layout, begin, end, end); next_run(&w);) {
        bool ends_single = w.offset[2] + (w.length - 1) * w.step[2] == c->single;
        int64_t whole = !ends_single ? w.length : w.step[2] ? w.length - 1 : 0;
        pair_some(c, &w, 0, whole, c->apart);
        pair_some(c, &w, whole, w.length - whole, 0);
    }
}

/* Neighbours along the axis, less the zero point, as TYPE_PAIRS. */
static const Tensor *paired(Call *call, Factor f) {
    Shape shape = f.codes->shape;
    int64_t strides[MAX_RANK], numbers[MAX_RANK] = {0}, depth = shape.dims[f.axis];
    contiguous_strides(shape, strides);
    int64_t apart = strides[f.axis];
    shape.dims[f.axis] = ceil_divide(depth, 2);
    strides[f.axis] *= 2;
    numbers[f.axis] = depth % 2;
    Centring c = plan_centring(call, f, TYPE_PAIRS, shape, strides);
    c.apart = apart;
    c.single = depth / 2;
    add_strided(&c.layout, numbers);
    coalesce(&c.layout);
    parallel_for(call, c.y->count, 1, pair_range, &c);
    return c.y;
}

static bool has_integer_codes(Factor f) { return is_integer(f.codes->type) && f.codes->count > 0; }

static bool take_code_sums(Call *call, Factor a, Factor b, int64_t terms, Contraction contract,
                           void *context, const Tensor **sums) {
    if (!has_integer_codes(a) || !has_integer_codes(b))
        return false;
    /* A depthwise convolution has nothing to pair, too few terms to wrap, and a loop in float32. */
    bool depthwise = a.codes->dims[a.axis] == 1 && terms <= EXACT_TERMS;
    const Tensor *left = (depthwise ? centred : paired)(call, a),
                 *right = (depthwise ? centred : paired)(call, b);
    *sums = converted(call, contract(call, left, right, context), TYPE_INT32);
    return true;
}

/* A product with so few rows of a that widening b would not be repaid. */
typedef struct {
    const FastQuantize *fast;
    const Tensor *a, *b, *zero_point;
    Tensor *y;
} ThinProduct;

static void multiply_columns(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const ThinProduct *p = context;
    int64_t k = p->b->dims[0], n = p->b->dims[1], step = p->zero_point->count > 1;
    for (int64_t l = 0; l < k; l += ROW_PRODUCT_DEPTH)
        for (int64_t i = 0; i < p->a->count / k; i++)
            p->fast->add_row_product(element(p->a, i * k + l), min_int(ROW_PRODUCT_DEPTH, k - l),
                                     p->b->type, element(p->b, l * n + begin), n,
                                     element(p->zero_point, begin * step), step,
                                     element(p->y, i * n + begin), end - begin);
}

static const Tensor *multiply_thin(Call *call, Factor a, Factor b) {
    Shape shape = a.codes->shape;
    shape.dims[a.axis] = b.codes->dims[1];
    ThinProduct p = {FAST(fast_quantize), centred(call, a), b.codes, zero_point_of(call, b),
                     new_zeros(call, TYPE_INT32, shape)};
    parallel_for(call, b.codes->dims[1], a.codes->count / 4 + 1, multiply_columns, &p);
    return p.y;
}

static bool take_code_product(Call *call, Factor a, Factor b, const Tensor **sums) {
    if (!has_integer_codes(a) || !is_integer(b.codes->type) || b.codes->rank != 2 ||
        dims_product(a.codes, 0, a.axis) > FEW_ROWS)
        return false;
    *sums = multiply_thin(call, a, b);
    return true;
}

static void requantize_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const RequantizeJob *job = context;
    for (Walk w = walk(&job->layout, begin, end, end); next_run(&w);) {
        RowScaling s = {job->bias[w.offset[2]],
                        job->row_scale[w.offset[0]],
                        job->column_scale + w.offset[1],
                        w.step[1],
                        job->y_scale,
                        job->zero_point};
        FAST(fast_quantize)
            ->requantize(element(job->sums, w.position), s, job->y->type,
                         element(job->y, w.position), w.length);
    }
}

static bool take_requantization(Call *call, RequantizeJob *job) {
    if (job->sums->type != TYPE_INT32 || !is_integer(job->y->type))
        return false;
    parallel_for(call, job->sums->count, 2, requantize_range, job);
    return true;
}

TAKES(code_sums, take_code_sums)
TAKES(code_product, take_code_product)
TAKES(requantization, take_requantization)
