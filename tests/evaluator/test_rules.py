"""Given inputs that are known only to lie in a box, an operator's bound holds all over the box."""

import zlib
from dataclasses import replace

import numpy as np
import pytest

from pytest_onnx_light import collect_test_case
from pytest_onnx_light.cases.evaluator import Constants, Estimate, Evaluator, Unjudgeable, known
from pytest_onnx_light.cases.evaluator.estimates import estimates_in, exactly
from pytest_onnx_light.core.graphs import declared_element_type, fed_inputs
from pytest_onnx_light.core.rounding import round_to

SAMPLES = 3


def boxed(x, width, draws):
    """About a third of the elements stay exact."""
    if not isinstance(x, Estimate) or x.value.dtype.kind not in "fiub":
        return x
    sides = draws.random((2, *x.value.shape)) * (draws.random(x.value.shape) < 0.7)
    if x.type.is_float:
        reach = width * (0.1 + np.abs(np.nan_to_num(x.value, posinf=0, neginf=0)))
        low = np.maximum(x.value - reach * sides[0], np.minimum(x.value, x.type.lowest))
        high = np.minimum(x.value + reach * sides[1], np.maximum(x.value, x.type.highest))
        low, high = round_to(low, x.type), round_to(high, x.type)
    elif x.value.dtype == bool:
        low, high = x.value & (sides[0] < 0.7), x.value | (sides[1] > 0.7)
    else:
        low = x.value - ((sides[0] > 0.8) & (x.value > x.type.lowest))
        high = x.value + ((sides[1] > 0.8) & (x.value < x.type.highest))
    return replace(x, low=np.asarray(low), high=np.asarray(high), given=False, pinned=False)


def somewhere_in(x, draws, at_corner):
    if not isinstance(x, Estimate) or x.exact:
        return x
    share = draws.random(x.value.shape)
    if at_corner or not x.type.is_float:
        return exactly(np.where(share < 0.5, x.low, x.high), x.type)
    inside = round_to(np.clip(x.low + share * (x.high - x.low), x.low, x.high), x.type)
    return exactly(np.where(np.isfinite(x.value), inside, x.value), x.type)


def escapes(bound, found):
    if bound.value.shape != found.value.shape:
        return True
    y = found.value
    if y.dtype.kind in "Oc":
        return ((y != bound.value) & ~bound.uncertain & found.mask).any()
    inside = (bound.low <= y) & (y <= bound.high) | (y != y) & (bound.low != bound.low)
    return (~inside & bound.mask & found.mask).any()


def trial(case, width, position):
    """Whether a point of the box escapes the bound; None if the evaluator declines the box."""
    content, draws = case.load(), np.random.default_rng(zlib.crc32(case.name.encode()))
    graph, evaluator = content.model.graph, Evaluator.of(content.model)
    [node] = graph.node
    fed = zip(fed_inputs(graph), content.data_sets[0].inputs, strict=True)
    values = {info.name: known(x, declared_element_type(info.type)) for info, x in fed}
    values |= Constants(graph)
    chosen = [
        name for name in (node.input if position is None else node.input[position:][:1]) if name
    ]
    box = values | {name: boxed(values[name], width, draws) for name in chosen}
    try:
        bounds = evaluator.node(node, box)
    except Unjudgeable as error:
        cause = error.__cause__
        assert cause is None or isinstance(cause, ValueError | IndexError), (case.name, error)
        return None
    for sample in range(SAMPLES):
        point = {name: somewhere_in(x, draws, sample % 2) for name, x in box.items()}
        try:
            found = evaluator.node(node, point)
        except Unjudgeable:
            continue
        if any(map(escapes, estimates_in(bounds), estimates_in(found))):
            return True
    return False


def is_quick(case):
    slow = ("large", "long", "many", "heavy", "wide", "accumulator")
    ours = "official" not in case.tags and case.op_type not in ("", "Gradient")
    return ours and "control" not in case.tags and not any(word in case.name for word in slow)


def sampled(one_in):
    return [
        case
        for case in collect_test_case().values()
        if is_quick(case)
        and (
            case.name == f"test_cc_{case.op_type.lower()}"
            or zlib.crc32(case.name.encode()) % one_in == 0
        )
    ]


@pytest.mark.parametrize("one_in", [1000, pytest.param(20, marks=pytest.mark.exhaustive)])
def test_no_point_of_a_box_escapes_its_bound(one_in):
    cases, boxes = sampled(one_in), [(1e-4, None), (0.05, 0)]
    with np.errstate(all="ignore"):
        results = {(case.name, *box): trial(case, *box) for case in cases for box in boxes}
    assert not [key for key, escaped in results.items() if escaped]
    assert sum(escaped is False for escaped in results.values()) > 0.75 * len(results)
