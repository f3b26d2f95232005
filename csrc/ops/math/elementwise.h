/* The loops behind the elementwise operators. An operator is a record of scalar functions. */
#pragma once
#include "core/kernel.h"

typedef struct {
    double (*real)(double x);
    /* In place of `real`, for an operator with the attributes named in `attributes`. */
    double (*parametric)(double x, double first, double second);
    const char *attributes[2];
    /* Without these, integers go through double. `integer` serves for a missing `natural`. */
    int64_t (*integer)(int64_t x);
    uint64_t (*natural)(uint64_t x);
    bool predicate; /* the result is bool */
} Unary;

typedef struct {
    double (*real)(double a, double b);
    int64_t (*integer)(int64_t a, int64_t b);    /* for bool too */
    uint64_t (*natural)(uint64_t a, uint64_t b); /* `integer` serves if this is missing */
    bool predicate;
} Binary;

extern const Binary ADD, SUB, MUL, DIV, MAX, MIN;

/* Both return a new tensor. `b` broadcasts with `a`, whose type decides how both are read. */
Tensor *apply_unary(Call *call, const Unary *op, const Tensor *x);
Tensor *apply_binary(Call *call, const Binary *op, const Tensor *a, const Tensor *b);

/* The values of the record's two attributes; 0 for one that it lacks. */
void read_parameters(Call *call, const Unary *op, double *parameters);

/* Kernels, for a record given as the registration's data. */
void unary(Call *call);
void binary(Call *call);

/* The second input of a binary operator, lined up by the rules before opset 7 where they apply. */
const Tensor *second_operand(Call *call);
