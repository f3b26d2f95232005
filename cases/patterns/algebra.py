"""Identities of arithmetic and logic, which hold for some constants, shapes and types only."""

from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t

from ..drafting.sketch import Sketch
from ..sweep import IEEE
from .catalogue import pattern
from .layers import NUMBERS, SINGLE_OR_HALF, conv, inner, matrix

INTEGERS = (t.INT32, t.INT64)


@pattern(NUMBERS, crossed="op shape", framed=True, without="bare", weight=2)
def neutral(g: Sketch) -> Any:
    """An operand that changes no value may still change the shape."""
    x = inner(g, 2, nonzero=True)

    def filled(number: float) -> Any:
        return g.form(
            "shape",
            scalar=number,
            row=[number] * x.shape[1],
            higher_rank=[[[number]]],
            wider=[[[number]], [[number]]],
            all_but_last=[number] * (x.shape[1] - 1) + [number + 2],
        )

    y = g.form(
        "op",
        add=lambda: x + filled(0.0),
        mul=lambda: x * filled(1.0),
        sub=lambda: x - filled(0.0),
        div=lambda: x / filled(1.0),
        sub_from=lambda: filled(0.0) - x,
        div_into=lambda: filled(1.0) / x,
        times_zero=lambda: x * filled(0.0) + x,
        minus_one=lambda: x * filled(-1.0),
    )
    return y + g.weight(x.shape[1])


@pattern(NUMBERS, crossed="op widens", framed=True, without="bare")
def neutral_but_wider(g: Sketch) -> Any:
    """It has the other operand's rank, and is longer where that has length 1."""
    m, n = g.sizes(2, 2)
    x = g.input(*g.form("widens", rows=(1, n), columns=(m, 1), nothing=(m, n))) * 3.0
    zeros, ones = np.zeros((m, n)), np.ones((m, n))
    y = g.form(
        "op",
        mul=lambda: x * ones,
        add=lambda: g.Add(zeros, x),
        sub=lambda: x - zeros,
        div=lambda: x / ones,
        max=lambda: g.Max(x, zeros - 99),
        where=lambda: g.Where(ones > 0, x, 0.0),
    )
    return g.ReduceSum(y, keepdims=0) if g.flag("summed") else y


@pattern((t.FLOAT32, t.FLOAT64), framed=True)
def nearly_neutral(g: Sketch) -> Any:
    x = inner(g, 2)
    return g.form(
        "op",
        mul=lambda: x * 1.00005,
        div=lambda: x / 0.99995,
        add=lambda: (x * 1e-9 + 1e-9) * 1e9,
        sub=lambda: x - 5e-5,
        power=lambda: g.Pow(g.Abs(x) + 2.0, 1.0005),
        two_constants=lambda: x * 1.5 - x * 1.5005,
    )


def _step(g: Sketch, x: Any, slot: str, number: float) -> Any:
    return g.form(
        slot,
        add=lambda: x + number,
        mul=lambda: x * number,
        sub=lambda: x - number,
        sub_from=lambda: number - x,
        div=lambda: x / number,
        neg=lambda: -x,
    )


@pattern(NUMBERS, crossed="first second", weight=2)
def constants_in_a_row(g: Sketch) -> Any:
    return _step(g, _step(g, g.tensor(2), "first", 3.0), "second", 2.0) * g.weight(1, nonzero=True)


@pattern(INTEGERS)
def integer_division(g: Sketch) -> Any:
    """A quotient of integers is rounded, so it cannot be regrouped, shifted or masked."""
    x = g.tensor(2, low=-99, high=99)
    y = g.input(*x.shape, low=1, high=9)
    return g.form(
        "as",
        div_mul=lambda: x / 4.0 * 4.0,
        mul_div=lambda: x * 3.0 / 6.0,
        div_div=lambda: x / 2.0 / -3.0,
        add_div=lambda: (x + 3.0) / 4.0,
        sum_of_quotients=lambda: x / y + (x + 1.0) / y,
        reciprocal=lambda: 1.0 / y * x,
        by_quotient=lambda: x / (20.0 / y),
        by_itself=lambda: x / y * y,
        power_of_two=lambda: -(x / 8.0),
        remainder=lambda: x - x / y * y,
        mod=lambda: -g.Mod(x, 8.0),
        mod_mod=lambda: g.Mod(g.Mod(x, 7.0), 4.0),
        summed=lambda: g.ReduceSum(x / 4.0, axes=[1]),
        compared=lambda: g.Less(x / 4.0, 0.0),
        widened=lambda: g.Cast(x / y, to=t.FLOAT32),
    )


@pattern(weight=2)
def inverses(g: Sketch) -> Any:
    x = g.tensor(2, nonzero=True)
    y = g.input(*x.shape, nonzero=True)
    return y + g.form(
        "as",
        reciprocal_mul=lambda: 1.0 / x * y,
        reciprocal_wider=lambda: [[[1.0]]] / x * y,
        reciprocal_div=lambda: y / (1.0 / x),
        reciprocal_twice=lambda: g.Reciprocal(g.Reciprocal(x)),
        root_of_square=lambda: g.Sqrt(x * x),
        root_of_power=lambda: g.Sqrt(g.Pow(x, 2.0)),
        power_of_power=lambda: g.Pow(g.Pow(x, 2.0), 1.5),
        power_one=lambda: g.Pow(x, 1.0),
        power_zero=lambda: g.Pow(x, 0.0),
        powers=lambda: g.Pow(x, lambda: [2.0, *[3.0] * (x.shape[1] - 1)]),
        power_negative=lambda: g.Pow(x, -2.0),
        power_of_two=lambda: g.Pow(g.constant(2.0), x),
        log_exp=lambda: g.Log(g.Exp(x)),
        log_square=lambda: g.Log(x * x),
        log_product=lambda: g.Log(g.Abs(x * y)),
        exp_product=lambda: g.Exp(x) * g.Exp(-y),
        asin_sin=lambda: g.Asin(g.Sin(x) * 0.9),
        atan_tan=lambda: g.Atan(g.Tan(x)),
        over_root=lambda: y / g.Sqrt(g.Abs(x)),
        add_sub=lambda: x + y - y,
        add_sub_wider=lambda: x + (z := g.input(2, 1, 1)) - z,
        sub_sub=lambda: x - (y - x),
        div_div=lambda: x / (y / x),
        factored=lambda: x * y - y * g.weight(x.shape[1]),
        common_dividend=lambda: y / x + y / g.weight(x.shape[1], nonzero=True),
    )


UNARY = ("Abs", "Neg", "Relu", "Floor", "Sign", "Sigmoid", "LeakyRelu")


@pattern(SINGLE_OR_HALF, crossed="first second")
def unary_pair(g: Sketch) -> Any:
    """Some functions undo, absorb or commute with others."""
    x = g.tensor(2)
    return g.op(g.pick("second", *UNARY), g.op(g.pick("first", *UNARY), x)) + x * 0.5


@pattern(NUMBERS)
def with_itself(g: Sketch) -> Any:
    x = g.tensor(2, nonzero=True)
    return x + g.form(
        "as",
        add=lambda: x + x,
        sub=lambda: x - x + 1.0,
        mul=lambda: x * x,
        div=lambda: x / x,
        max=lambda: g.Max(x, x, -x),
        three=lambda: x + x + x,
        doubled_product=lambda: (y := x * 3.0) + y,
        equal=lambda: g.Cast(g.Equal(x, x), to=g.type),
        chain=lambda: (y := g.Abs(x) - 1.0) * (y + x) - y,
    )


def _reduced(g: Sketch, x: Any, slot: str, **keywords: Any) -> Any:
    return g.op("Reduce" + g.pick(slot, "Sum", "Mean", "Max", "L2", "SumSquare"), x, **keywords)


@pattern(crossed="first second", weight=2)
def reduce_reduce(g: Sketch) -> Any:
    first, second = g.form(
        "axes", apart=([1], [2]), same=([1], [1]), negative=([-1], [-2]), back=([2], [0, 1])
    )
    keep = g.form("keep", neither=(0, 0), both=(1, 1), first=(1, 0), second=(0, 1))
    y = _reduced(g, g.tensor(4), "first", axes=first, keepdims=keep[0])
    return _reduced(g, y, "second", axes=second, keepdims=keep[1])


@pattern(crossed="axes count", weight=0.5)
def sum_over_count(g: Sketch) -> Any:
    """It is a mean only if the divisor counts the terms along all the axes."""
    x, axes = g.tensor(3, 2), g.form("axes", inner=[1, 2], outer=[0, -1])
    first, last = (x.shape[axis] for axis in axes)
    count = g.form("count", all=first * last, first=first, last=last, unbiased=first * last - 1)
    return g.ReduceSum(x, axes=axes, keepdims=0) / float(count)


@pattern(crossed="before reduce", weight=2)
def reduce_neighbour(g: Sketch) -> Any:
    x = g.tensor(3)
    y = g.form(
        "before",
        factor=lambda: x * -1.5,
        shift=lambda: x + 1.5,
        factors=lambda: x * g.weight(x.shape[1], 1),
        neg=lambda: -x,
        square=lambda: x * x,
        unsqueeze=lambda: g.Unsqueeze(x, [0]),
        expand=lambda: g.Expand(g.Unsqueeze(-x, [1]), [1, 3, 1, 1]),
        pad=lambda: g.Pad(x - 2.0, [0, 1, 0, 0, 0, 0]),
        concat=lambda: g.Concat(x, g.input(x.shape[0], 1, x.shape[2]), axis=1),
        reshape=lambda: g.Reshape(x, [x.shape[1], x.shape[0], 1, -1]),
    )
    axes = g.form("axes", one=[1], negative=[-2], two=[0, -1], all=None)
    z = _reduced(g, y, "reduce", axes=axes, keepdims=int(g.flag("keepdims")))
    return g.form(
        "then",
        nothing=z,
        mean=lambda: z / float(x.shape[1]),
        not_mean=lambda: z / 3.0,
        unsqueeze=lambda: g.Unsqueeze(z, [1]),
        unsqueeze_elsewhere=lambda: g.Unsqueeze(z, [0]),
        reshape=lambda: g.Reshape(z, [1, -1, 1]),
    )


@pattern(SINGLE_OR_HALF, crossed="by axes")
def divided_sum(g: Sketch) -> Any:
    """It is a mean only if the divisor counts its own terms."""
    axes = g.pick("axes", [1], [-1], [0, 1])
    y = g.ReduceSum(g.input(2, 3, 5), axes=axes)
    return y / g.constant(g.pick("by", 3, 5, 6, 30))


@pattern(SINGLE_OR_HALF, framed=True)
def reduce_nothing(g: Sketch) -> Any:
    """Over an axis of length 1, or none, some reductions still do something."""
    x = g.input(*g.sizes(2), 1)
    names = "SumSquare", "L1", "L2", "Sum", "LogSumExp", "Max", "Prod"
    keywords = g.form(
        "over",
        unit={"axes": [2]},
        dropped={"axes": [-1], "keepdims": 0},
        and_another={"axes": [0, 2]},
    )
    return g.op("Reduce" + g.pick("op", *names), x, **keywords)


COMPARISONS = "Less", "LessOrEqual", "Greater", "GreaterOrEqual", "Equal"


@pattern((t.FLOAT32, t.INT32, t.INT64), crossed="test use", weight=2)
def comparison(g: Sketch) -> Any:
    """The values are whole, so many are equal."""
    g.needs(16)
    x = g.tensor(2, 3, low=-2, high=2, step=1)
    y = g.input(*x.shape, low=-2, high=2, step=1)
    test = g.pick("test", *COMPARISONS)
    return g.form(
        "use",
        not_where=lambda: g.Where(g.Not(g.op(test, x, y)), x, y * 3.0),
        negated=lambda: g.Not(g.op(test, x, y)),
        extreme=lambda: g.Where(g.op(test, x, y), x, y) * 2.0,
        negated_operands=lambda: g.op(test, -x, -y),
        constant_first=lambda: g.Not(g.op(test, 1.0, x)),
        either=lambda: g.Or(g.op(test, x, y), g.Equal(x, -y)),
        mask=lambda: g.Cast(g.op(test, x, 0.0), to=g.type) * y,
        threshold=lambda: g.Where(g.op(test, x, 1.0), x, 0.0),
    )


@pattern(NUMBERS, weight=2)
def where(g: Sketch) -> Any:
    x = g.tensor(2, 2)
    m, n = x.shape
    y, c, d = g.input(m, n), g.input(m, n, type=t.BOOL), g.input(n, type=t.BOOL)
    z = g.form(
        "as",
        not_twice=lambda: g.Where(g.Not(g.Not(c)), x, y),
        one_not_for_two=lambda: g.Where(e := g.Not(c), x, y) - g.Where(e, y, 2.0),
        not_for_another=lambda: g.Where(e := g.Not(c), x, y) + g.Cast(e, to=g.type),
        always=lambda: g.Where(True, x, y),
        always_narrow=lambda: g.Where(True, g.input(n), y),
        never_wide=lambda: g.Where(np.zeros((2, 1, 1), bool), x, y),
        all_but_one=lambda: g.Where(np.arange(n) < n - 1, x, y),
        same_branches=lambda: g.Where(g.input(2, 1, n, type=t.BOOL), x, x),
        nested=lambda: g.Where(c, g.Where(c, x, y), -y),
        nested_other=lambda: g.Where(c, x, g.Where(d, y, -x)),
        ones_and_zeros=lambda: g.Where(c, g.constant(0), g.constant(1)) * x,
        both=lambda: g.Where(g.And(g.Not(c), g.Not(d)), x, y),
        not_both=lambda: g.Where(g.Not(g.And(c, d)), x, y),
        xor_true=lambda: g.Where(g.Xor(c, True), x, y),
        and_wide=lambda: g.Where(g.And(d, np.ones((2, 1, 1), bool)), x, y),
        equals_false=lambda: g.Where(g.Equal(c, False), x, y),
    )
    return -z


@pattern((t.FLOAT32,), crossed="through to", framed=True, weight=2)
def cast_chain(g: Sketch) -> Any:
    """The middle type is narrower in some way. The values are whole where it is an integer."""
    source = g.form("from", int32=t.INT32, int64=t.INT64, int16=t.INT16)
    x = g.tensor(2, 3, type=source, low=-300, high=300)
    through = g.form("through", uint8=t.UINT8, int8=t.INT8, bool=t.BOOL, uint16=t.UINT16)
    y = g.Cast(x, to=through)
    if g.flag("moved"):
        y = g.Transpose(y)
    return g.Cast(y, to=g.form("to", same=source, int64=t.INT64, float32=t.FLOAT32))


@pattern((t.FLOAT32,), framed=True)
def cast_neighbour(g: Sketch) -> Any:
    x = g.tensor(2, 3)
    small = g.input(*x.shape, type=t.INT8, low=-120, high=120)
    large = g.input(*x.shape, type=t.INT64, low=2**40, high=2**40 + 9)
    return g.form(
        "as",
        through_bool=lambda: g.Cast(g.Cast(g.Relu(x), to=t.BOOL), to=t.FLOAT32),
        floor_through_int=lambda: g.Cast(g.Cast(g.Floor(x), to=t.INT32), to=t.FLOAT32),
        widened_sum=lambda: g.Cast(small, to=t.INT32) + g.Cast(small, to=t.INT32),
        widened_total=lambda: g.ReduceSum(g.Cast(small, to=t.INT32), axes=[0]),
        widened_quotient=lambda: g.Cast(small, to=t.FLOAT32) / 8.0,
        compared_as_float=lambda: g.Cast(
            g.Less(g.Cast(g.Mod(small, 3), to=t.FLOAT32), 1.5), to=t.INT32
        ),
        through_double=lambda: g.Cast(g.Cast(large, to=t.FLOAT64), to=t.INT64),
        like=lambda: g.CastLike(small, x) * x,
        two_targets=lambda: (
            g.Cast(g.Cast(small, to=t.UINT8), to=t.INT32) - g.Cast(small, to=t.INT32)
        ),
        of_fill=lambda: (
            x
            + g.Cast(
                g.Cast(g.ConstantOfShape(g.Shape(x), value=np.array([300], np.int32)), to=t.UINT8),
                to=t.FLOAT32,
            )
        ),
    )


@pattern((t.FLOAT32,), tags=IEEE, weight=0, without="folded")
def special_values(g: Sketch) -> Any:
    """Identities that fail for NaN and infinity."""
    m, n = g.sizes(2, 4)
    specials = g.parameter(
        lambda: np.resize([np.nan, np.inf, -np.inf, 1.5, -2], (m, n)), type=g.type
    )
    y = g.input(m, n)
    return g.form(
        "as",
        times_zero=lambda: specials * 0.0 + y,
        minus_itself=lambda: specials - specials + y,
        over_itself=lambda: specials / specials + y,
        added_and_taken=lambda: y + specials - specials,
        equals_itself=lambda: g.Where(g.Equal(specials, specials), y, -y),
        not_less=lambda: g.Not(g.Less(specials, y)),
        not_at_least=lambda: g.Not(g.GreaterOrEqual(specials, y)),
        masked=lambda: g.Where(g.Less(g.Abs(specials), 9.0), specials, 0.0),
        masked_by_factor=lambda: g.Cast(g.Less(y, 0.0), to=g.type) * specials,
        exp_log=lambda: g.Exp(g.Log(y)),
        square_of_root=lambda: g.Pow(g.Sqrt(y), 2.0),
        matmul_infinite=lambda: (y @ matrix(g, n, n)) * g.constant(np.inf),
        conv_infinite=lambda: conv(g, g.Reshape(y, [1, 1, m, n]), 1, 2) * g.constant(-np.inf),
        huge_factors=lambda: y * 1e-30 * 1e25 * 1e25,
    )
