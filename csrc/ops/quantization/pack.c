/* Pack and Unpack. Each row is a stream of bits, least significant first, in which every group of
 * codes takes `width` bits as one number in base `radix`. */
#include "core/kernel.h"

typedef struct {
    uint64_t radix, limit; /* limit is radix^group_size */
    int64_t group_size;
    int width, word_bits;
    AxisSplit codes;
    int64_t words; /* in a row */
    const Tensor *x;
    Tensor *y;
    atomic_bool invalid;
} Packing;

static void read_spelling(Call *call, Packing *p) {
    bool by_bits = attr(call, "bits") != NULL;
    require(call, by_bits == !attr(call, "radix") && by_bits == !attr(call, "group_size"),
            "give either bits, or both radix and group_size");
    int64_t bits = attr_int_or(call, "bits", 1);
    require(call, bits >= 1 && bits <= 8, "bits is %" PRId64 ", but must be in [1, 8]", bits);
    int64_t radix = attr_int_or(call, "radix", 1 << bits), limit = 1;
    require(call, radix >= 2 && radix <= 256, "radix is %" PRId64 ", but must be in [2, 256]",
            radix);
    p->group_size = attr_int_or(call, "group_size", 1);
    require(call, p->group_size > 0, "group_size must be positive");
    for (int64_t i = 0; i < p->group_size; i++) {
        require(call, limit <= INT64_MAX / radix, "radix^group_size must be below 2^63");
        limit *= radix;
    }
    p->radix = (uint64_t)radix;
    p->limit = (uint64_t)limit;
    p->width = 64 - __builtin_clzll(p->limit - 1);
}

static int64_t words_for(Call *call, const Packing *p, int64_t codes) {
    return ceil_divide(checked_mul(call, ceil_divide(codes, p->group_size), p->width),
                       p->word_bits);
}

/* A group has up to 63 bits, and up to 31 more may be waiting. */
typedef unsigned __int128 BitQueue;

static void put_word(const Packing *p, int64_t index, BitQueue queue) {
    if (p->word_bits == 8)
        ((uint8_t *)p->y->data)[index] = (uint8_t)queue;
    else
        ((uint32_t *)p->y->data)[index] = (uint32_t)queue;
}

static void pack_rows(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    Packing *p = context;
    int64_t length = p->codes.length, inner = p->codes.inner;
    for (int64_t row = begin; row < end; row++) {
        const uint8_t *codes = element(p->x, row / inner * length * inner + row % inner);
        int64_t word = row / inner * p->words * inner + row % inner;
        BitQueue queue = 0;
        int waiting = 0;
        for (int64_t first = 0; first < length; first += p->group_size) {
            uint64_t group = 0;
            for (int64_t i = min_int(first + p->group_size, length) - 1; i >= first; i--) {
                if (codes[i * inner] >= p->radix)
                    p->invalid = true;
                group = group * p->radix + codes[i * inner];
            }
            queue |= (BitQueue)group << waiting;
            for (waiting += p->width; waiting >= p->word_bits; waiting -= p->word_bits) {
                put_word(p, word, queue);
                queue >>= p->word_bits;
                word += inner;
            }
        }
        if (waiting > 0)
            put_word(p, word, queue);
    }
}

static void unpack_rows(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    Packing *p = context;
    int64_t length = p->codes.length, inner = p->codes.inner;
    for (int64_t row = begin; row < end; row++) {
        uint8_t *codes = element(p->y, row / inner * length * inner + row % inner);
        int64_t word = row / inner * p->words * inner + row % inner;
        BitQueue queue = 0;
        int waiting = 0;
        for (int64_t first = 0; first < length; first += p->group_size) {
            for (; waiting < p->width; waiting += p->word_bits, word += inner)
                queue |= (BitQueue)(p->word_bits == 8 ? ((const uint8_t *)p->x->data)[word]
                                                      : ((const uint32_t *)p->x->data)[word])
                         << waiting;
            uint64_t group = (uint64_t)queue & (UINT64_MAX >> (64 - p->width));
            queue >>= p->width;
            waiting -= p->width;
            if (group >= p->limit)
                p->invalid = true;
            if (p->group_size == 1)
                codes[first * inner] = (uint8_t)group;
            else
                for (int64_t i = first; i < min_int(first + p->group_size, length); i++) {
                    codes[i * inner] = (uint8_t)(group % p->radix);
                    group /= p->radix;
                }
        }
    }
}

static void for_rows(Call *call, Packing *p, Task task) {
    if (p->y->count > 0)
        parallel_for(call, p->codes.outer * p->codes.inner, 8 * p->codes.length, task, p);
}

static void pack(Call *call) {
    Packing p = {.x = input(call, 0)};
    read_spelling(call, &p);
    Type type = attr_type(call, "output_type", TYPE_UNDEFINED);
    require(call, type == TYPE_UINT8 || type == TYPE_UINT32, "cannot pack into %s",
            type_name(type));
    int axis = normalize_axis(call, attr_int(call, "axis"), p.x->rank);
    p.word_bits = TYPES[type].bits;
    p.codes = split_at_axis(p.x, axis);
    Shape shape = p.x->shape;
    shape.dims[axis] = p.words = words_for(call, &p, p.codes.length);
    p.y = output(call, 0, type, shape);
    for_rows(call, &p, pack_rows);
    require(call, !p.invalid, "every code must be below %" PRIu64, p.radix);
}

static void unpack(Call *call) {
    Packing p = {.x = input(call, 0)};
    read_spelling(call, &p);
    int axis = normalize_axis(call, attr_int(call, "axis"), p.x->rank);
    int64_t count = scalar_int(call, input(call, 1), "count");
    require(call, count >= 0, "count is %" PRId64 ", but must not be negative", count);
    p.word_bits = TYPES[p.x->type].bits;
    p.words = words_for(call, &p, count);
    require(call, p.x->dims[axis] == p.words,
            "%" PRId64 " codes take %" PRId64 " words, but the axis has %" PRId64, count, p.words,
            p.x->dims[axis]);
    Shape shape = p.x->shape;
    shape.dims[axis] = count;
    p.y = output(call, 0, TYPE_UINT8, shape);
    p.codes = split_at_axis(p.y, axis);
    for_rows(call, &p, unpack_rows);
    require(call, !p.invalid, "every packed group must be below %" PRIu64, p.limit);
}

KERNELS({"Pack", 29, 29, pack}, {"Unpack", 29, 29, unpack})
