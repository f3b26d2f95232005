/* Operators on optionals. One that holds a value is that value. */
#include "core/kernel.h"

static bool has_element(const Call *call) {
    return call->input_count > 0 && call->inputs[0] && call->inputs[0]->kind != OL_NONE;
}

static void optional(Call *call) {
    set_output(call, 0, has_element(call) ? input_value(call, 0) : new_container(call, OL_NONE));
}

static void optional_has_element(Call *call) {
    set_int(output(call, 0, TYPE_BOOL, SCALAR), 0, has_element(call));
}

static void optional_get_element(Call *call) {
    require(call, has_element(call), "the optional is empty");
    set_output(call, 0, input_value(call, 0));
}

KERNELS({"Optional", 15, 28, optional}, {"OptionalHasElement", 15, 28, optional_has_element},
        {"OptionalGetElement", 15, 28, optional_get_element})
