#include "tuned/vector/pixels.h"
#include "tuned/vector/ending.h"
#include <math.h>

/* ---- Depthwise convolution ---- */

enum { MOST_PIXELS = 4, MOST_VECTORS = 2 };

INLINE int64_t item_size(Type type) { return type == TYPE_FLOAT ? 4 : 1; }

INLINE Bits load_items(Type type, const char *from, int64_t count) {
    return type == TYPE_FLOAT ? (Bits)load_up_to((const float *)from, count)
                              : load_bytes(type, from, count);
}

INLINE void end_sum(Type type, const Ending *e, Bounds bounds, Bits sum, int64_t channel,
                    int64_t some, void *y, int64_t at) {
    Floats x = multiply_add(type == TYPE_FLOAT ? (Floats)sum : as_floats(sum),
                            load(e->scale + channel), load(e->shift + channel));
    if (type != TYPE_FLOAT && e->to_codes) {
        store_bytes((uint8_t *)y + at, some, codes_for(x, bounds));
        return;
    }
    if (e->residual)
        x += load_up_to(e->residual + at, some);
    store_up_to((float *)y + at, some, bounded(x, bounds));
}

/* `pixels` from `first` on, in `vectors` of `some` channels each. Each weight is loaded once. */
INLINE void sum_taps(Type type, const Pixels *p, const Filters *f, int64_t first, int pixels,
                     int64_t channel, int vectors, int64_t some) {
    Bits sums[MOST_PIXELS][MOST_VECTORS];
    UNROLLED for (int i = 0; i < pixels; i++) {
        UNROLLED for (int64_t v = 0; v < vectors; v++) {
            sums[i][v] =
                type == TYPE_FLOAT ? (Bits){0} : load_words(f->starts + channel + v * LANES);
        }
    }
    const float *weights = f->weights + channel;
    for (const PixelTap *tap = p->taps; tap < p->taps + p->tap_count;
         tap++, weights += f->tap_step) {
        const char *at = tap->at + first * tap->step + channel * item_size(type);
        UNROLLED for (int64_t v = 0; v < vectors; v++) {
            Bits w = load_words(weights + v * LANES);
            UNROLLED for (int i = 0; i < pixels; i++) {
                Bits x = load_items(type, at + i * tap->step + v * LANES * item_size(type), some);
                sums[i][v] = type == TYPE_FLOAT
                                 ? (Bits)multiply_add((Floats)x, (Floats)w, (Floats)sums[i][v])
                                 : sums[i][v] + multiply_pairs(x, w);
            }
        }
    }
    Bounds bounds = bounds_of(&f->ending);
    UNROLLED for (int i = 0; i < pixels; i++) {
        UNROLLED for (int64_t v = 0; v < vectors; v++) {
            int64_t c = channel + v * LANES;
            end_sum(type, &f->ending, bounds, sums[i][v], c, some, p->y,
                    (first + i) * p->channels + c);
        }
    }
}

INLINE void sum_channels(Type type, const Pixels *p, const Filters *f, int64_t first, int pixels) {
    int64_t c = 0;
    for (; c + MOST_VECTORS * (int64_t)LANES <= p->channels; c += MOST_VECTORS * (int64_t)LANES)
        sum_taps(type, p, f, first, pixels, c, MOST_VECTORS, LANES);
    EACH_VECTOR(c, p->channels, sum_taps(type, p, f, first, pixels, at, 1, some));
}

/* The arguments are copies, which stores to y cannot alias. */
INLINE void depthwise_as(Type type, Pixels p, Filters f) {
    int64_t first = 0;
    for (; first + MOST_PIXELS <= p.count; first += MOST_PIXELS)
        sum_channels(type, &p, &f, first, MOST_PIXELS);
    for (; first < p.count; first++)
        sum_channels(type, &p, &f, first, 1);
}

#define WITH_ITEMS(type, function, ...)                                                            \
    ((type) == TYPE_FLOAT  ? function(TYPE_FLOAT, __VA_ARGS__)                                     \
     : (type) == TYPE_INT8 ? function(TYPE_INT8, __VA_ARGS__)                                      \
                           : function(TYPE_UINT8, __VA_ARGS__))

static void depthwise(const Pixels *pixels, const Filters *filters) {
    WITH_ITEMS(pixels->type, depthwise_as, *pixels, *filters);
}

/* ---- MaxPool ---- */

typedef uint8_t AllBytes __attribute__((vector_size(4 * LANES)));

/* `some` channels of a pixel. Flipping the top bit orders int8 as uint8. */
INLINE void greatest_bytes(const Pixels *p, int64_t pixel, int64_t channel, size_t some) {
    const uint8_t flip = p->type == TYPE_INT8 ? 0x80 : 0;
    AllBytes best = {0};
    for (const PixelTap *tap = p->taps; tap < p->taps + p->tap_count; tap++) {
        AllBytes x = {0};
        memcpy(&x, tap->at + pixel * tap->step + channel, some);
        x ^= flip;
        AllBytes greater = (AllBytes)(x > best);
        best = (x & greater) | (best & ~greater);
    }
    best ^= flip;
    memcpy((uint8_t *)p->y + pixel * p->channels + channel, &best, some);
}

INLINE void greatest_floats(const Pixels *p, int64_t pixel, int64_t channel, int64_t some) {
    Floats best = splat(-INFINITY);
    Mask nan = {0};
    for (const PixelTap *tap = p->taps; tap < p->taps + p->tap_count; tap++) {
        Floats x = load_up_to((const float *)(tap->at + pixel * tap->step) + channel, some);
        nan |= unordered(x, x);
        best = at_least(best, x);
    }
    store_up_to((float *)p->y + pixel * p->channels + channel, some, (Floats)((Mask)best | nan));
}

static void maximum(const Pixels *pixels) {
    const Pixels p = *pixels;
    const int64_t width = sizeof(AllBytes);
    for (int64_t i = 0; i < p.count; i++) {
        if (p.type == TYPE_FLOAT) {
            EACH_VECTOR(0, p.channels, greatest_floats(&p, i, at, some));
            continue;
        }
        int64_t c = 0;
        for (; c + width <= p.channels; c += width)
            greatest_bytes(&p, i, c, sizeof(AllBytes));
        if (c < p.channels)
            greatest_bytes(&p, i, c, (size_t)(p.channels - c));
    }
}

/* ---- Add ---- */

INLINE Floats centred(Type type, Addend x, int64_t at, int64_t some) {
    return as_floats(load_bytes(type, (const char *)x.codes + at, some) - (uint32_t)x.zero_point);
}

INLINE void add_codes_as(Type type, Addend a, Addend b, Bounds bounds, uint8_t *y, int64_t count) {
    EACH_VECTOR(0, count, {
        Floats sum = multiply_add(centred(type, a, at, some), splat(a.scale),
                                  centred(type, b, at, some) * b.scale);
        store_bytes(y + at, some, codes_for(sum, bounds));
    });
}

static void add_codes(Type type, Addend a, Addend b, const Ending *ending, void *y, int64_t count) {
    if (type == TYPE_INT8)
        add_codes_as(TYPE_INT8, a, b, bounds_of(ending), y, count);
    else
        add_codes_as(TYPE_UINT8, a, b, bounds_of(ending), y, count);
}

const FastPixels FAST_TABLE(fast_pixels) = {depthwise, maximum, add_codes};
