/* One call of one kernel: its inputs, outputs and memory, and the one way to fail.
 *
 * `fail` does not return: it jumps back to the executor, which frees all that the call made. So a
 * kernel never frees, never checks an allocation, and must not hold anything else (no malloc).
 * Before a kernel runs, the number and types of its inputs and attributes have been checked
 * against the schema. Shapes and values are the kernel's to check. */
#pragma once
#include "core/value.h"
#include <setjmp.h>

typedef struct Run Run;
typedef struct Call Call;
typedef struct Pending Pending;
typedef ol_graph Graph;

struct Call {
    int version;      /* the since_version of the node's schema */
    const void *data; /* from the kernel's registration */
    int input_count, output_count;
    int threads; /* parallel_for numbers its workers below this */
    bool tuned;  /* may csrc/tuned take work? See offer.h */

    /* The rest is the executor's. */
    const Value **inputs, **outputs;
    Run *run;
    ol_node *node;
    Value owned; /* a sequence of all that the call has made */
    Pending *pending;
    jmp_buf failure;
};

#define UNUSED __attribute__((unused))

/* ---- Failing ---- */

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* The model or an input is invalid. The executor adds the node, and its inputs' shapes. */
_Noreturn void fail(Call *call, const char *format, ...) PRINTF_LIKE(2);
/* The model is valid, but beyond this runtime. */
_Noreturn void decline(Call *call, const char *format, ...) PRINTF_LIKE(2);

#define require(call, condition, ...) ((condition) ? (void)0 : fail(call, __VA_ARGS__))

/* Lets Ctrl-C through. Cheap: call it in any loop whose length is not bounded by memory. */
void check_interrupt(Call *call);

/* ---- Inputs ---- */

const Tensor *input(Call *call, int index);
const Tensor *optional_input(Call *call, int index); /* NULL if omitted */
const Value *input_value(Call *call, int index);     /* of any kind */

/* The whole tensor, widened as load_doubles or load_ints does. NULL gives NULL. */
const double *as_doubles(Call *call, const Tensor *tensor);
const int64_t *as_ints(Call *call, const Tensor *tensor);

/* The only element of a tensor; `name` is for the error if it has more or none. */
double scalar_double(Call *call, const Tensor *tensor, const char *name);
int64_t scalar_int(Call *call, const Tensor *tensor, const char *name);

/* ---- Outputs. A kernel may set one that the node omits, which is then dropped. ---- */

bool wants_output(const Call *call, int index);
/* The elements are not cleared: write them all. */
Tensor *output(Call *call, int index, Type type, Shape shape);
/* Cleared buffers that are stored into the output, by store_doubles or store_ints, on return. */
double *output_doubles(Call *call, int index, Type type, Shape shape);
int64_t *output_ints(Call *call, int index, Type type, Shape shape);
/* Shares the value; nothing is copied. */
void set_output(Call *call, int index, const Value *value);

/* ---- Memory that lasts until the kernel returns, unless it becomes an output ---- */

Tensor *new_tensor(Call *call, Type type, Shape shape); /* not cleared */
Tensor *new_zeros(Call *call, Type type, Shape shape);
/* The same bytes under another shape or type, from `byte_offset` on. */
const Tensor *new_view(Call *call, const Tensor *base, Type type, Shape shape, int64_t byte_offset);
const Tensor *reshaped(Call *call, const Tensor *tensor, Shape shape);
/* Numbers in another type, as the store functions of convert.h make them. */
const Tensor *converted(Call *call, const Tensor *tensor, Type type);
Value *new_container(Call *call, ol_kind kind);
void append(Call *call, Value *container, const Value *item);
/* Fails, before any is made, if so many items would not fit the memory limit. */
void require_room_for_items(Call *call, int64_t count);
/* A new sequence with one more item. A loop that keeps extending its result takes linear time. */
const Value *extended(Call *call, const Value *sequence, const Value *item);
/* Gives up, early, a value that this call made. */
void discard(Call *call, const Value *value);

void *scratch(Call *call, int64_t count, size_t size); /* cleared */
#define SCRATCH(call, T, count) ((T *)scratch(call, count, sizeof(T)))

/* Room for a string's bytes. It lasts for the whole run, so strings are moved like any element. */
char *string_bytes(Call *call, int64_t length);
String new_string(Call *call, const char *bytes, int64_t length);

/* What `build` derives from `key`, such as packed weights: built once for the node if `key` is a
 * constant, or is NULL for what depends on attributes alone, and otherwise on each call. A node
 * keeps one such value, which must hold no string made by new_string. */
typedef const Value *(*Builder)(Call *call, const void *context);
const Value *cached(Call *call, const Value *key, Builder build, const void *context);

/* How often this node has asked before in this run, as it does on each trip of a loop. */
int64_t earlier_calls(Call *call);

/* Runs a graph attribute on a sequence of inputs; returns a new sequence of its outputs. */
const Value *run_subgraph(Call *call, const Graph *graph, const Value *inputs);
