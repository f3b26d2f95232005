"""Judging a graph pass: its result must be valid, fit in the model's place, and give its values."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import onnx

from ..core.case import Content
from ..core.compare import Mismatch
from ..core.contract import Answer, copy_model
from ..core.criterion import OWN_TOLERANCE, Tolerance
from ..core.graphs import model_graphs, model_nodes, opsets_of
from ..core.judging import Asker, judge
from ..core.outcome import FAILURES, LONGEST_MESSAGE, NOT_RUN, PASSED, Outcome, Verdict
from ..core.pretty import printable
from ..core.validity import invalidity
from .interface import interface_change
from .shapes import false_statement, measure

BEFORE = "before it:"  # ends the details of a wrong result; the case's model is shown next
_NOTES = ("name", "doc_string", "metadata_props")


@dataclass(frozen=True)
class _Rewritten(Content):
    """The original still judges, since a case in pieces takes expected values from its model."""

    original: Content = field(kw_only=True)

    @classmethod
    def of(cls, case: Content, model: onnx.ModelProto) -> "_Rewritten":
        return cls(model, case.data_sets, case.criteria, case.overrides, case.refill, original=case)

    def judge(self, position: int, answer: Answer, *tolerance: Any, **more: Any) -> Mismatch | None:
        return self.original.judge(position, answer, *tolerance, **more)


def _computation(model: onnx.ModelProto) -> tuple[object, ...]:
    """Without what tools rewrite merely by loading and saving a model: names, notes and shapes."""
    model = copy_model(model)
    for graph in model_graphs(model):
        for name in (*_NOTES, "value_info"):
            graph.ClearField(name)
        for info in (*graph.input, *graph.output):
            info.ClearField("type")
    for node in list(model_nodes(model)):
        for name in _NOTES:
            node.ClearField(name)
        node.domain = node.domain  # an empty field and an absent one are alike
        node.attribute.sort(key=lambda attribute: attribute.name)
    parts = (part.SerializeToString(deterministic=True) for part in (model.graph, *model.functions))
    return opsets_of(model).get(""), *parts


def _lost_function(before: onnx.ModelProto, after: onnx.ModelProto) -> str:
    """onnx's checker takes a call of one for a custom operator."""
    old, new = ({(f.domain, f.name) for f in model.functions} for model in (before, after))
    calls = (node for node in model_nodes(after) if (node.domain, node.op_type) in old - new)
    return next((f"it calls the function {n.op_type!r}, which it has dropped" for n in calls), "")


def _rewritten(before: onnx.ModelProto, after: onnx.ModelProto) -> tuple[str, ...]:
    old, new = (Counter(node.op_type for node in model_nodes(model)) for model in (before, after))
    return tuple(sorted(map(printable, old - new)))


def _excused(why: str, verdict: Verdict) -> Verdict:
    return Verdict(Outcome.UNSUPPORTED, "runtime", f"{why} ({verdict.outcome}: {verdict.message})")


def _values(
    before: Content, after: Content, runtime: Asker, arbiter: Callable[[], Asker], limit: Tolerance
) -> Verdict:
    verdict = judge(after, runtime, limit)
    if verdict is PASSED or verdict.cause in NOT_RUN:
        return verdict
    without = judge(before, runtime, limit)
    if without.cause in NOT_RUN:
        return without
    if without is not PASSED:
        return _excused("the runtime cannot do this case even without the pass", without)
    if verdict.outcome not in FAILURES:
        return _excused("the runtime declines the pass's result", verdict)
    if judge(after, arbiter(), limit) is PASSED:
        return _excused("the result is right on the C runtime, but not on this one", verdict)
    if verdict.outcome is Outcome.WRONG:
        return replace(verdict, cause="value", message=f"the values changed: {verdict.message}")
    message = f"the result is invalid: it does not run ({verdict.outcome}: {verdict.message})"
    return Verdict(Outcome.WRONG, "invalid", message, verdict.details, run=verdict.run)


def _false_output_shape(before: Content, after: Content) -> str | None:
    for data, criteria in zip(before.data_sets, before.criteria, strict=True):
        outputs = zip(after.model.graph.output, data.outputs, criteria, strict=True)
        real = {info.name: measure(y) for info, y, criterion in outputs if not criterion.any_shape}
        if not false_statement(before.model.graph.output, real) and (
            found := false_statement(after.model.graph.output, real)
        ):
            return found
    return None


def judge_pass(
    content: Content,
    tool: Asker,
    runtime: Asker,
    arbiter: Callable[[], Asker],
    tolerance: Tolerance = OWN_TOLERANCE,
) -> Verdict:
    """`arbiter` gives the C runtime, which clears a pass whose result only `runtime` gets wrong."""
    answer = tool.ask(content.model, [])
    if isinstance(answer, Verdict):
        if answer.outcome is Outcome.ERROR and (complaint := invalidity(content.model)):
            return Verdict(Outcome.UNSUPPORTED, "invalid case", f"the case is invalid: {complaint}")
        return answer
    data, complaint = answer.outputs
    after = _Rewritten.of(content, onnx.ModelProto.FromString(data))
    if after.model == content.model:
        return replace(PASSED, changed=False)
    complaint = complaint or _lost_function(content.model, after.model)
    if change := interface_change(content.model, after.model):
        verdict = Verdict(Outcome.WRONG, "interface", f"the interface changed: {change}")
    elif complaint and not invalidity(content.model):
        message = f"the result is invalid: {complaint[:LONGEST_MESSAGE]}"
        verdict = Verdict(Outcome.WRONG, "invalid", message)
    else:
        verdict = _values(content, after, runtime, arbiter, tolerance)
        if verdict is PASSED and (untrue := _false_output_shape(content, after)):
            verdict = Verdict(Outcome.WRONG, "interface", f"the interface changed: {untrue}")
    if verdict.outcome is Outcome.WRONG:
        shown = f"{verdict.details}\n\nafter the pass:\n{after.model_text()}\n\n{BEFORE}"
        verdict = replace(verdict, details=shown.strip())
    changed = _computation(after.model) != _computation(content.model)
    return replace(verdict, changed=changed, rewritten=_rewritten(content.model, after.model))
