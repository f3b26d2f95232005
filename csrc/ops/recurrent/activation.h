/* The activation functions of RNN, GRU and LSTM. */
#pragma once
#include "core/kernel.h"

typedef enum {
    RELU,
    TANH,
    SIGMOID,
    AFFINE,
    LEAKY_RELU,
    THRESHOLDED_RELU,
    SCALED_TANH,
    HARD_SIGMOID,
    ELU,
    SOFTSIGN,
    SOFTPLUS
} Function;

typedef struct {
    Function function;
    double alpha, beta;
    double clip; /* bounds the input; infinite if there is none */
} Activation;

/* Fills `count` activations for each direction, from the attributes or else from `defaults`. */
void read_activations(Call *call, const Function *defaults, int count, int directions,
                      Activation *activations);

double activate(const Activation *activation, double x);
