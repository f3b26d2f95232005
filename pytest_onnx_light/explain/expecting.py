"""What a piece should give: by the evaluator, or for lack of an oracle, by the C runtime."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import onnx

from ..cases.evaluator import NoOracle, content_for
from ..core.case import Content, DataSet
from ..core.contract import Answer
from ..core.criterion import Criterion
from ..core.element_types import FLOAT32, type_of, widen
from ..core.outcome import Verdict
from ..core.values import Value
from ..reference.evaluator import ReferenceEvaluator

VISIBLE = 1e-3  # of a value, or of a typical one: far past any one node's rounding in float32
GROUNDS = {
    "text": "the specification's text",
    "ieee": "IEEE 754 and ordinary accuracy; the text does not speak of these values",
    "convention": "common practice, where the text is silent",
    "c": "the C runtime, to within 0.1%, since an operator has no oracle",
    "case": "the case's own expected values",
}
SMALL = 1 << 14  # elements, in all of a piece's inputs, for which tight bounds are quick


class Expectation(NamedTuple):
    content: Content
    grounds: frozenset[str]


def roughly(value: Value, share: float = VISIBLE) -> Criterion:
    """Within that share of each float, or of the median, which the values of a mask do not move."""
    if not isinstance(value, np.ndarray) or not type_of(value).is_float:
        return Criterion(share * FLOAT32.epsilon / VISIBLE, share)
    sizes = np.abs(widen(value))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    rtol = max(share, 8 * type_of(value).epsilon)
    return Criterion(rtol * float(np.median(sizes) if sizes.size else 0), rtol)


def by_c_runtime(model: onnx.ModelProto, inputs: Sequence[Value]) -> Content:
    outputs = ReferenceEvaluator(model).run_in_order(*inputs)
    return Content(model, [DataSet(list(inputs), outputs)], [list(map(roughly, outputs))])


def expect(model: onnx.ModelProto, inputs: Sequence[Value], tighten: bool = False) -> Expectation:
    """Raises ValueError, or NotImplementedError if the C runtime lacks the operator too."""
    tighten = tighten or sum(getattr(value, "size", 1) for value in inputs) < SMALL
    try:
        content, grounds, _ = content_for(model, [inputs], tighten=tighten)
    except NoOracle:
        if len(model.graph.node) > 1:  # over several nodes, nothing bounds the rounding
            raise
        return Expectation(by_c_runtime(model, inputs), frozenset(["c"]))
    return Expectation(content, grounds)


def ground_of(expected: Expectation, verdict: Verdict) -> str:
    """The firmest on which the answer is wrong. Only values can rest on more than the text."""
    content, grounds = expected
    if verdict.cause != "value" or not grounds:
        return "c" if "c" in grounds else "text"
    if "convention" in grounds:
        feeds = [data.inputs for data in content.data_sets]
        try:
            strict, grounds, _ = content_for(
                content.model, feeds, content.overrides, conventions=False
            )
        except ValueError:
            return "convention"
        if not strict.judge(verdict.position, Answer(verdict.answer)):
            return "convention"
    return min(grounds, default="text")
