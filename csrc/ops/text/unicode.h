/* UTF-8, and the properties of code points. Nothing here depends on an installed locale. */
#pragma once
#include "core/types.h"

enum { NOT_UTF8 = -1, LONGEST_CHARACTER = 4 };

/* The character at byte `*at`, which moves past it. A stray byte gives NOT_UTF8. */
int32_t read_character(String text, int64_t *at);
/* Returns the number of bytes written. */
int write_character(int32_t character, char *to);

bool is_white_space(int32_t character);

/* One character for one. `turkic` pairs i with U+0130, and I with U+0131. */
typedef int32_t (*CaseMapping)(int32_t character, bool turkic);
int32_t upper_case(int32_t character, bool turkic);
int32_t lower_case(int32_t character, bool turkic);
/* The same for characters that differ only in case. */
int32_t folded_case(int32_t character, bool turkic);
