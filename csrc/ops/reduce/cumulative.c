/* CumSum, CumProd and LogCumSumExp. The running value is never rounded to the element type. */
#include "ops/reduce/cumulative.h"

static void cumulate_line(const Cumulation *c, int64_t line) {
    double real = first_total(c->kind, c->exclusive);
    int64_t integer = c->kind == PRODUCT, length = c->split.length;
    for (int64_t k = 0; k < length; k++) {
        int64_t at = in_line(c->split, line, c->reverse ? length - 1 - k : k);
        if (is_real(c->x->type)) {
            double next = accumulate(c->kind, real, get_double(c->x, at));
            set_double(c->y, at, c->exclusive ? real : next);
            real = next;
        } else {
            int64_t next =
                (c->kind == SUM ? wrapping_add : wrapping_mul)(integer, get_int(c->x, at));
            set_int(c->y, at, c->exclusive ? integer : next);
            integer = next;
        }
    }
}

static void cumulate(Call *call, Accumulation kind, int64_t axis) {
    const Tensor *x = input(call, 0);
    AxisSplit split = split_at_axis(x, normalize_axis(call, axis, x->rank));
    Cumulation c = {x,
                    split,
                    kind,
                    attr_int_or(call, "exclusive", 0),
                    attr_int_or(call, "reverse", 0),
                    output(call, 0, x->type, x->shape)};
    if (x->count > 0 && !TAKEN(cumulation, call, &c))
        for (int64_t line = 0; line < split.outer * split.inner; line++)
            cumulate_line(&c, line);
}

static int64_t axis_input(Call *call) { return scalar_int(call, input(call, 1), "axis"); }

static void cum_sum(Call *call) { cumulate(call, SUM, axis_input(call)); }
static void cum_prod(Call *call) { cumulate(call, PRODUCT, axis_input(call)); }
static void log_cum_sum_exp(Call *call) { cumulate(call, LOG_SUM_EXP, attr_int(call, "axis")); }

KERNELS({"CumSum", 11, 14, cum_sum}, {"CumProd", 26, 26, cum_prod},
        {"LogCumSumExp", 29, 29, log_cum_sum_exp})
