/* Cast's conversions, for the operators that are defined in terms of them. */
#pragma once
#include "core/kernel.h"
#include "core/minifloat.h"

/* `saturate` applies to the 8-bit floats, and `round_mode` to float8e8m0. */
const Tensor *cast_tensor(Call *call, const Tensor *x, Type to, bool saturate,
                          RoundMode round_mode);

/* Between strings and any other type. A number that is parsed comes back in a 64-bit type. */
const Tensor *format_numbers(Call *call, const Tensor *x);
const Tensor *parse_numbers(Call *call, const Tensor *x, Type to);
