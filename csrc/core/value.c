#include "core/value.h"
#include "core/pool.h"
#include <stdlib.h>
#include <string.h>

int64_t checked_count(const Shape *shape) {
    int64_t product = 1;
    bool empty = false;
    for (int i = 0; i < shape->rank; i++) {
        int64_t dim = shape->dims[i];
        empty |= dim == 0;
        if (dim < 0 || __builtin_mul_overflow(product, dim ? dim : 1, &product))
            return -1;
    }
    if (product > (int64_t)1 << 56)
        return -1;
    return empty ? 0 : product;
}

static Value *new_value(ol_kind kind, Type type, int rank, const int64_t *dims) {
    Value *value = malloc(sizeof *value);
    if (!value)
        return NULL;
    *value = (Value){.kind = kind, .type = type, .references = 1, .owned_bytes = -1};
    value->rank = rank;
    for (int i = 0; i < rank; i++)
        value->dims[i] = dims[i];
    value->count = kind == OL_TENSOR ? checked_count(&value->shape) : 0;
    if (value->count >= 0)
        return value;
    free(value);
    return NULL;
}

ol_value *ol_tensor(int type, int rank, const int64_t *dims, const void *data) {
    Tensor *tensor = rank <= MAX_RANK ? new_value(OL_TENSOR, (Type)type, rank, dims) : NULL;
    if (tensor)
        tensor->data = (void *)data;
    return tensor;
}

Tensor *value_new_tensor(Type type, const Shape *shape) {
    Tensor *tensor = new_value(OL_TENSOR, type, shape->rank, shape->dims);
    if (!tensor)
        return NULL;
    tensor->owned_bytes = byte_size(tensor);
    tensor->data = pool_take(tensor->owned_bytes);
    if (tensor->data)
        return tensor;
    free(tensor);
    return NULL;
}

Tensor *value_new_view(const Tensor *base, Type type, const Shape *shape, int64_t byte_offset) {
    Tensor *view = ol_tensor(type, shape->rank, shape->dims, (char *)base->data + byte_offset);
    if (view) {
        view->base = base->base ? base->base : base;
        ol_retain(view->base);
    }
    return view;
}

bool value_append(Value *container, const Value *item) {
    int64_t used = container->count * (int64_t)sizeof(Value *);
    if (used >= container->owned_bytes) {
        int64_t bytes = max_int(2 * used, 4 * (int64_t)sizeof(Value *));
        void *grown = pool_take(bytes);
        if (!grown)
            return false;
        if (used)
            memcpy(grown, container->data, (size_t)used);
        pool_give(container->data, container->owned_bytes);
        container->data = grown;
        container->owned_bytes = bytes;
    }
    ol_retain(item);
    container->items[container->count++] = item;
    return true;
}

ol_value *ol_container(ol_kind kind, int64_t count, ol_value *const *items) {
    Value *container = new_value(kind, TYPE_UNDEFINED, 0, NULL);
    for (int64_t i = 0; container && i < count; i++)
        if (!value_append(container, items[i])) {
            ol_release(container);
            return NULL;
        }
    return container;
}

/* The result is a view of the first items of a store. The store can grow into its spare room
 * without any view seeing a change, so only the longest view, with room left, avoids a copy. */
Value *value_new_extended(const Value *sequence, const Value *item) {
    Value *store = (Value *)sequence->base;
    if (store && store->count == sequence->count &&
        store->count * (int64_t)sizeof(Value *) < store->owned_bytes)
        ol_retain(store);
    else
        store = ol_container(OL_SEQUENCE, sequence->count, (Value *const *)sequence->items);
    Value *view = store && value_append(store, item) ? ol_container(OL_SEQUENCE, 0, NULL) : NULL;
    if (!view) {
        ol_release(store);
        return NULL;
    }
    view->base = store;
    view->items = store->items;
    view->count = store->count;
    return view;
}

ol_value *ol_copy(const ol_value *value) {
    if (value->kind == OL_TENSOR) {
        Tensor *copy = value_new_tensor(value->type, &value->shape);
        if (copy && copy->count)
            memcpy(copy->data, value->data, (size_t)byte_size(value));
        return copy;
    }
    Value *copy = ol_container(value->kind, 0, NULL);
    for (int64_t i = 0; copy && i < value->count; i++) {
        Value *item = ol_copy(value->items[i]);
        if (!item || !value_append(copy, item)) {
            ol_release(copy);
            copy = NULL;
        }
        ol_release(item);
    }
    return copy;
}

static bool same_elements(const Tensor *a, const Tensor *b) {
    if (a->type != b->type || a->count != b->count)
        return false;
    return a->count == 0 || memcmp(a->data, b->data, (size_t)byte_size(a)) == 0;
}

ol_value *ol_map_rows(const ol_value *sequence) {
    if (sequence->kind != OL_SEQUENCE || sequence->count == 0)
        return NULL;
    const Value *first = sequence->items[0];
    for (int64_t i = 0; i < sequence->count; i++) {
        const Value *map = sequence->items[i];
        if (map->kind != OL_MAP || !same_elements(map->items[0], first->items[0]) ||
            map->items[1]->type != first->items[1]->type)
            return NULL;
    }
    int64_t width = first->items[1]->count;
    Tensor *rows = value_new_tensor(first->items[1]->type, &(Shape){2, {sequence->count, width}});
    for (int64_t i = 0; rows && width > 0 && i < sequence->count; i++)
        memcpy(element(rows, i * width), sequence->items[i]->items[1]->data,
               (size_t)byte_size(first->items[1]));
    return rows;
}

static bool is_alone(const Value *value) {
    if (value->references != 1)
        return false;
    if (value->base)
        return is_alone(value->base);
    if (value->kind == OL_TENSOR)
        return value->owned_bytes >= 0;
    for (int64_t i = 0; i < value->count; i++)
        if (!is_alone(value->items[i]))
            return false;
    return true;
}

Value *value_unshare(const Value *value) {
    if (is_alone(value))
        return (Value *)value;
    Value *copy = ol_copy(value);
    ol_release(value);
    return copy;
}

void ol_mark_constant(ol_value *value) { value->constant = true; }

void ol_retain(const ol_value *value) {
    atomic_fetch_add_explicit(&((Value *)value)->references, 1, memory_order_relaxed);
}

void ol_release(const ol_value *value) {
    Value *dying = (Value *)value;
    if (!dying || atomic_fetch_sub_explicit(&dying->references, 1, memory_order_acq_rel) > 1)
        return;
    for (int64_t i = 0; dying->kind != OL_TENSOR && !dying->base && i < dying->count; i++)
        ol_release(dying->items[i]);
    if (dying->owned_bytes >= 0)
        pool_give(dying->data, dying->owned_bytes);
    ol_release(dying->base);
    free(dying);
}

ol_view ol_describe(const ol_value *value) {
    return (ol_view){value->kind, (int)value->type, value->rank,
                     value->dims, value->count,     {value->data}};
}

int64_t ol_join_strings(const ol_value *tensor, char *to) {
    int64_t size = 0;
    for (int64_t i = 0; i < tensor->count; i++) {
        String text = ((const String *)tensor->data)[i];
        if (to && text.length)
            memcpy(to + size, text.bytes, (size_t)text.length);
        size += text.length + 1;
        if (to)
            to[size - 1] = 0;
    }
    return size;
}
