/* The C runtime as a program, for builds that Python cannot load: another processor's, or one with
 * ThreadSanitizer. It reads runs from its input and writes their outcomes; replay.py has the other
 * end. All is sent as 64-bit numbers, and as bytes after their count. */
#include "core/types.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* All that one run has allocated, in a list. */
typedef struct Held {
    struct Held *next;
    ol_value *value;
    ol_node *node;
    _Alignas(16) char bytes[];
} Held;

static Held *held;

static Held *hold(size_t size) {
    Held *block = calloc(1, sizeof(Held) + size);
    if (!block)
        abort();
    block->next = held;
    return held = block;
}

#define NEW(T, count) ((T *)hold((size_t)(count) * sizeof(T))->bytes)

static void let_go(void) {
    for (const Held *block = held; block; block = block->next) {
        if (block->node)
            ol_forget(block->node);
        ol_release(block->value);
    }
    for (Held *next; held; held = next) {
        next = held->next;
        free(held);
    }
}

/* ---- Reading ---- */

static int64_t read_number(void) {
    int64_t number;
    if (fread(&number, sizeof number, 1, stdin) != 1)
        exit(0);
    return number;
}

static int read_int(void) { return (int)read_number(); }

static ol_string read_bytes(void) {
    int64_t length = read_number();
    char *bytes = NEW(char, length + 1);
    if (fread(bytes, 1, (size_t)length, stdin) != (size_t)length)
        abort();
    return (ol_string){bytes, length};
}

static ol_value *read_tensor(void) {
    int type = read_int();
    ol_string dims = read_bytes();
    const void *data = read_bytes().bytes;
    if (type == TYPE_STRING) {
        int64_t count = read_number();
        ol_string *strings = NEW(ol_string, count);
        for (int64_t i = 0; i < count; i++)
            strings[i] = read_bytes();
        data = strings;
    }
    return ol_tensor(type, (int)(dims.length / 8), (const int64_t *)dims.bytes, data);
}

static ol_value *read_value(void) {
    int kind = read_int();
    if (kind < 0)
        return NULL;
    int64_t count = kind == OL_TENSOR ? 0 : read_number();
    ol_value **items = NEW(ol_value *, count);
    for (int64_t i = 0; i < count; i++)
        items[i] = read_value();
    ol_value *value = kind == OL_TENSOR ? read_tensor() : ol_container((ol_kind)kind, count, items);
    return hold(0)->value = value;
}

static ol_value *read_constant(void) {
    ol_value *value = read_value();
    if (value)
        ol_mark_constant(value);
    return value;
}

static ol_slots read_slots(void) {
    ol_string bytes = read_bytes();
    return (ol_slots){(int)(bytes.length / (int64_t)sizeof(int)), (const int *)bytes.bytes};
}

static const ol_kernel *read_kernel(void) {
    const char *domain = read_bytes().bytes, *name = read_bytes().bytes;
    int first = read_int();
    const ol_kernel *kernel;
    for (int i = 0; (kernel = ol_kernel_at(i)); i++)
        if (strcmp(kernel->domain ? kernel->domain : "", domain) == 0 &&
            strcmp(kernel->name, name) == 0 && kernel->first == first)
            return kernel;
    abort();
}

static const ol_graph *read_graph(void);

static void read_node(ol_node *node) {
    hold(0)->node = node;
    node->kernel = read_kernel();
    node->taker = ol_taker_for(node->kernel);
    node->id = read_int();
    node->version = read_int();
    ol_string inputs = read_bytes(); /* ol_input has no pointer, and one layout on these targets */
    node->input_count = (int)(inputs.length / (int64_t)sizeof(ol_input));
    node->inputs = (const ol_input *)inputs.bytes;
    node->attribute_count = read_int();
    ol_attribute *attributes = NEW(ol_attribute, node->attribute_count);
    for (int i = 0; i < node->attribute_count; i++) {
        attributes[i].name = read_bytes().bytes;
        attributes[i].value = read_constant();
        attributes[i].graph = attributes[i].value ? NULL : read_graph();
    }
    node->attributes = attributes;
    node->outputs = read_slots();
    node->dead = read_slots();
}

static const ol_graph *read_graph(void) {
    ol_graph *graph = NEW(ol_graph, 1);
    graph->node_count = read_int();
    graph->nodes = NEW(ol_node, graph->node_count);
    for (int i = 0; i < graph->node_count; i++)
        read_node(&graph->nodes[i]);
    graph->inputs = read_slots();
    graph->outputs = read_slots();
    graph->dead = read_slots();
    ol_declared *declared = NEW(ol_declared, graph->outputs.count);
    for (int i = 0; i < graph->outputs.count; i++) {
        declared[i].type = read_int();
        declared[i].rank = read_int();
        declared[i].dims = (const int64_t *)read_bytes().bytes;
    }
    graph->declared = declared;
    return graph;
}

static ol_plan read_plan(void) {
    ol_plan plan = {read_graph()};
    plan.slot_count = read_int();
    ol_value **constants = NEW(ol_value *, plan.slot_count);
    for (int i = 0; i < plan.slot_count; i++)
        constants[i] = read_constant();
    plan.constants = constants;
    plan.feeds = read_slots();
    plan.results = read_slots();
    plan.kept = (const bool *)read_bytes().bytes;
    return plan;
}

/* ---- Writing ---- */

static void write_number(int64_t number) { fwrite(&number, sizeof number, 1, stdout); }

static void write_bytes(const void *bytes, int64_t length) {
    write_number(length);
    if (length > 0)
        fwrite(bytes, 1, (size_t)length, stdout);
}

static void write_value(const ol_value *value) {
    ol_view view = ol_describe(value);
    write_number(view.kind);
    if (view.kind != OL_TENSOR) {
        write_number(view.count);
        for (int64_t i = 0; i < view.count; i++)
            write_value(view.items[i]);
        return;
    }
    write_number(view.type);
    write_bytes(view.dims, view.rank * (int64_t)sizeof *view.dims);
    const ol_string *strings = view.type == TYPE_STRING ? view.data : NULL;
    if (view.type != TYPE_STRING)
        write_bytes(view.data, view.count * type_size((Type)view.type));
    for (int64_t i = 0; strings && i < view.count; i++)
        write_bytes(strings[i].bytes, strings[i].length);
}

int main(void) {
    for (;;) {
        ol_set_threads(read_int());
        ol_set_isa((ol_isa)read_int());
        ol_plan plan = read_plan();
        ol_value **feeds = NEW(ol_value *, plan.feeds.count);
        for (int i = 0; i < plan.feeds.count; i++)
            ol_retain(feeds[i] = read_value());
        ol_outcome *outcome = ol_run(&plan, feeds, &(ol_hooks){0});
        if (!outcome)
            abort();
        write_number(outcome->status);
        write_number(outcome->node);
        write_bytes(outcome->message, (int64_t)strlen(outcome->message));
        for (int i = 0; outcome->status == OL_OK && i < plan.results.count; i++)
            write_value(outcome->results[i]);
        fflush(stdout);
        ol_finish(outcome);
        let_go();
    }
}
