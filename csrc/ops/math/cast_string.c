/* Numbers to and from text, in the C locale whatever the process's own. */
#include "ops/math/cast.h"
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

/* The least double, written out in full, takes 327 characters. */
enum { LONGEST_NUMBER = 400, DOUBLE_DIGITS = 17 };

static locale_t c_locale;

__attribute__((constructor)) static void start(void) { c_locale = newlocale(LC_ALL_MASK, "C", 0); }

/* The fewest digits that read back as the same value, with no exponent. */
static int format_real(char *text, Type type, double x) {
    if (!isfinite(x))
        return snprintf(text, LONGEST_NUMBER, "%s", isnan(x) ? "NaN" : x > 0 ? "INF" : "-INF");
    /* A narrow value is exact in float32, and so must read back as that. */
    Type precision = type == TYPE_DOUBLE ? TYPE_DOUBLE : TYPE_FLOAT;
    locale_t before = uselocale(c_locale);
    int digits = 0;
    do
        snprintf(text, LONGEST_NUMBER, "%.*e", digits++, x);
    while (digits < DOUBLE_DIGITS && round_to(precision, strtod(text, NULL)) != x);
    long exponent = strtol(strchr(text, 'e') + 1, NULL, 10);
    int length = snprintf(text, LONGEST_NUMBER, "%.*f", (int)max_int(digits - 1 - exponent, 0), x);
    uselocale(before);
    return length;
}

const Tensor *format_numbers(Call *call, const Tensor *x) {
    Tensor *y = new_tensor(call, TYPE_STRING, x->shape);
    char text[LONGEST_NUMBER];
    for (int64_t i = 0; i < x->count; i++) {
        int length;
        if (is_real(x->type))
            length = format_real(text, x->type, get_double(x, i));
        else if (x->type == TYPE_UINT64)
            length = snprintf(text, sizeof text, "%" PRIu64, (uint64_t)get_int(x, i));
        else
            length = snprintf(text, sizeof text, "%" PRId64, get_int(x, i));
        ((String *)y->data)[i] = new_string(call, text, length);
    }
    return y;
}

static double parse_real(Call *call, const char *text, int64_t length, Type to) {
    char *end;
    locale_t before = uselocale(c_locale);
    /* Through double, a float32 would be rounded twice. */
    double x = to == TYPE_FLOAT ? strtof(text, &end) : strtod(text, &end);
    uselocale(before);
    require(call, end != text && end + strspn(end, " \t\r\n") == text + length,
            "'%.80s' is not a number", text);
    return x;
}

static void parse_integer(Call *call, const char *text, int64_t length, Tensor *y, int64_t index) {
    char *end;
    errno = 0;
    int64_t whole = strchr(text, '-') ? strtoll(text, &end, 10) : (int64_t)strtoull(text, &end, 10);
    if (length > 0 && end == text + length && errno == 0)
        set_int(y, index, whole);
    else
        set_double(y, index, parse_real(call, text, length, TYPE_DOUBLE));
}

const Tensor *parse_numbers(Call *call, const Tensor *x, Type to) {
    Type wide = to == TYPE_UINT64 ? TYPE_UINT64 : is_integer(to) ? TYPE_INT64 : TYPE_DOUBLE;
    Tensor *y = new_tensor(call, wide, x->shape);
    const String *strings = x->data;
    int64_t longest = 0;
    for (int64_t i = 0; i < x->count; i++)
        longest = max_int(longest, strings[i].length);
    char *text = SCRATCH(call, char, longest + 1);
    for (int64_t i = 0; i < x->count; i++) {
        int64_t length = strings[i].length;
        if (length)
            memcpy(text, strings[i].bytes, (size_t)length);
        text[length] = '\0';
        if (is_integer(to))
            parse_integer(call, text, length, y, i);
        else
            set_double(y, i, parse_real(call, text, length, to));
    }
    return y;
}
