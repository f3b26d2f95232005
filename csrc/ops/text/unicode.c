#include "ops/text/unicode.h"
#include "ops/text/case_table.h"
#include <stdlib.h>

enum { DOTTED_CAPITAL_I = 0x130, DOTLESS_SMALL_I = 0x131 };

static int encoded_length(int32_t c) { return c < 0x80 ? 1 : c < 0x800 ? 2 : c < 0x10000 ? 3 : 4; }

int32_t read_character(String text, int64_t *at) {
    const uint8_t *bytes = (const uint8_t *)text.bytes + (*at)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    int length = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4 || *at + length - 1 > text.length)
        return NOT_UTF8;
    int32_t character = bytes[0] & (0x7F >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return NOT_UTF8;
        character = character << 6 | (bytes[i] & 0x3F);
    }
    if (encoded_length(character) != length)
        return NOT_UTF8;
    *at += length - 1;
    return character;
}

int write_character(int32_t character, char *to) {
    int length = encoded_length(character);
    for (int i = length - 1; i > 0; i--, character >>= 6)
        to[i] = (char)(0x80 | (character & 0x3F));
    to[0] = (char)(length == 1 ? character : 0xFF00 >> length | character);
    return length;
}

bool is_white_space(int32_t c) {
    if (c < 0x80)
        return c == ' ' || (c >= '\t' && c <= '\r');
    return c == 0x85 || c == 0xA0 || c == 0x1680 || (c >= 0x2000 && c <= 0x200A) || c == 0x2028 ||
           c == 0x2029 || c == 0x202F || c == 0x205F || c == 0x3000;
}

static int compare_with_range(const void *key, const void *entry) {
    int32_t character = *(const int32_t *)key;
    const CaseRange *range = entry;
    return (character > range->last) - (character < range->first);
}

/* The first range is ASCII's. */
static int32_t mapped(int32_t character, const CaseRange *table, size_t count) {
    const CaseRange *range =
        bsearch(&character, table, character < 0x80 ? 1 : count, sizeof *table, compare_with_range);
    return range && (character - range->first) % range->step == 0 ? character + range->shift
                                                                  : character;
}

int32_t upper_case(int32_t character, bool turkic) {
    if (turkic && character == 'i')
        return DOTTED_CAPITAL_I;
    return mapped(character, TO_UPPER, sizeof TO_UPPER / sizeof *TO_UPPER);
}

int32_t lower_case(int32_t character, bool turkic) {
    if (turkic && character == 'I')
        return DOTLESS_SMALL_I;
    return mapped(character, TO_LOWER, sizeof TO_LOWER / sizeof *TO_LOWER);
}

/* Going through the capital joins forms such as the two sigmas, but must not give a dot to an i. */
int32_t folded_case(int32_t character, bool turkic) {
    return character == DOTLESS_SMALL_I ? character
                                        : lower_case(upper_case(character, turkic), turkic);
}
