/* Einsum's equation, checked against the node's inputs. */
#pragma once
#include "core/kernel.h"

/* Labels are numbered in the order of an implicit output: the ellipsis's axes, A-Z, a-z. */
enum { LABEL_COUNT = MAX_RANK + 52 };

typedef unsigned __int128 LabelSet;

typedef struct {
    int count;
    uint8_t at[MAX_RANK];
} LabelList;

typedef struct {
    LabelList *inputs, output; /* a label for each axis */
} Equation;

static inline LabelSet label_bit(int label) { return (LabelSet)1 << label; }
void push_label(Call *call, LabelList *list, int label);

Equation parse_equation(Call *call);
/* A dimension of 1 broadcasts against the same label in another input. */
void label_sizes(Call *call, const Equation *equation, int64_t *sizes);
