/* How a call fails, and the message it leaves. */
#include "core/run.h"
#include "core/shape.h"
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void add_text(Run *run, const char *text) {
    size_t used = strlen(run->message);
    snprintf(run->message + used, MESSAGE_SIZE - used, "%s", text);
}

static void describe_inputs(const Call *call) {
    static const char *const kinds[] = {"tensor", "sequence", "map", "empty optional"};
    for (int i = 0; i < call->input_count; i++) {
        const Value *value = call->inputs[i];
        add_text(call->run, i ? ", " : "; its inputs are ");
        if (value && value->kind == OL_TENSOR) {
            add_text(call->run, type_name(value->type));
            add_text(call->run, shape_text(value->shape).text);
        } else {
            add_text(call->run, value ? kinds[value->kind] : "omitted");
        }
    }
}

void abandon(Call *call, ol_status status) {
    ol_outcome *outcome = &call->run->outcome;
    if (outcome->status == OL_OK) {
        outcome->status = status;
        outcome->node = call->node->id;
        describe_inputs(call);
    }
    longjmp(call->failure, 1);
}

void fail(Call *call, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(call->run->message, MESSAGE_SIZE, format, arguments);
    va_end(arguments);
    abandon(call, OL_INVALID);
}

void decline(Call *call, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(call->run->message, MESSAGE_SIZE, format, arguments);
    va_end(arguments);
    abandon(call, OL_UNSUPPORTED);
}
