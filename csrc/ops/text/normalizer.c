/* StringNormalizer: drops stop words, and changes case. */
#include "core/kernel.h"
#include "ops/text/unicode.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    bool turkic;
    Tensor *room; /* for the latest result of recased */
} Caser;

/* Turkish and Azerbaijani are the only languages whose simple mappings differ. */
static bool is_turkic(Call *call) {
    String name = attr(call, "locale") ? attr_string(call, "locale") : (String){0};
    if (name.length < 2 || (name.length > 2 && isalpha((unsigned char)name.bytes[2])))
        return false;
    return memcmp(name.bytes, "tr", 2) == 0 || memcmp(name.bytes, "az", 2) == 0;
}

/* The result lasts until the next call. Bytes that are not UTF-8 stay as they are. */
static String recased(Call *call, Caser *caser, String text, CaseMapping mapping) {
    if (!mapping)
        return text;
    if (!caser->room || caser->room->count < LONGEST_CHARACTER * text.length)
        caser->room = new_tensor(call, TYPE_UINT8, SHAPE(2 * LONGEST_CHARACTER, text.length));
    char *bytes = caser->room->data;
    int64_t length = 0;
    for (int64_t at = 0; at < text.length;) {
        int32_t character = read_character(text, &at);
        if (character == NOT_UTF8)
            bytes[length++] = text.bytes[at - 1];
        else
            length += write_character(mapping(character, caser->turkic), bytes + length);
    }
    return (String){bytes, length};
}

static String recased_copy(Call *call, Caser *caser, String text, CaseMapping mapping) {
    text = recased(call, caser, text, mapping);
    return mapping ? new_string(call, text.bytes, text.length) : text;
}

static int compare_words(const void *a, const void *b) {
    return compare_strings(*(const String *)a, *(const String *)b);
}

static void string_normalizer(Call *call) {
    const Tensor *x = input(call, 0), *stopwords = attr(call, "stopwords");
    require(call, x->rank == 1 || (x->rank == 2 && x->dims[0] == 1),
            "X must have shape (C) or (1, C), but has %s", shape_text(x->shape).text);
    static const CaseMapping actions[] = {NULL, lower_case, upper_case};
    CaseMapping action = actions[attr_choice(call, "case_change_action", "NONE|LOWER|UPPER")];
    int64_t stop_count = stopwords ? stopwords->count : 0;
    CaseMapping fold = stop_count && !attr_int(call, "is_case_sensitive") ? folded_case : NULL;
    Caser caser = {is_turkic(call)};
    String *stops = SCRATCH(call, String, stop_count);
    for (int64_t i = 0; i < stop_count; i++)
        stops[i] = recased_copy(call, &caser, ((String *)stopwords->data)[i], fold);
    qsort(stops, (size_t)stop_count, sizeof *stops, compare_words);

    /* When nothing is left, the result is one empty string. */
    Tensor *kept = new_zeros(call, TYPE_STRING, SHAPE(max_int(x->count, 1)));
    int64_t count = 0;
    for (int64_t i = 0; i < x->count; i++) {
        String word = ((String *)x->data)[i], key = recased(call, &caser, word, fold);
        if (!bsearch(&key, stops, (size_t)stop_count, sizeof *stops, compare_words))
            ((String *)kept->data)[count++] = recased_copy(call, &caser, word, action);
    }
    Shape shape = x->shape;
    shape.dims[x->rank - 1] = max_int(count, 1);
    set_output(call, 0, new_view(call, kept, TYPE_STRING, shape, 0));
}

KERNELS({"StringNormalizer", 10, 10, string_normalizer})
