/* All that Python may call. cffi parses this file, so it holds declarations only. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* ---- Values: immutable once shared, and counted by reference ---- */

typedef struct Value ol_value;

/* An optional that holds a value is that value; OL_NONE is one that does not. */
typedef enum { OL_TENSOR, OL_SEQUENCE, OL_MAP, OL_NONE } ol_kind;

enum { OL_MAX_RANK = 32 };

/* An element of a string tensor: UTF-8, not terminated. All zeros is the empty string. */
typedef struct {
    const char *bytes;
    int64_t length;
} ol_string;

typedef struct {
    ol_kind kind;
    int type;
    int rank;
    const int64_t *dims;
    int64_t count; /* elements or items; a map's two items are its keys and its values */
    union {        /* the same pointer, to spare the caller a cast */
        void *data;
        ol_value **items;
        float *floats;
        int64_t *ints;
    };
} ol_view;

/* These return NULL when out of memory. A tensor borrows `data`, which must outlive it. */
ol_value *ol_tensor(int type, int rank, const int64_t *dims, const void *data);
ol_value *ol_container(ol_kind kind, int64_t count, ol_value *const *items);
ol_value *ol_copy(const ol_value *value);
/* For a sequence of maps that all have the same keys, as ZipMap's do: a tensor with a row of
 * values for each. NULL for any other value. */
ol_value *ol_map_rows(const ol_value *sequence);
void ol_mark_constant(ol_value *value);
void ol_retain(const ol_value *value);
void ol_release(const ol_value *value);
ol_view ol_describe(const ol_value *value);
/* Writes a tensor's strings, each followed by a NUL, unless `to` is NULL. Returns their size. */
int64_t ol_join_strings(const ol_value *tensor, char *to);

/* ---- Kernels ---- */

typedef struct Call ol_call;

typedef struct {
    const char *name;
    int first, last; /* the since_versions of the oldest and newest schemas it implements */
    void (*run)(ol_call *call);
    const void *data;   /* lets one function serve several operators */
    const char *domain; /* NULL for ai.onnx */
} ol_kernel;

/* The registered kernels, in no order; NULL past the last. */
const ol_kernel *ol_kernel_at(int index);
/* A kernel that hands its inputs to the `host` hook. */
const ol_kernel *ol_host_kernel(void);

/* The tuned code that may take a kernel's nodes, or NULL. */
typedef struct NodeTaker ol_taker;
const ol_taker *ol_taker_for(const ol_kernel *kernel);

/* ---- Graphs: the caller builds and owns these. Every value of a model, in whichever subgraph,
 * has a slot of its own; slot -1 is an omitted input or output. ---- */

typedef struct ol_graph ol_graph;

typedef struct {
    const char *name;
    const ol_value *value; /* numbers, strings and lists of them are tensors */
    const ol_graph *graph;
} ol_attribute;

typedef struct {
    int slot;
    int same_as;       /* an earlier input that must have the same type, or -1 */
    uint64_t types[4]; /* for each ol_kind, a bit for each element type that the schema allows */
} ol_input;

typedef struct {
    int count;
    const int *slots;
} ol_slots;

typedef struct {
    const ol_kernel *kernel;
    const ol_taker *taker;
    int id;      /* the caller's number for this node */
    int version; /* the since_version of its schema */
    int input_count, attribute_count;
    const ol_input *inputs;
    const ol_attribute *attributes;
    ol_slots outputs;
    ol_slots dead; /* values that no later node reads */
    void *cache;   /* the kernel's own; ol_forget frees it */
} ol_node;

/* What a model says of a tensor: type 0, rank -1 and a dimension of -1 are unknown. */
typedef struct {
    int type;
    int rank;
    const int64_t *dims;
} ol_declared;

struct ol_graph {
    int node_count;
    ol_node *nodes;
    ol_slots inputs, outputs;
    ol_slots dead;               /* its own values that are still alive after its last node */
    const ol_declared *declared; /* for each output */
};

void ol_forget(ol_node *node);

/* ---- Running ---- */

/* Any hook may be NULL. One that returns nonzero (for `host`, NULL) stops the run. */
typedef struct {
    void *context;
    int (*poll)(void *context); /* about ten times a second */
    int (*trace)(void *context, int node, ol_value *const *outputs, int count);
    ol_value *(*host)(void *context, int node, ol_value *const *inputs, int count);
    double *seconds; /* by node id: each node adds the time it took */
} ol_hooks;

typedef struct {
    const ol_graph *graph;
    int slot_count;
    ol_value *const *constants; /* by slot; a feed takes the place of a constant */
    ol_slots feeds, results;
    const bool *kept; /* by slot: is it among the results? */
    int64_t largest;  /* unless 0, a tensor of more bytes than this ends the run */
} ol_plan;

typedef enum { OL_OK, OL_INVALID, OL_UNSUPPORTED, OL_NO_MEMORY, OL_STOPPED } ol_status;

typedef struct {
    ol_status status;
    int node; /* the id of the node that failed, or -1 */
    const char *message;
    ol_value **results; /* they share no memory with feeds, constants or each other */
} ol_outcome;

/* Takes over one reference to each feed. Returns NULL only when out of memory. The results'
 * strings last until ol_finish; retain a numeric result to keep it longer. */
ol_outcome *ol_run(const ol_plan *plan, ol_value *const *feeds, const ol_hooks *hooks);
void ol_finish(ol_outcome *outcome);

/* ---- Settings of the process ---- */

typedef enum { OL_PLAIN, OL_BASELINE, OL_AVX2, OL_AVX512 } ol_isa;

/* Uses the best instruction set that this CPU has, up to `limit`. */
void ol_set_isa(ol_isa limit);
ol_isa ol_get_isa(void);
/* What the process's container allows, which the two defaults below respect. 0 is no limit. */
void ol_set_cpu_quota(int cpus);
void ol_set_memory_quota(int64_t bytes);
/* 0 follows the CPU affinity. */
void ol_set_threads(int count);
int ol_get_threads(void);
/* The most bytes that may be in use at once; 0 is three quarters of the machine's memory. */
void ol_set_memory_limit(int64_t bytes);
int64_t ol_get_memory_limit(void);
int64_t ol_memory_in_use(void);
/* While on, exit() ends this process with status 1. Returns whether it was on. */
int ol_fail_on_exit(int on);
