"""From what the evaluator knows to what a case expects."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import onnx

from pytest_onnx_light.core.arithmetic import ieee_arithmetic
from pytest_onnx_light.core.case import Content, DataSet
from pytest_onnx_light.core.criterion import Criterion
from pytest_onnx_light.core.element_types import Array
from pytest_onnx_light.core.graphs import fed_inputs
from pytest_onnx_light.core.rounding import narrow, round_to
from pytest_onnx_light.core.values import Value

from .calls import Unjudgeable
from .drift import finite, looseness
from .estimates import Estimate, Known, estimates_in, plain
from .graphs import Evaluator

# These checks read nothing but the output itself.
_SELF_CONTAINED = {"uniform", "normal", None}


def _of_floats(y: Estimate) -> Criterion:
    """A runtime that keeps more precision rounds at the end, and so do the bounds."""
    expected, low, high = (round_to(part, y.type) for part in (y.value, y.low, y.high))
    below, above = np.where(low == expected, 0, expected - low), high - expected
    above = np.where(high == expected, 0, above)
    near, far = np.minimum(below, above), np.maximum(below, above)
    settled = np.isfinite(far) | (np.isnan(low) & np.isnan(high) & np.isnan(expected))
    judged, near, far = y.mask & settled, finite(near), finite(far)
    # A step that may be taken to one side is a second answer, not an error allowed to both.
    steps = (far > 1024 * near) & (far > np.abs(finite(expected)).max(initial=0) / 1024)
    other = narrow(np.where(steps, np.where(below > above, low, high), expected), y.type)
    atol = np.where(steps, far / 2, far) * (1 + 2.0**-40)
    return Criterion(
        atol if atol.any() else 0.0,
        judged=None if judged.all() else np.asarray(judged),
        alternative=other if steps.any() else None,
    )


def _of_tensor(y: Estimate) -> Criterion:
    if y.low is y.high or y.exact:
        return Criterion(judged=y.judged)
    if y.type.is_float:
        return _of_floats(y)
    if y.type.is_inexact:
        return Criterion(finite(abs(y.high - y.low)), judged=y.judged)
    if y.value.dtype == object:
        return Criterion(judged=~y.uncertain)
    if y.value.dtype == bool:  # both answers are all that there are
        return Criterion(judged=np.asarray(~y.uncertain))
    judged = y.mask & (y.high - y.low <= 1)
    other = np.where(judged, np.where(y.low == y.value, y.high, y.low), y.value)
    mask = None if judged.all() else np.asarray(judged)
    return Criterion(judged=mask, alternative=narrow(other, y.type))


def criterion_for(y: Known, alone: bool = False) -> Criterion:
    """How a runtime's value is judged. `alone`: the model is just the node that gives it."""
    with np.errstate(all="ignore"):
        if isinstance(y, Estimate):
            if y.criterion and (alone or y.criterion.property in _SELF_CONTAINED):
                return y.criterion
            return _of_tensor(y)
        # One criterion serves all the items of a container.
        criteria = [_of_tensor(item) for item in estimates_in(y)]
    if any(c.judged is not None for c in criteria):
        raise Unjudgeable("it is a container, of which some elements may be anything")
    atol = 0.0
    for item, criterion in zip(estimates_in(y), criteria, strict=True):
        if criterion.alternative is not None and not item.type.is_float:
            raise Unjudgeable("it is a container, of which some elements have two right values")
        sides = 1 if criterion.alternative is None else 2
        atol = max(atol, sides * float(np.max(criterion.atol, initial=0)))
    return Criterion(atol)


def _tight(y: Estimate, share: float) -> Array:
    if not y.type.is_float:
        return np.asarray(y.mask & ~y.uncertain if y.value.dtype.kind in "bOc" else y.radius <= 1)
    sizes = np.abs(finite(y.value))
    typical = np.median(sizes[sizes > 0]) if sizes.any() else 1.0
    return np.asarray(y.radius <= max(share, 64 * y.type.epsilon) * np.maximum(sizes, typical))


def power_of(y: Known, share: float = 0.01) -> float:
    """The part of the elements that is judged to within that share of its size, or the typical."""
    items = list(estimates_in(y))
    count = sum(item.value.size for item in items)
    with np.errstate(all="ignore"):
        return sum(int(_tight(item, share).sum()) for item in items) / count if count else 1.0


def is_loose(y: Known, share: float = 0.002) -> bool:
    """Is a typical bound wider than that share of a typical value? Quicker than `power_of`."""
    for item in (item for item in estimates_in(y) if not item.exact):
        if not item.type.is_float:
            if item.uncertain.mean() > 0.25:
                return True
        elif item.mask.mean() < 0.5 or looseness(item.value, item.radius) > max(
            share, 64 * item.type.epsilon
        ):
            return True
    return False


class Evaluated(NamedTuple):
    content: Content
    grounds: frozenset[str]  # of "ieee" and "convention": the tags that the case needs
    outputs: list[list[Known]]  # for each data set


def _is_alone(graph: onnx.GraphProto) -> bool:
    """Are the model's inputs and outputs those of its one node, in order?"""
    fed, given = [info.name for info in fed_inputs(graph)], [info.name for info in graph.output]
    return [(list(node.input), list(node.output)) for node in graph.node] == [(fed, given)]


def content_for(
    model: onnx.ModelProto,
    feeds: Sequence[Sequence[Value]],
    overrides: Sequence[Mapping[str, Value]] = (),
    **options: Any,
) -> Evaluated:
    """A data set for each list of inputs. The options are the Evaluator's. Raises Unjudgeable."""
    evaluator, graph = Evaluator.of(model, **options), model.graph
    replaced = overrides or [{}] * len(feeds)
    found = [evaluator.run(graph, *pair) for pair in zip(feeds, replaced, strict=True)]
    content, grounds, _ = expecting(model, feeds, found)
    return Evaluated(replace(content, overrides=overrides), grounds, found)


@ieee_arithmetic()
def expecting(
    model: onnx.ModelProto, feeds: Sequence[Sequence[Value]], found: list[list[Known]]
) -> Evaluated:
    """The same, from outputs that are already evaluated."""
    alone = _is_alone(model.graph)
    criteria: list[list[Criterion]] = []
    for outputs in found:
        criteria.append([])
        for info, y in zip(model.graph.output, outputs, strict=True):
            try:
                criteria[-1].append(criterion_for(y, alone))
            except Unjudgeable as error:
                raise Unjudgeable(f"the output {info.name!r}: {error}") from None
    data = [DataSet(list(inputs), plain(ys)) for inputs, ys in zip(feeds, found, strict=True)]
    grounds = frozenset[str]().union(*(y.grounds for y in estimates_in(found) if y.mask.any()))
    return Evaluated(Content(model, data, criteria), grounds, found)
