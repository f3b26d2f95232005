/* Operators that join and split strings. */
#include "core/kernel.h"
#include "ops/text/unicode.h"
#include <string.h>

static String joined(Call *call, String a, String b) {
    if (a.length == 0 || b.length == 0)
        return a.length ? a : b;
    char *bytes = string_bytes(call, a.length + b.length);
    memcpy(bytes, a.bytes, (size_t)a.length);
    memcpy(bytes + a.length, b.bytes, (size_t)b.length);
    return (String){bytes, a.length + b.length};
}

static void string_concat(Call *call) {
    const Tensor *a = input(call, 0), *b = input(call, 1);
    Layout layout = {broadcast_shapes(call, a->shape, b->shape)};
    Tensor *z = output(call, 0, TYPE_STRING, layout.shape);
    add_broadcast(&layout, a->shape);
    add_broadcast(&layout, b->shape);
    const String *first = a->data, *second = b->data;
    for (Walk w = walk(&layout, 0, z->count, 1); next_run(&w);)
        ((String *)z->data)[w.position] = joined(call, first[w.offset[0]], second[w.offset[1]]);
}

/* Both splitters return the number of parts, and write them unless `parts` is NULL. A part points
 * into the text. A negative `splits` is no limit. */
static int64_t split_at_delimiter(String text, String delimiter, int64_t splits, String *parts) {
    for (int64_t count = 0;; count++) {
        const char *found = count != splits && text.length
                                ? memmem(text.bytes, text.length, delimiter.bytes, delimiter.length)
                                : NULL;
        int64_t length = found ? found - text.bytes : text.length;
        if (parts)
            parts[count] = (String){text.bytes, length};
        if (!found)
            return count + 1;
        text = (String){found + delimiter.length, text.length - length - delimiter.length};
    }
}

static int64_t split_at_white_space(String text, int64_t splits, String *parts) {
    int64_t count = 0, start = 0;
    bool in_word = false;
    for (int64_t at = 0; at < text.length;) {
        int64_t before = at;
        bool was_in_word = in_word;
        bool is_graphic_ascii = text.bytes[at] > ' ' && text.bytes[at] < 0x7F;
        at += is_graphic_ascii;
        in_word = is_graphic_ascii || !is_white_space(read_character(text, &at));
        if (in_word && !was_in_word && (splits < 0 || count <= splits)) {
            start = before;
            count++;
        }
        if (in_word && parts)
            parts[count - 1] = (String){text.bytes + start, at - start};
    }
    return count;
}

static int64_t split_text(String text, String delimiter, int64_t splits, String *parts) {
    return delimiter.length ? split_at_delimiter(text, delimiter, splits, parts)
                            : split_at_white_space(text, splits, parts);
}

static void string_split(Call *call) {
    const Tensor *x = input(call, 0);
    const String *texts = x->data;
    String delimiter = attr(call, "delimiter") ? attr_string(call, "delimiter") : (String){0};
    int64_t splits = attr_int_or(call, "maxsplit", -1), most = 0;
    int64_t *counts = output(call, 1, TYPE_INT64, x->shape)->data;
    for (int64_t i = 0; i < x->count; i++) {
        counts[i] = split_text(texts[i], delimiter, splits, NULL);
        most = max_int(most, counts[i]);
    }
    Shape shape = x->shape;
    push_dim(call, &shape, most);
    Tensor *y = new_zeros(call, TYPE_STRING, shape);
    for (int64_t i = 0; i < x->count; i++)
        split_text(texts[i], delimiter, splits, element(y, i * most));
    set_output(call, 0, y);
}

KERNELS({"StringConcat", 20, 20, string_concat}, {"StringSplit", 20, 20, string_split})
