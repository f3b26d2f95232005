/* A resizing, whichever operator and version asked for it. */
#pragma once
#include "ops/image/taps.h"

typedef enum {
    HALF_PIXEL,
    PYTORCH_HALF_PIXEL,
    ALIGN_CORNERS,
    ASYMMETRIC,
    TF_CROP_AND_RESIZE,
    TF_HALF_PIXEL_FOR_NN,
    HALF_PIXEL_SYMMETRIC
} Transformation;

typedef enum { ROUND_PREFER_FLOOR, ROUND_PREFER_CEIL, FLOOR, CEIL } NearestMode;

typedef struct {
    bool resizable;
    int64_t original, resized; /* lengths */
    /* The scale is a fraction, so that a coordinate halfway between two pixels comes out exact. */
    double numerator, denominator;
    double start, end; /* of the region of interest */
} ResizeAxis;

typedef struct {
    Interpolation mode;
    Transformation transformation;
    NearestMode nearest_mode;
    bool antialias, exclude_outside;
    double cubic_coeff_a, extrapolation_value;
    ResizeAxis axes[MAX_RANK];
} Resizing;

const Tensor *resample(Call *call, const Resizing *resizing, const Tensor *x);

/* The middle axis of x's split, into y. A position without taps may be left unwritten. */
OFFER(axis_resampling, Interpolation mode, const Tensor *x, AxisSplit split, Samples samples,
      Tensor *y);
/* The last two axes at once, in the place of *x. There are samples for each axis. */
OFFER(enlargement, const Resizing *resizing, const Samples *samples, const Tensor **x);
