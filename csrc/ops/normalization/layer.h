/* A LayerNormalization or RMSNormalization, once its node is read. */
#pragma once
#include "core/kernel.h"

typedef struct {
    const Tensor *x, *scale, *bias;
    int axis;
    double epsilon;
    bool centred; /* the mean is subtracted */
} Layer;

typedef struct {
    const Tensor *y, *mean, *inverse_deviation;
} Normalized;

OFFER(layer_normalization, const Layer *layer, Normalized *result);
