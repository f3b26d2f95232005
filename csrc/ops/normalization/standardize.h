/* The two halves of a normalization: statistics over some axes, and the map that applies them. */
#pragma once
#include "ops/reduce/fold.h"

/* Doubles, with the reduced axes at size 1. The variance is the population's. */
typedef struct {
    const Tensor *mean, *variance;
} Moments;

/* The variance is taken about the mean, in a second pass, so a large mean costs it no digits. */
Moments moments(Call *call, const Tensor *x, uint64_t axes);

/* 1 / sqrt(variance + epsilon), as doubles. */
const Tensor *inverse_deviation(Call *call, const Tensor *variance, double epsilon);

/* Each broadcasts to x. All but `factor` may be NULL. */
typedef struct {
    const Tensor *centre, *factor, *scale, *bias;
} Standard;

/* (x - centre) * factor * scale + bias, as a new tensor of `type`. */
Tensor *standardize(Call *call, const Tensor *x, Standard standard, Type type);

/* y = (x - centre) * slope + bias. */
typedef struct {
    const Tensor *x;
    Tensor *y;
    Layout layout; /* of the three arrays, which have one shape */
    const double *centre, *slope, *bias;
} Affine;

OFFER(affine_map, Affine *job);
