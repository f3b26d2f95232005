"""If. Its branches reach their data through the outer scope."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array
from pytest_onnx_light.core.values import Value

from ..sweep import (
    MOVED,
    SHAPES,
    SINGLE,
    TRIVIAL,
    Data,
    Operand,
    OptionalOf,
    Result,
    Scenario,
    SequenceOf,
    Values,
    distinct,
    fixed,
    mark,
    operator,
)
from ..tensor.moving import with_values
from .bodies import CLASSIC, RECENT, RECENT_OPSET, dims, graph, whole


def choose(form: str) -> Callable[..., Result]:
    def oracle(cond: Array, a: Value, b: Value, **_: Any) -> Result:
        return Result(a if cond.item() else b, form=form)

    return oracle


def choice(
    name: str,
    cond: Any,
    a: Operand,
    b: Operand,
    declared: str,
    op: str = "Identity",
    form: str = "",
    **options: Any,
) -> Scenario:
    """One branch hands on `a`, and the other `b`."""
    a.like = b.like = "outputs"
    if "types" in options:
        options["types"] = {"outputs": options["types"]}
    return Scenario(
        name,
        cond,
        captured={"a": a, "b": b},
        then_branch=graph(f"then () => ({declared} first) {{ first = {op}(a) }}", "outputs"),
        else_branch=graph(f"else () => ({declared} second) {{ second = {op}(b) }}", "outputs"),
        oracle=choose(form or a.form),
        tags=TRIVIAL,
        **options,
    )


def tensors(name: str, cond: Any, *shape: int) -> Scenario:
    return choice(name, cond, distinct(*shape), distinct(*shape), f"$T{dims(shape)}")


def items(count: int) -> SequenceOf:
    return SequenceOf(*(distinct(n + 2) for n in range(count)))


def containers() -> Iterator[Scenario]:
    present, sequence = "optional($T[5])", "seq($T[])"
    optional, optional_sequence = OptionalOf(Data()).form, OptionalOf(items(0)).form
    for types, passing, opset in (
        (CLASSIC, "Identity", 14),
        (RECENT, "OptionalGetElement", RECENT_OPSET),
    ):
        wrap: dict[str, Any] = {"types": types, "opset": max(opset, 16), "op": "Optional"}
        yield choice(
            "sequence", True, items(3), items(2), sequence, passing, types=types, opset=opset
        )
        yield choice("optional", False, distinct(5), distinct(5), present, form=optional, **wrap)
        wrap["types"] = [type_ for type_ in types if type_.code <= t.BFLOAT16.code]
        yield choice(
            "optional_sequence",
            True,
            items(2),
            items(3),
            f"optional({sequence})",
            form=optional_sequence,
            **wrap,
        )
    yield choice("empty_sequence", False, items(3), items(0), sequence, types=SINGLE, opset=14)
    for name, cond in {"empty_optional": True, "optional_from_outer_scope": False}.items():
        absent = OptionalOf(distinct(5), present=False)
        yield choice(name, cond, absent, OptionalOf(distinct(5)), present, types=SINGLE)


def both_ways(
    name: str, then: str, otherwise: str, oracle: Callable[..., Any], **options: Any
) -> list[Scenario]:
    """Branches over the captured float32 vectors `a` and `b`, taken one way and the other."""

    def answer(cond: Array, then_branch: Any, else_branch: Any, **captured: Value) -> Any:
        return oracle(bool(cond), **captured)

    options.setdefault("captured", {"a": whole(4), "b": whole(4)})
    branches: dict[str, Any] = {
        "then_branch": graph(f"then {then}"),
        "else_branch": graph(f"else {otherwise}"),
    }
    return [
        Scenario(f"{name}_{side}", cond, oracle=answer, **branches, **options)
        for side, cond in {"then": True, "else": False}.items()
    ]


def flag(value: bool) -> Values:
    return Values(value, type=t.BOOL)


NESTED = """() => (float[4] {0}) {{
    {0}_local = {1}(a, b)
    {0} = If(inner) <
        then_branch = yes () => (float[4] product) {{ product = Mul({0}_local, a) }},
        else_branch = no () => (float[4] difference) {{ difference = Sub(b, {0}_local) }}
    >
}}"""


def nested(cond: bool, a: Array, b: Array, inner: Array) -> Array:
    local = a + b if cond else a - b
    return np.asarray(local * a if inner else b - local)


operator(
    "If",
    choose(Operand.form),
    MOVED,
    [
        *with_values(tensors("", True, 3, 5), of="outputs"),
        tensors("false", False, 3, 5),
        tensors("condition_of_rank_1", [False], 3),
        tensors("condition_of_rank_3", [[[True]]], 3),
        tensors("constant_true", fixed(True), 3),
        tensors("constant_false", fixed(False), 3),
        *(tensors(label, False, *shape) for label, shape in SHAPES.items()),
        *containers(),
        *both_ways(
            "constants",
            "() => (float[2] y) { y = Constant<value = float[2] {1, 2}>() }",
            "() => (float[2] z) { z = Constant<value = float[2] {3, 4}>() }",
            lambda cond: np.array([1, 2] if cond else [3, 4]),
            captured={},
        ),
        *both_ways(
            "branches_share_names",
            "() => (float[4] y) { step = Add(a, b) y = Mul(step, a) }",
            "() => (float[4] y) { step = Sub(a, b) y = Mul(step, b) }",
            lambda cond, a, b: (a + b) * a if cond else (a - b) * b,
        ),
        *both_ways(
            "initializers",
            "() => (float[4] y) <float[1] w = {3}> { y = Mul(a, w) }",
            "() => (float[4] y) <float[1] w = {5}> { y = Mul(b, w) }",
            lambda cond, a, b: 3 * a if cond else 5 * b,
            since=11,
        ),
        *both_ways(
            "outputs_match_by_position",
            "() => (float[4] y, float[4] z, int64[1] n) { n = Shape(a) y = Add(a, b) z = Neg(a) }",
            "() => (float[4] z, float[4] y, int64[1] n) { n = Shape(b) y = Mul(a, b) z = Neg(b) }",
            lambda cond, a, b: (
                (a + b, -a, np.array(a.shape)) if cond else (-b, a * b, np.array(b.shape))
            ),
            outputs=3,
        ),
        *both_ways(
            "shapes_differ",
            "() => (float[8] y) { y = Concat<axis = 0>(a, b) }",
            "() => (float[4] z) { z = Neg(b) }",
            lambda cond, a, b: np.concatenate([a, b]) if cond else -b,
            since=11,
            known_shapes=False,
        ),
        *both_ways(
            "captures_condition",
            "() => (bool y) { y = Not(cond) }",
            "() => (bool z) { z = Not(cond) }",
            lambda cond: np.array(not cond),
            captured={},
        ),
        *(
            scenario
            for name, inner in {"nested_true": True, "nested_false": False}.items()
            for scenario in both_ways(
                name,
                NESTED.format("y", "Add"),
                NESTED.format("z", "Sub"),
                nested,
                captured={"a": whole(4), "b": whole(4), "inner": flag(inner)},
            )
        ),
        *both_ways(
            "holds_loop",
            """() => (float[4] y) {
                y = Loop(n, cond, a) <
                    body = body (int64 i, bool go, float[4] x) => (bool more, float[4] next) {
                        more = Identity(go)
                        next = Add(x, b)
                    }
                >
            }""",
            "() => (float[4] z) { z = Neg(a) }",
            lambda cond, a, b, n: a + n * b if cond else -a,
            captured={"a": whole(4), "b": whole(4), "n": Values(3, type=t.INT64)},
        ),
        Scenario(
            "other_branch_would_fail",
            False,
            captured={"a": whole(4), "index": Values([9], type=t.INT64)},
            then_branch=graph("then () => (float[?] y) { y = Gather(a, index) }"),
            else_branch=graph("else () => (float[?] z) { z = Neg(a) }"),
            oracle=lambda cond, a, **_: -a,
            since=11,
        ),
    ],
    changed=[11],
)
mark("If", TRIVIAL, "captures_condition_*")
