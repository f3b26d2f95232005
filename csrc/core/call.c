/* What a call reads and makes. */
#include "core/convert.h"
#include "core/offer.h"
#include "core/pool.h"
#include "core/run.h"
#include "core/shape.h"
#include "core/threads.h"
#include <stdio.h>
#include <string.h>

enum { STRING_BLOCK = 16 << 10 };

struct Pending {
    Pending *next;
    const Tensor *wide;
    Tensor *output;
};

static _Noreturn void out_of_memory(Call *call, int64_t bytes) {
    snprintf(call->run->message, MESSAGE_SIZE, "cannot allocate %" PRId64 " bytes", bytes);
    abandon(call, OL_NO_MEMORY);
}

Value *own(Call *call, Value *value, int64_t bytes) {
    bool owned = value && value_append(&call->owned, value);
    ol_release(value);
    if (!owned)
        out_of_memory(call, bytes);
    return value;
}

void discard(Call *call, const Value *value) {
    Value *owned = &call->owned;
    for (int64_t i = owned->count - 1; i >= 0; i--)
        if (owned->items[i] == value) {
            owned->items[i] = owned->items[--owned->count];
            ol_release(value);
            return;
        }
}

void release_owned(Call *call) {
    for (int64_t i = 0; i < call->owned.count; i++)
        ol_release(call->owned.items[i]);
    pool_give(call->owned.data, call->owned.owned_bytes);
}

Tensor *new_tensor(Call *call, Type type, Shape shape) {
    int64_t bytes = shape_count(call, shape) * type_size(type), largest = call->run->plan->largest;
    return own(call, largest && bytes > largest ? NULL : value_new_tensor(type, &shape), bytes);
}

Tensor *new_zeros(Call *call, Type type, Shape shape) {
    Tensor *tensor = new_tensor(call, type, shape);
    memset(tensor->data, 0, (size_t)byte_size(tensor));
    return tensor;
}

const Tensor *new_view(Call *call, const Tensor *base, Type type, Shape shape,
                       int64_t byte_offset) {
    int64_t bytes = shape_count(call, shape) * type_size(type);
    require(call, byte_offset >= 0 && bytes <= byte_size(base) - byte_offset,
            "shape %s needs more elements than %s has", shape_text(shape).text,
            shape_text(base->shape).text);
    return own(call, value_new_view(base, type, &shape, byte_offset), sizeof(Value));
}

const Tensor *reshaped(Call *call, const Tensor *tensor, Shape shape) {
    require(call, shape_count(call, shape) == tensor->count, "cannot reshape %s to %s",
            shape_text(tensor->shape).text, shape_text(shape).text);
    return new_view(call, tensor, tensor->type, shape, 0);
}

typedef struct {
    const Tensor *from;
    Tensor *to;
} Conversion;

static void convert_range(void *context, int64_t begin, int64_t end, UNUSED int worker) {
    const Tensor *from = ((Conversion *)context)->from;
    Tensor *to = ((Conversion *)context)->to;
    for (int64_t at = begin; at < end; at += BLOCK) {
        int64_t count = min_int(BLOCK, end - at);
        /* Through double, an int64 would be rounded twice. */
        if (is_real(from->type) || (is_real(to->type) && from->type != TYPE_INT64)) {
            double block[BLOCK];
            load_doubles(from->type, element(from, at), 1, count, block);
            store_doubles(to->type, block, count, element(to, at));
        } else {
            int64_t block[BLOCK];
            load_ints(from->type, element(from, at), 1, count, block);
            store_ints(to->type, block, count, element(to, at));
        }
    }
}

static void convert(Call *call, const Tensor *from, Tensor *to) {
    require(call, TYPES[from->type].class != CLASS_OTHER && TYPES[to->type].class != CLASS_OTHER,
            "cannot convert %s to %s", type_name(from->type), type_name(to->type));
    if (!TAKEN(conversion, call, from, to))
        parallel_for(call, from->count, 4, convert_range, &(Conversion){from, to});
}

const Tensor *converted(Call *call, const Tensor *tensor, Type type) {
    if (tensor->type == type)
        return tensor;
    Tensor *result = new_tensor(call, type, tensor->shape);
    convert(call, tensor, result);
    return result;
}

Value *new_container(Call *call, ol_kind kind) {
    return own(call, ol_container(kind, 0, NULL), sizeof(Value));
}

/* The pool counts only elements, and a small tensor takes far more than those. */
void require_room_for_items(Call *call, int64_t count) {
    const int64_t each = 2 * sizeof(Value);
    if (count > ol_get_memory_limit() / each)
        out_of_memory(call, min_int(count, INT64_MAX / each) * each);
}

void append(Call *call, Value *container, const Value *item) {
    require_room_for_items(call, container->count + 1);
    if (!value_append(container, item))
        out_of_memory(call, 2 * container->owned_bytes);
}

const Value *extended(Call *call, const Value *sequence, const Value *item) {
    require_room_for_items(call, sequence->count + 1);
    return own(call, value_new_extended(sequence, item),
               sequence->count * (int64_t)sizeof(Value *));
}

void *scratch(Call *call, int64_t count, size_t size) {
    return new_zeros(call, TYPE_UINT8, SHAPE(count, (int64_t)size))->data;
}

char *string_bytes(Call *call, int64_t length) {
    Run *run = call->run;
    require(call, length >= 0, "a string cannot have %" PRId64 " bytes", length);
    if (!run->strings) {
        run->strings = new_container(call, OL_SEQUENCE);
        ol_retain(run->strings);
    }
    Value *blocks = run->strings;
    if (!blocks->count || length > blocks->items[blocks->count - 1]->count - run->string_end) {
        append(call, blocks, new_tensor(call, TYPE_UINT8, SHAPE(max_int(length, STRING_BLOCK))));
        run->string_end = 0;
    }
    run->string_end += length;
    return element(blocks->items[blocks->count - 1], run->string_end - length);
}

String new_string(Call *call, const char *bytes, int64_t length) {
    if (length == 0)
        return (String){0};
    return (String){memcpy(string_bytes(call, length), bytes, (size_t)length), length};
}

const Value *input_value(Call *call, int index) {
    require(call, index < call->input_count && call->inputs[index], "input %d is missing", index);
    return call->inputs[index];
}

const Tensor *input(Call *call, int index) {
    const Value *value = input_value(call, index);
    require(call, value->kind == OL_TENSOR, "input %d must be a tensor", index);
    return value;
}

const Tensor *optional_input(Call *call, int index) {
    return index < call->input_count && call->inputs[index] ? input(call, index) : NULL;
}

const double *as_doubles(Call *call, const Tensor *tensor) {
    return tensor ? converted(call, tensor, TYPE_DOUBLE)->data : NULL;
}

const int64_t *as_ints(Call *call, const Tensor *tensor) {
    return tensor ? converted(call, tensor, TYPE_INT64)->data : NULL;
}

static const Tensor *single(Call *call, const Tensor *tensor, const char *name) {
    require(call, tensor->count == 1, "%s must have one element, but has shape %s", name,
            shape_text(tensor->shape).text);
    return tensor;
}

double scalar_double(Call *call, const Tensor *tensor, const char *name) {
    return get_double(single(call, tensor, name), 0);
}

int64_t scalar_int(Call *call, const Tensor *tensor, const char *name) {
    return get_int(single(call, tensor, name), 0);
}

bool wants_output(const Call *call, int index) {
    return index < call->output_count && call->node->outputs.slots[index] >= 0;
}

void set_output(Call *call, int index, const Value *value) {
    if (!wants_output(call, index))
        return;
    ol_retain(value);
    ol_release(call->outputs[index]);
    call->outputs[index] = value;
}

Tensor *output(Call *call, int index, Type type, Shape shape) {
    Tensor *tensor = new_tensor(call, type, shape);
    set_output(call, index, tensor);
    return tensor;
}

static void *output_through(Call *call, int index, Type type, Shape shape, Type wide_type) {
    Tensor *wide = new_zeros(call, wide_type, shape);
    if (type == wide_type) {
        set_output(call, index, wide);
    } else if (wants_output(call, index)) {
        Pending *pending = SCRATCH(call, Pending, 1);
        *pending = (Pending){call->pending, wide, output(call, index, type, shape)};
        call->pending = pending;
    }
    return wide->data;
}

double *output_doubles(Call *call, int index, Type type, Shape shape) {
    return output_through(call, index, type, shape, TYPE_DOUBLE);
}

int64_t *output_ints(Call *call, int index, Type type, Shape shape) {
    return output_through(call, index, type, shape, TYPE_INT64);
}

void store_pending(Call *call) {
    for (const Pending *pending = call->pending; pending; pending = pending->next)
        convert(call, pending->wide, pending->output);
}

int64_t earlier_calls(Call *call) {
    Run *run = call->run;
    if (!run->calls) {
        run->calls = new_zeros(call, TYPE_INT64, SHAPE(run->plan->slot_count));
        ol_retain(run->calls);
    }
    for (int i = 0; i < call->output_count; i++)
        if (wants_output(call, i))
            return ((int64_t *)run->calls->data)[call->node->outputs.slots[i]]++;
    return 0;
}

/* A node's cache is a sequence of the value and, unless that is NULL, its key. */
const Value *cached(Call *call, const Value *key, Builder build, const void *context) {
    if (key && !key->constant)
        return build(call, context);
    const Value *entry = __atomic_load_n(&call->node->cache, __ATOMIC_ACQUIRE);
    if (entry)
        return (entry->count > 1 ? entry->items[1] : NULL) == key ? entry->items[0]
                                                                  : build(call, context);
    Value *fresh = new_container(call, OL_SEQUENCE);
    append(call, fresh, build(call, context));
    if (key)
        append(call, fresh, key);
    void *none = NULL;
    if (__atomic_compare_exchange_n(&call->node->cache, &none, fresh, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE))
        ol_retain(fresh);
    return fresh->items[0];
}

void ol_forget(ol_node *node) {
    ol_release(node->cache);
    node->cache = NULL;
}
