/* A node's attributes. The schema's defaults are already filled in, so only an attribute without
 * one can be absent. The getters that return no pointer fail on that. */
#pragma once
#include "core/call.h"

typedef struct {
    int64_t count;
    const int64_t *at; /* NULL if the list is absent, as opposed to empty */
} Ints;

bool has_attr(const Call *call, const char *name);
/* Any attribute but a graph: ints as int64, floats as float32, lists with rank 1. Or NULL. */
const Tensor *attr(const Call *call, const char *name);

int64_t attr_int(Call *call, const char *name);
int64_t attr_int_or(Call *call, const char *name, int64_t absent);
double attr_float(Call *call, const char *name);
double attr_float_or(Call *call, const char *name, double absent);
String attr_string(Call *call, const char *name);
Ints attr_ints(Call *call, const char *name);
const Graph *attr_graph(Call *call, const char *name);

/* An attribute that names an element type; `absent` also stands for 0. */
Type attr_type(Call *call, const char *name, Type absent);

/* The position of a string attribute among "choices|like|these"; 0 if it is absent. */
int attr_choice(Call *call, const char *name, const char *choices);
int choose(Call *call, const char *name, String text, const char *choices);

/* A list that is an attribute in old versions, and an input of rank 1 (or 0) in newer ones. */
Ints ints_from(Call *call, const char *name, int input_index);
