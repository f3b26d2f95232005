/* The loops behind the elementwise operators. An operator is a record of scalar functions. */
#pragma once
#include "core/kernel.h"
#include "fast/elementwise.h"

typedef struct {
    double (*real)(double x);
    /* In place of `real`, for an operator with the attributes named in `attributes`. */
    double (*tuned)(double x, double first, double second);
    const char *attributes[2];
    /* Without these, integers go through double. `integer` serves for a missing `natural`. */
    int64_t (*integer)(int64_t x);
    uint64_t (*natural)(uint64_t x);
    bool predicate; /* the result is bool */
    FastUnary fast;
} Unary;

typedef struct {
    double (*real)(double a, double b);
    int64_t (*integer)(int64_t a, int64_t b);    /* for bool too */
    uint64_t (*natural)(uint64_t a, uint64_t b); /* `integer` serves if this is missing */
    bool predicate;
    FastBinary fast;
} Binary;

extern const Binary ADD, SUB, MUL, DIV, MAX, MIN;

/* Both return a new tensor. `b` broadcasts with `a`, whose type decides how both are read. */
Tensor *apply_unary(Call *call, const Unary *op, const Tensor *x);
Tensor *apply_binary(Call *call, const Binary *op, const Tensor *a, const Tensor *b);

/* A vector loop that does several of the plain steps at once, or NULL if there is none. */
Tensor *fused_unary(Call *call, FastUnary op, const Tensor *x, double first, double second);
Tensor *fused_binary(Call *call, FastBinary op, const Tensor *a, const Tensor *b, double parameter);

/* Kernels, for a record given as the registration's data. */
void unary(Call *call);
void binary(Call *call);

/* The second input of a binary operator, lined up by the rules before opset 7 where they apply. */
const Tensor *second_operand(Call *call);
