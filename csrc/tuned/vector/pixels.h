/* Vector kernels for the planner's nodes on images whose channels come last. */
#pragma once
#include "tuned/vector/dense.h"

/* Where one tap of a window lies for the first of some pixels, and the bytes to the next one's. */
typedef struct {
    const char *at;
    int64_t step;
} PixelTap;

/* Adjacent pixels of y, whose windows all meet the padding with the same taps. */
typedef struct {
    Type type; /* of x: float32, uint8 or int8 */
    int64_t count, channels;
    const PixelTap *taps;
    int64_t tap_count;
    void *y;
} Pixels;

/* A weight for each tap and channel: a float, or for codes an int16 in the low half of a word. */
typedef struct {
    const float *weights;
    int64_t tap_step;
    const int32_t *starts; /* for codes: what each channel's sum starts at */
    Ending ending;
} Filters;

/* Codes that stand for (code - zero_point) * scale. */
typedef struct {
    const void *codes;
    int32_t zero_point;
    float scale;
} Addend;

typedef struct {
    void (*depthwise)(const Pixels *pixels, const Filters *filters);
    /* NaN wins. Without taps, the type's least value. */
    void (*maximum)(const Pixels *pixels);
    /* Only the ending's bounds and zero point count. */
    void (*add_codes)(Type type, Addend a, Addend b, const Ending *ending, void *y, int64_t count);
} FastPixels;

DECLARE_WIDE_FAST(FastPixels, fast_pixels);
