"""The scenarios of Cast and CastLike, between all their types."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType, widen
from pytest_onnx_light.core.rounding import round_mantissa

from ..sweep import (
    BENCHMARK_SIZE,
    CONVENTION,
    FLOAT8,
    FLOATS,
    HALVES,
    IEEE,
    MOVED,
    SHAPES,
    SINGLE,
    SUBNORMAL,
    TRIVIAL,
    Computed,
    Context,
    Data,
    Extreme,
    Scenario,
    Special,
    TypeOf,
    Values,
    every_value,
    mark,
    operator,
    subnormals,
)
from .conversion import cast, cast_like

CASTABLE = [type_ for type_ in t.ELEMENT_TYPES if type_.kind != "complex"]
COMMON = [t.FLOAT32, t.FLOAT64, t.FLOAT16, t.BFLOAT16, t.INT64, t.UINT64, t.INT32, t.UINT8, t.INT8]


def target_of(context: Context) -> ElementType:
    return context.types["output"]


def rounds_by_ieee(source: ElementType, to: ElementType) -> bool:
    """Does it round in a way that the text does not name? Only float8 has its tables."""
    if not to.is_float or to.bits == 8 or source is t.BOOL:
        return False
    if source is t.STRING:
        return to.bits < 32
    if source.is_integer:
        return bool(source.highest > 2 / to.epsilon)
    return source.mantissa > to.mantissa or source.least_positive < to.least_positive


def rounding_tags(source: ElementType, to: ElementType) -> Sequence[str]:
    return IEEE if rounds_by_ieee(source, to) else ()


def shared_values(context: Context) -> Any:
    """Ordinary values that are in the range of both types."""
    source, to = context.types["input"], target_of(context)
    if source is t.STRING:
        if to.is_integer:
            return [
                str(v) for v in (0, 1, -1, 3, -2, 100, to.highest) if to.lowest <= v <= to.highest
            ]
        if to is t.BOOL:  # whether "0" is false is not specified
            return ["1", "2", "1.0"]
        return ["3.14", "1000", "1e-2", "0.5", "2E1", "4", "1.5"]
    if source is t.BOOL:
        return [[True, False, False], [True, True, False]]
    ends = [source] if to.kind in ("string", "bool") else [source, to]
    low = max(-100, *(end.lowest if end is not t.FLOAT8E8M0 else 0.25 for end in ends))
    high = min(100, *(end.highest for end in ends))
    values = widen(Data(5, 7, low=low, high=high).make(source, context))
    if to is t.BOOL and source is not t.FLOAT8E8M0:
        values[:, ::2] = 0
    # Only IEEE 754 rules out cutting off the low bits.
    return round_mantissa(values, to) if rounds_by_ieee(source, to) else values


def rounding_points(context: Context) -> Array:
    """The target's ties, the source's values next to them, and the edge of overflow."""
    source, to = context.types["input"], target_of(context)
    ties = [scale * (1 + to.epsilon * odd / 2) for scale in (1, 2) for odd in (1, 3, 5)]
    if to.bits >= 8:
        ties.append(to.highest * (1 + to.epsilon / 4))
        ties.append(to.highest + 2.0 ** (np.frexp(to.highest)[1] - 2) * to.epsilon)
    points = np.outer(ties, [1 - source.epsilon, 1, 1 + source.epsilon])
    return np.concatenate([points, -points])


def tiny_values(context: Context) -> Any:
    to = target_of(context)
    return np.outer([1, -1], [0.25, 0.5, 0.75, 1, 1.5, 2.5, 0.5 / to.epsilon]) * to.least_positive


def fractions(context: Context) -> Any:
    """Quarters, so ties too, between the target's ends."""
    to = target_of(context)
    return np.arange(4 * max(to.lowest, -8), 4 * min(to.highest, 8) + 1) / 4


def past_the_range(context: Context) -> Any:
    source, to = context.types["input"], target_of(context)
    sizes = [3, 2 * int(to.highest), source.highest]
    return sizes + [-size for size in sizes if source.lowest]


def scenario(name: str, data: Any, source: ElementType, to: ElementType, **more: Any) -> Scenario:
    return Scenario(name, data, to=TypeOf("output"), types={"input": source, "output": to}, **more)


def pair_scenarios(source: ElementType, to: ElementType) -> Iterator[Scenario]:
    if (source, to) == (t.BOOL, t.STRING):  # "1" or "True": the text does not say
        return
    name = f"{source.onnx_name}_to_{to.onnx_name}"
    rare = not ({source, to} <= {*COMMON} or t.FLOAT32 in (source, to) or t.INT32 in (source, to))
    data: Any = Computed(shared_values)
    if (source, to) == (t.FLOAT32, t.INT2):
        data = np.arange(-3, 4).reshape(7, 1).tolist()
    rounding = rounding_tags(source, to)
    yield scenario(name, data, source, to, tags=rounding if source is t.STRING else ())
    if t.STRING in (source, to) or source in (to, t.BOOL):
        return

    def edge(kind: str, data: Any, tags: Sequence[str] = (), thorough: bool = rare) -> Scenario:
        return scenario(f"{kind}_{name}", data, source, to, tags=tags, thorough=thorough)

    if source.bits <= 8:
        gradual = to in FLOATS and source.is_float and source.least_positive < to.least_normal
        yield edge("every_value", Values(every_value), SUBNORMAL if gradual else rounding)
        return
    yield edge("extremes", Extreme(ieee=False), rounding)
    if to in FLOATS and source.highest > 2 * to.highest:
        yield edge("overflow", Computed(past_the_range))
    if source.is_float and to.is_integer:
        rare_here = rare or (source is not t.FLOAT32 and to not in (t.INT32, t.INT64, t.UINT8))
        yield edge("fractions", Computed(fractions), CONVENTION, rare_here)
    if source.is_float and not to.is_integer:
        yield edge("special_values", Special(ieee=to.bits != 8))
    if source.is_float and to.is_float and 0 < to.mantissa < source.mantissa:
        tags = () if to.bits == 8 else IEEE  # only the tables for float8 name a way of rounding
        yield edge("ties", Computed(rounding_points), tags)
        yield edge("subnormals", Computed(tiny_values), SUBNORMAL)
    elif source.is_float and to.is_float and to.mantissa > source.mantissa:
        yield edge("subnormals", Values(subnormals), SUBNORMAL)


OVERFLOWING = [
    [np.inf, 1e6, 60000, 62000, 500, 465, 464, 250, 1.3],
    [-np.inf, -1e6, -500, -250, np.nan, -0.0, 0, 1e-9, 7],
]
POWERS = [
    [1, 1.25, 1.5, 1.75, 2, 0.3, 0.375, 100],
    [0, 1e-39, 2e-38, 1e38, 3e38, np.inf, np.nan, 3],
]
SETTINGS: list[tuple[str, Any, ElementType, dict[str, Any]]] = [
    *(
        (f"FLOAT_to_{to.onnx_name}_saturate_{flag}", OVERFLOWING, to, {"saturate": flag})
        for to in FLOAT8
        for flag in (0, 1)
    ),
    *(
        (
            f"FLOAT_to_FLOAT8E8M0_{mode}_saturate_{flag}",
            POWERS,
            t.FLOAT8E8M0,
            {"round_mode": mode, "saturate": flag},
        )
        for mode in ("up", "down", "nearest")
        for flag in (0, 1)
    ),
]
WORDS = ["INF", "+INF", "-INF", "NaN", "inf", "-Inf", "nan", "+iNf", "1E8", "-1e-5", "0.1"]
WIDE = ["9007199254740993", "-9223372036854775808", "9223372036854775807", "-0", "007"]
TIMED_HALVES = 3 * BENCHMARK_SIZE
IN_HALVES = partial(Data, step=2**-9)  # float16 holds them as they are

operator(
    "Cast",
    cast,
    MOVED,
    [
        scenario("", IN_HALVES(3, 4, 5), t.FLOAT32, t.FLOAT16),
        *(s for source in CASTABLE for to in CASTABLE for s in pair_scenarios(source, to)),
        *(
            scenario(label, IN_HALVES(*shape), t.FLOAT32, t.FLOAT16)
            for label, shape in SHAPES.items()
        ),
        *(
            scenario(
                f"odd_tail_{source.onnx_name}_to_{to.onnx_name}",
                Data(4099, low=0, high=3),
                source,
                to,
                tags=rounding_tags(source, to),
            )
            for other in (t.FLOAT16, t.BFLOAT16, t.FLOAT64, t.INT4, t.UINT2, t.FLOAT6E2M3)
            for source, to in ((t.FLOAT32, other), (other, t.FLOAT32))
        ),
        *(scenario(name, data, t.FLOAT32, to, **more) for name, data, to, more in SETTINGS),
        scenario(
            "FLOAT_to_FLOAT16_ignores_saturate",
            OVERFLOWING,
            t.FLOAT32,
            t.FLOAT16,
            saturate=1,
            tags=IEEE,
        ),
        scenario("special_values_STRING_to_FLOAT", WORDS, t.STRING, t.FLOAT32),
        scenario("special_values_STRING_to_DOUBLE", WORDS, t.STRING, t.FLOAT64),
        scenario("extremes_STRING_to_INT64", WIDE, t.STRING, t.INT64),
        scenario("extremes_INT64_to_STRING", Extreme(), t.INT64, t.STRING),
        scenario("extremes_UINT64_to_STRING", Extreme(), t.UINT64, t.STRING),
        scenario("special_values_FLOAT_to_STRING", Special(), t.FLOAT32, t.STRING),
    ],
    benchmarks=[
        scenario(
            name,
            Data(size, low=-100, high=100),
            source,
            to,
            tags=rounding_tags(source, to),
        )
        for name, size, source, to in [
            ("", TIMED_HALVES, t.FLOAT32, t.FLOAT16),
            ("odd", TIMED_HALVES + 7, t.FLOAT32, t.FLOAT16),
            ("float16", TIMED_HALVES, t.FLOAT16, t.FLOAT32),
            ("bfloat16", TIMED_HALVES, t.BFLOAT16, t.FLOAT32),
            ("to_bfloat16", TIMED_HALVES, t.FLOAT32, t.BFLOAT16),
            ("to_int32", 2 * BENCHMARK_SIZE, t.FLOAT32, t.INT32),
            ("int64", BENCHMARK_SIZE, t.INT64, t.FLOAT32),
        ]
    ],
)
# The text has no rule for it.
mark("Cast", CONVENTION, "STRING_to_BOOL")
mark("Cast", TRIVIAL, *(f"{x.onnx_name}_to_{x.onnx_name}" for x in CASTABLE))
# No zero is among these, and 1 is all that int2 shares with float8e8m0.
mark("Cast", TRIVIAL, "STRING_to_BOOL", "FLOAT8E8M0_to_BOOL", "INT2_to_FLOAT8E8M0")
mark("Cast", TRIVIAL, "extremes_*_to_BOOL", input=FLOATS)


def like(name: str, data: Any, to: ElementType, shape: Any = (1,), **more: Any) -> Scenario:
    return Scenario(name, data, Data(*shape), types={"input": t.FLOAT32, "target_type": to}, **more)


operator(
    "CastLike",
    cast_like,
    MOVED,
    [
        Scenario("", Computed(shared_values), Data(2)),
        *(like(label, IN_HALVES(*shape), t.FLOAT16) for label, shape in SHAPES.items()),
        like("empty_target", Data(3, 4), t.INT32, (0,)),
        like("fractions", Computed(fractions), t.INT32, tags=CONVENTION),
        like("scalar_target", Data(3, 4), t.FLOAT64, ()),
        like("special_values", Special(), t.FLOAT16),
        Scenario(
            "subnormals",
            Values(subnormals),
            Data(1),
            types={"input": (t.FLOAT32, *HALVES), "target_type": t.FLOAT64},
            tags=SUBNORMAL,
        ),
        *(like(name, data, to, **more) for name, data, to, more in SETTINGS),
    ],
    benchmarks=[Scenario("", Data(BENCHMARK_SIZE), Data(1))],
    defaults={"target_type": t.FLOAT64},
)
mark("CastLike", TRIVIAL, "", input=SINGLE, target_type=SINGLE)
mark("CastLike", TRIVIAL, "", input=[t.FLOAT64], target_type=[t.FLOAT64])
