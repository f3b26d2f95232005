#include "ops/linalg/equation.h"
#include <string.h>

static const char LETTERS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

typedef struct {
    LabelList letters;
    int ellipsis; /* how many letters precede it, or -1 */
} Subscripts;

void push_label(Call *call, LabelList *list, int label) {
    if (list->count == MAX_RANK)
        decline(call, "a term has more than %d axes", MAX_RANK);
    list->at[list->count++] = (uint8_t)label;
}

static const char *without_spaces(Call *call, String text) {
    char *result = SCRATCH(call, char, text.length + 1), *end = result;
    for (int64_t i = 0; i < text.length; i++) {
        require(call, text.bytes[i] >= ' ' && text.bytes[i] <= '~',
                "the equation has an unexpected byte at position %" PRId64, i);
        if (text.bytes[i] != ' ')
            *end++ = text.bytes[i];
    }
    return result;
}

/* Reads up to a comma, an arrow or the end. */
static Subscripts read_term(Call *call, const char **text) {
    Subscripts term = {.ellipsis = -1};
    while (**text && **text != ',' && strncmp(*text, "->", 2) != 0) {
        if (strncmp(*text, "...", 3) == 0) {
            require(call, term.ellipsis < 0, "a term of the equation has two ellipses");
            term.ellipsis = term.letters.count;
            *text += 3;
            continue;
        }
        const char *letter = strchr(LETTERS, **text);
        require(call, letter, "the equation has an unexpected '%c'", **text);
        push_label(call, &term.letters, MAX_RANK + (int)(letter - LETTERS));
        ++*text;
    }
    return term;
}

/* The ellipsis stands for `count` labels. Those of different terms line up at their ends. */
static LabelList expanded(Call *call, Subscripts term, int count) {
    LabelList list = {0};
    for (int i = 0; i <= term.letters.count; i++) {
        for (int label = MAX_RANK - count; i == term.ellipsis && label < MAX_RANK; label++)
            push_label(call, &list, label);
        if (i < term.letters.count)
            push_label(call, &list, term.letters.at[i]);
    }
    return list;
}

static Subscripts implicit_output(Call *call, const int *uses) {
    Subscripts term = {.ellipsis = 0};
    for (int label = MAX_RANK; label < LABEL_COUNT; label++)
        if (uses[label] == 1)
            push_label(call, &term.letters, label);
    return term;
}

static Subscripts explicit_output(Call *call, const char *text, const int *uses) {
    Subscripts term = read_term(call, &text);
    require(call, !*text, "the equation has more than one output term");
    LabelSet seen = 0;
    for (int i = 0; i < term.letters.count; i++) {
        int label = term.letters.at[i];
        char letter = LETTERS[label - MAX_RANK];
        require(call, uses[label] > 0, "the output's label '%c' is in no input", letter);
        require(call, !(seen & label_bit(label)), "the output repeats the label '%c'", letter);
        seen |= label_bit(label);
    }
    return term;
}

Equation parse_equation(Call *call) {
    const char *text = without_spaces(call, attr_string(call, "equation"));
    Equation equation = {SCRATCH(call, LabelList, call->input_count)};
    int uses[LABEL_COUNT] = {0}, widest = 0;
    for (int i = 0; i < call->input_count; i++) {
        require(call, i == 0 || *text++ == ',', "the equation has fewer terms than the %d inputs",
                call->input_count);
        Subscripts term = read_term(call, &text);
        int rank = input(call, i)->rank, unnamed = rank - term.letters.count;
        require(call, term.ellipsis < 0 ? unnamed == 0 : unnamed >= 0,
                "term %d has %d labels, but its input has rank %d", i, term.letters.count, rank);
        widest = (int)max_int(widest, unnamed);
        equation.inputs[i] = expanded(call, term, unnamed);
        for (int axis = 0; axis < rank; axis++)
            uses[equation.inputs[i].at[axis]]++;
    }
    require(call, *text != ',', "the equation has more terms than the %d inputs",
            call->input_count);
    Subscripts term = *text ? explicit_output(call, text + 2, uses) : implicit_output(call, uses);
    equation.output = expanded(call, term, widest);
    return equation;
}

void label_sizes(Call *call, const Equation *equation, int64_t *sizes) {
    for (int label = 0; label < LABEL_COUNT; label++)
        sizes[label] = 1;
    for (int i = 0; i < call->input_count; i++) {
        LabelSet seen = 0;
        int64_t own[LABEL_COUNT] = {0};
        for (int axis = 0; axis < equation->inputs[i].count; axis++) {
            int label = equation->inputs[i].at[axis];
            int64_t dim = input(call, i)->dims[axis];
            bool repeated = seen & label_bit(label);
            int64_t other = repeated ? own[label] : sizes[label];
            char letter[] = {label < MAX_RANK ? '.' : LETTERS[label - MAX_RANK], '\0'};
            require(call, dim == other || (!repeated && (dim == 1 || other == 1)),
                    "the label '%s' has both size %" PRId64 " and size %" PRId64,
                    label < MAX_RANK ? "..." : letter, other, dim);
            seen |= label_bit(label);
            own[label] = dim;
            if (dim != 1)
                sizes[label] = dim;
        }
    }
}
