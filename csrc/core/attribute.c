#include "core/attribute.h"
#include "core/shape.h"
#include <string.h>

static const ol_attribute *find(const Call *call, const char *name) {
    for (int i = 0; i < call->node->attribute_count; i++)
        if (strcmp(call->node->attributes[i].name, name) == 0)
            return &call->node->attributes[i];
    return NULL;
}

bool has_attr(const Call *call, const char *name) { return find(call, name) != NULL; }

const Tensor *attr(const Call *call, const char *name) {
    const ol_attribute *attribute = find(call, name);
    return attribute ? attribute->value : NULL;
}

static const Tensor *required(Call *call, const char *name) {
    const Tensor *value = attr(call, name);
    require(call, value, "attribute %s is missing", name);
    return value;
}

int64_t attr_int(Call *call, const char *name) {
    return scalar_int(call, required(call, name), name);
}

int64_t attr_int_or(Call *call, const char *name, int64_t absent) {
    const Tensor *value = attr(call, name);
    return value ? scalar_int(call, value, name) : absent;
}

double attr_float(Call *call, const char *name) {
    return scalar_double(call, required(call, name), name);
}

double attr_float_or(Call *call, const char *name, double absent) {
    const Tensor *value = attr(call, name);
    return value ? scalar_double(call, value, name) : absent;
}

String attr_string(Call *call, const char *name) {
    const Tensor *value = required(call, name);
    require(call, value->type == TYPE_STRING && value->count == 1, "%s must be a string", name);
    return *(const String *)value->data;
}

static Ints list_of(Call *call, const Tensor *tensor) {
    return tensor ? (Ints){tensor->count, as_ints(call, tensor)} : (Ints){0};
}

Ints attr_ints(Call *call, const char *name) { return list_of(call, attr(call, name)); }

Ints ints_from(Call *call, const char *name, int input_index) {
    const Tensor *tensor = attr(call, name) ? attr(call, name) : optional_input(call, input_index);
    require(call, !tensor || tensor->rank <= 1, "%s must have rank 1, but has shape %s", name,
            shape_text(tensor->shape).text);
    return list_of(call, tensor);
}

const Graph *attr_graph(Call *call, const char *name) {
    const ol_attribute *attribute = find(call, name);
    require(call, attribute && attribute->graph, "attribute %s is missing", name);
    return attribute->graph;
}

Type attr_type(Call *call, const char *name, Type absent) {
    int64_t code = attr_int_or(call, name, TYPE_UNDEFINED);
    if (code == TYPE_UNDEFINED)
        code = absent;
    require(call, code > TYPE_UNDEFINED && code < TYPE_COUNT,
            "%s is %" PRId64 ", which is no element type", name, code);
    return (Type)code;
}

int choose(Call *call, const char *name, String text, const char *choices) {
    const char *choice = choices;
    for (int position = 0; *choice; position++) {
        size_t length = strcspn(choice, "|");
        if (compare_strings(text, (String){choice, (int64_t)length}) == 0)
            return position;
        choice += length + (choice[length] == '|');
    }
    fail(call, "%s is '%.*s', but must be one of %s", name, (int)min_int(text.length, 80),
         text.length ? text.bytes : "", choices);
}

int attr_choice(Call *call, const char *name, const char *choices) {
    return attr(call, name) ? choose(call, name, attr_string(call, name), choices) : 0;
}
