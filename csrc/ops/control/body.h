/* What the operators that run a subgraph share. */
#pragma once
#include "core/kernel.h"

/* A graph attribute that must have so many inputs and outputs. */
const Graph *body_graph(Call *call, const char *name, int inputs, int outputs);

/* Runs one trip, and gives up the sequence of its inputs so that memory stays flat. */
const Value *run_trip(Call *call, const Graph *body, const Value *inputs);

/* Tensors of one type and shape, gathered along a new first axis. All zeros is an empty stack. */
typedef struct {
    Tensor *room;
    int64_t count;
    int64_t expected; /* how many to make room for at first */
} Stack;

void push(Call *call, Stack *stack, const Value *item);
/* An empty stack takes its type and shape from `declared`, with 0 for an unknown dimension. */
const Tensor *stacked(Call *call, const Stack *stack, ol_declared declared);

/* x[index], which shares x's elements. */
const Tensor *layer_of(Call *call, const Tensor *x, int64_t index);
