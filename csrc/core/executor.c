/* Runs a graph's nodes in order, over one frame of slots that subgraphs share. */
#include "core/offer.h"
#include "core/run.h"
#include "core/threads.h"
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { FEW_OPERANDS = 24 };
static const double POLL_SECONDS = 0.1;

#ifndef CLOCK_MONOTONIC_COARSE
#define CLOCK_MONOTONIC_COARSE CLOCK_MONOTONIC
#endif

static double now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void check_interrupt(Call *call) {
    Run *run = call->run;
    double time = now(CLOCK_MONOTONIC_COARSE);
    if (time < run->next_poll || !run->hooks->poll)
        return;
    run->next_poll = time + POLL_SECONDS;
    if (run->hooks->poll(run->hooks->context))
        abandon(call, OL_STOPPED);
}

static const Value *read_slot(const Run *run, int slot) {
    if (slot < 0)
        return NULL;
    return run->frame[slot] ? run->frame[slot] : run->plan->constants[slot];
}

/* Takes over the reference. */
static void write_slot(Run *run, int slot, const Value *value) {
    ol_release(run->frame[slot]);
    run->frame[slot] = value;
}

static void clear_slots(Run *run, ol_slots dead) {
    for (int i = 0; i < dead.count; i++)
        if (!run->plan->kept[dead.slots[i]])
            write_slot(run, dead.slots[i], NULL);
}

/* The type of a tensor, of a sequence's tensors or of a map's values; undefined if it has none. */
static Type element_type(const Value *value) {
    if (value->kind == OL_TENSOR)
        return value->type;
    return value->count ? element_type(value->items[value->count - 1]) : TYPE_UNDEFINED;
}

static void check_types(Call *call) {
    for (int i = 0; i < call->input_count; i++) {
        const ol_input *rule = &call->node->inputs[i];
        const Value *value = call->inputs[i];
        if (!value)
            continue;
        Type type = element_type(value);
        uint64_t allowed = rule->types[value->kind];
        require(call, type == TYPE_UNDEFINED ? allowed : allowed >> type & 1,
                "input %d has a type that version %d does not allow", i, call->version);
        const Value *twin = rule->same_as >= 0 ? call->inputs[rule->same_as] : NULL;
        require(call, !twin || (twin->kind == value->kind && twin->type == value->type),
                "inputs %d and %d must have the same type", rule->same_as, i);
    }
}

static void run_kernel(Call *call) {
    const ol_hooks *hooks = call->run->hooks;
    const ol_node *node = call->node;
    check_interrupt(call);
    check_types(call);
    double start = hooks->seconds ? now(CLOCK_MONOTONIC) : 0;
    if (!(call->tuned && node->taker && node->taker->take(call, node->taker->variant)))
        node->kernel->run(call);
    store_pending(call);
    if (hooks->seconds)
        hooks->seconds[node->id] += now(CLOCK_MONOTONIC) - start;
    for (int i = 0; i < call->output_count; i++)
        require(call, call->outputs[i] || !wants_output(call, i),
                "output %d does not exist with these inputs and attributes", i);
    if (hooks->trace && hooks->trace(hooks->context, node->id, (ol_value *const *)call->outputs,
                                     call->output_count))
        abandon(call, OL_STOPPED);
}

/* Apart from run_node, whose locals longjmp could otherwise clobber. */
__attribute__((noinline)) static bool attempt(Call *call) {
    if (setjmp(call->failure))
        return false;
    run_kernel(call);
    return true;
}

static bool run_node(Run *run, ol_node *node) {
    const Value *few[FEW_OPERANDS] = {0};
    size_t count = (size_t)node->input_count + (size_t)node->outputs.count;
    const Value **operands = count <= FEW_OPERANDS ? few : calloc(count, sizeof(Value *));
    if (!operands) {
        run->outcome.status = OL_NO_MEMORY;
        return false;
    }
    Call call = {.version = node->version,
                 .data = node->kernel->data,
                 .input_count = node->input_count,
                 .output_count = node->outputs.count,
                 .threads = run->threads,
                 .tuned = run->tuned,
                 .inputs = operands,
                 .outputs = operands + node->input_count,
                 .run = run,
                 .node = node,
                 .owned = {.kind = OL_SEQUENCE, .owned_bytes = -1}};
    for (int i = 0; i < node->input_count; i++)
        call.inputs[i] = read_slot(run, node->inputs[i].slot);
    bool succeeded = attempt(&call);
    release_owned(&call);
    for (int i = 0; i < node->outputs.count; i++)
        if (call.outputs[i])
            write_slot(run, node->outputs.slots[i], call.outputs[i]);
    clear_slots(run, node->dead);
    if (operands != few)
        free((void *)operands);
    return succeeded;
}

static bool run_nodes(Run *run, const Graph *graph) {
    for (int i = 0; i < graph->node_count; i++)
        if (!run_node(run, &graph->nodes[i]))
            return false;
    return true;
}

const Value *run_subgraph(Call *call, const Graph *graph, const Value *inputs) {
    Run *run = call->run;
    require(call, inputs->count == graph->inputs.count, "its graph takes %d inputs, but gets %d",
            graph->inputs.count, (int)inputs->count);
    check_interrupt(call);
    for (int i = 0; i < graph->inputs.count; i++) {
        ol_retain(inputs->items[i]);
        write_slot(run, graph->inputs.slots[i], inputs->items[i]);
    }
    if (!run_nodes(run, graph))
        abandon(call, run->outcome.status);
    Value *outputs = new_container(call, OL_SEQUENCE);
    for (int i = 0; i < graph->outputs.count; i++)
        append(call, outputs, read_slot(run, graph->outputs.slots[i]));
    clear_slots(run, graph->dead);
    return outputs;
}

static void call_host(Call *call) {
    const ol_hooks *hooks = call->run->hooks;
    Tensor *result = hooks->host(hooks->context, call->node->id, (ol_value *const *)call->inputs,
                                 call->input_count);
    if (!result)
        abandon(call, OL_STOPPED);
    own(call, result, byte_size(result));
    set_output(call, 0, result);
    String *strings = result->data; /* whose bytes the host only lends */
    for (int64_t i = 0; result->type == TYPE_STRING && i < result->count; i++)
        strings[i] = new_string(call, strings[i].bytes, strings[i].length);
}

const ol_kernel *ol_host_kernel(void) {
    static const ol_kernel kernel = {"host", .run = call_host};
    return &kernel;
}

static int node_that_makes(const Graph *graph, int slot) {
    for (const ol_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        for (int i = 0; i < node->outputs.count; i++)
            if (node->outputs.slots[i] == slot)
                return node->id;
    return -1;
}

/* Shapes are not held to their declarations, which exporters often leave stale. */
static void check_output_types(Run *run, const Graph *graph) {
    for (int i = 0; i < graph->outputs.count; i++) {
        const Value *value = read_slot(run, graph->outputs.slots[i]);
        int type = graph->declared[i].type;
        if (type <= TYPE_UNDEFINED || type >= TYPE_COUNT || (int)value->type == type)
            continue;
        snprintf(run->message, MESSAGE_SIZE, "the graph declares its output %d as %s, but it is %s",
                 i, type_name((Type)type),
                 value->kind == OL_TENSOR ? type_name(value->type) : "no tensor");
        run->outcome.status = OL_INVALID;
        run->outcome.node = node_that_makes(graph, graph->outputs.slots[i]);
        return;
    }
}

/* The frame lets go first, so that a result held by nothing else need not be copied. */
static void collect_results(Run *run) {
    const ol_plan *plan = run->plan;
    ol_value **results = run->outcome.results;
    run->result_count = run->outcome.status == OL_OK ? plan->results.count : 0;
    for (int i = 0; i < run->result_count; i++) {
        results[i] = (ol_value *)read_slot(run, plan->results.slots[i]);
        ol_retain(results[i]);
    }
    for (int slot = 0; slot < plan->slot_count; slot++)
        ol_release(run->frame[slot]);
    for (int i = 0; i < run->result_count; i++) {
        results[i] = value_unshare(results[i]);
        if (!results[i])
            run->outcome.status = OL_NO_MEMORY;
    }
}

/* Asking is much quicker than saving and setting the whole environment. */
static bool is_default_float_mode(void) {
#if defined(__x86_64__)
    const unsigned flags = 0x3F, all_masked = 0x1F80;
    return (__builtin_ia32_stmxcsr() & ~flags) == all_masked;
#elif defined(__aarch64__)
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return control == 0;
#else
    return false;
#endif
}

/* Rounds to nearest and keeps subnormals, whatever the caller or another library has chosen. */
static bool run_in_default_mode(Run *run, const Graph *graph) {
    if (is_default_float_mode())
        return run_nodes(run, graph);
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    bool succeeded = run_nodes(run, graph);
    fesetenv(&callers);
    return succeeded;
}

ol_outcome *ol_run(const ol_plan *plan, ol_value *const *feeds, const ol_hooks *hooks) {
    size_t pointers = (size_t)plan->slot_count + (size_t)plan->results.count;
    Run *run = calloc(1, sizeof *run + pointers * sizeof(Value *));
    if (!run) {
        for (int i = 0; i < plan->feeds.count; i++)
            ol_release(feeds[i]);
        return NULL;
    }
    run->plan = plan;
    run->hooks = hooks;
    run->frame = (const Value **)(run + 1);
    run->threads = ol_get_threads();
    run->tuned = ol_get_isa() != OL_PLAIN;
    run->next_poll = now(CLOCK_MONOTONIC_COARSE) + POLL_SECONDS;
    run->outcome = (ol_outcome){OL_OK, -1, run->message, (Value **)run->frame + plan->slot_count};
    for (int i = 0; i < plan->feeds.count; i++)
        write_slot(run, plan->feeds.slots[i], feeds[i]);
    if (run_in_default_mode(run, plan->graph))
        check_output_types(run, plan->graph);
    collect_results(run);
    return &run->outcome;
}

void ol_finish(ol_outcome *outcome) {
    Run *run = (Run *)outcome;
    for (int i = 0; i < run->result_count; i++)
        ol_release(outcome->results[i]);
    ol_release(run->strings);
    ol_release(run->calls);
    free(run);
}
