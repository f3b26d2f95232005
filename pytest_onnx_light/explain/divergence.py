"""Finding the node at which a runtime goes wrong, through `rt` alone.

Whatever raises a suspicion, only a piece that fails as a case of its own is reported.
"""

import os
import warnings
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Literal

import numpy as np
import onnx
from onnx import helper

from ..cases.evaluator import describe_node
from ..core.arithmetic import ieee_arithmetic
from ..core.case import Content, DataSet
from ..core.compare import compare_value
from ..core.contract import Answer, Runtime, copy_model
from ..core.criterion import Criterion
from ..core.element_types import type_of
from ..core.judging import Asker, judge, judge_answer
from ..core.loading import ModelSource, load_model
from ..core.outcome import PASSED, Outcome, Verdict
from ..core.pretty import pretty_node
from ..core.values import Value, copy_value, is_identical
from ..reference.evaluator import ReferenceEvaluator
from ..registry.casefiles.export import write_case
from ..registry.evaluated import checked_inputs
from ..runtimes.spec import to_runtime
from ..verdict.in_process import InProcess
from .expecting import GROUNDS, VISIBLE, Expectation, expect, ground_of, roughly
from .limits import Effort, fails_alike, impatient
from .pieces import Anatomy, fewest
from .survey import Gaps, Survey
from .windows import LONGEST, windows

# In 16 bits or quantized, honest runs of a deep model part by a few percent.
GROSS = 0.5
MOST_DOUBTS = 8  # nodes that look wrong in the whole, around which larger pieces are tried
_STEPS = {"QuantizeLinear", "DynamicQuantizeLinear", "QLinearConv", "QLinearMatMul"}
_WRONG = Verdict(Outcome.WRONG)
Kind = Literal["kernel", "subgraph", "rounding"]
_MEANINGS = {
    "kernel": "This node fails alone.",
    "subgraph": "These nodes fail only together, as under a faulty fusion or rewrite:",
    "rounding": "This is no fault: every piece is right, but by this node rounding has grown "
    "into a visible difference from the C runtime.",
}


@dataclass(frozen=True)
class Divergence:
    kind: Kind
    index: int  # of `node` in the graph
    node: onnx.NodeProto = field(repr=False)
    indices: list[int]  # of all the nodes in `case`
    outcome: Outcome  # of `case` on the runtime
    differences: str
    case: Content = field(repr=False)  # the smallest piece that shows it
    ground: str = "text"  # of a wrong answer: or "ieee", "convention", or "c" for the C runtime
    verdict: Verdict = field(default=_WRONG, repr=False)

    def __str__(self) -> str:
        place = f"node {self.index}: {pretty_node(self.node)}"
        lines = [f"first divergence: {place}", _MEANINGS[self.kind]]
        if self.outcome is Outcome.UNSUPPORTED:
            what = "this node." if self.kind == "kernel" else "these nodes together:"
            lines = [f"declined at {place}", f"No answer was judged: the runtime declines {what}"]
        if self.kind == "subgraph":
            nodes = zip(self.indices, self.case.model.graph.node, strict=True)
            lines += [f"  {index}: {pretty_node(node)}" for index, node in nodes]
        lines.append(f"{self.outcome}: {self.differences}")
        if self.outcome is Outcome.WRONG and self.kind != "rounding":
            lines.append(f"ground: {GROUNDS[self.ground]}")
        return "\n".join(lines)

    def save(self, folder: "str | os.PathLike[str]") -> Path:
        """Write the piece as a case folder, for --onnx-cases or a bug report."""
        write_case(Path(folder), self.case, frozenset([self.ground]) & {"ieee", "convention"})
        return Path(folder)


class _Search:
    def __init__(
        self, asker: Asker, model: onnx.ModelProto, inputs: list[Value], gaps: Gaps, effort: Effort
    ) -> None:
        self.asker, self.inputs, self.gaps, self.effort = asker, inputs, gaps, effort
        self.parts = Anatomy(model)
        self.survey = Survey(self.parts, inputs, gaps, effort)

    def piece(self, positions: Sequence[int]) -> tuple[onnx.ModelProto, list[Value]]:
        parts = self.parts
        model, [inputs] = parts.piece(parts.with_dequantizers(positions), [self.survey.values])
        return model, inputs

    def trial(self, positions: Sequence[int], like: Verdict, tighten: bool = False) -> Verdict:
        """A piece that cannot be made or judged passes. Only a wrong answer needs the evaluator."""
        try:
            model, inputs = self.piece(positions)
            wrong = like.outcome is Outcome.WRONG
            content = expect(model, inputs, tighten).content if wrong else None
        except (ValueError, RuntimeError, KeyError):
            return PASSED
        if content:
            return judge(content, self.asker)
        answer = self.asker.ask(model, inputs)
        return answer if isinstance(answer, Verdict) else PASSED

    def narrowed(
        self, positions: list[int], like: Verdict = _WRONG, tighten: bool = False
    ) -> Divergence | None:
        """The least of these nodes that still fail in that way, if together they do."""
        if not fails_alike(verdict := self.trial(positions, like, tighten), like):
            return None
        return self.least(positions, verdict, tighten)

    def least(self, positions: list[int], verdict: Verdict, tighten: bool = False) -> Divergence:
        positions = self.parts.with_dequantizers(positions)
        verdicts = {tuple(positions): verdict}

        def shows(nodes: list[int]) -> bool:
            if (key := tuple(nodes)) not in verdicts and not self.effort.is_spent():
                self.effort.report(f"narrowing down: trying {len(nodes):,} of the nodes")
                verdicts[key] = self.trial(nodes, verdict, tighten)
            return fails_alike(verdicts.get(key, PASSED), verdict)

        with impatient(self.asker, verdict):
            kept = fewest(positions, shows)
        found = verdicts[tuple(kept)]
        if verdict.outcome is Outcome.TIMEOUT and kept != positions:
            with self.effort.paused():
                found = self.trial(kept, verdict)
            kept, found = (kept, found) if fails_alike(found, verdict) else (positions, verdict)
        expected = self._expectation(kept, tighten)
        kept = self.parts.with_dequantizers(kept)
        divergence = self._found(
            "kernel" if len(kept) == 1 else "subgraph", kept, found, expected.content
        )
        return replace(divergence, ground=ground_of(expected, found))

    def _expectation(self, positions: list[int], tighten: bool) -> Expectation:
        model, inputs = self.piece(positions)
        with suppress(ValueError, RuntimeError):
            return expect(model, inputs, tighten)
        # It fails before it answers, so any answer will do.
        names = [info.name for info in model.graph.output]
        outputs = [self.survey.values.get(name, np.zeros(0, np.float32)) for name in names]
        criteria = [Criterion(judged=np.zeros(np.shape(y), bool)) for y in outputs]
        return Expectation(Content(model, [DataSet(inputs, outputs)], [criteria]), frozenset())

    def _found(self, kind: Kind, kept: list[int], verdict: Verdict, case: Content) -> Divergence:
        text = "\n".join(filter(None, (verdict.message, verdict.details)))
        node = self.parts.nodes[kept[-1]]
        return Divergence(kind, kept[-1], node, kept, verdict.outcome, text, case, verdict=verdict)

    def observe(self, model: onnx.ModelProto, inputs: list[Value]) -> dict[str, Value] | Verdict:
        """The runtime's outputs by name."""
        answer, names = self.asker.ask(model, inputs), [info.name for info in model.graph.output]
        if isinstance(answer, Verdict):
            return answer
        if not isinstance(answer.outputs, list | tuple) or len(answer.outputs) != len(names):
            return Verdict(Outcome.WRONG, "count", f"it does not return the {len(names)} outputs")
        if answer.altered_input is not None:
            return Verdict(Outcome.WRONG, "altered input", "it alters an input")
        return dict(zip(names, copy_value(answer.outputs), strict=True))

    def intermediates(self) -> dict[str, Value]:
        """All that the runtime will show. Not every one takes outputs that have no type."""
        parts = self.parts
        inner = [name for name in parts.makers if name not in parts.outputs]
        typed = [n for n in inner if n in parts.inferred and parts.inferred[n].WhichOneof("value")]
        tensors = [name for name in typed if parts.inferred[name].HasField("tensor_type")]
        for names in dict.fromkeys(map(tuple, (inner, typed, tensors))):
            self.effort.report("running the model with its intermediates as outputs")
            model = copy_model(parts.model)
            types = (parts.inferred.get(name, onnx.TypeProto()) for name in names)
            model.graph.output.extend(map(helper.make_value_info, names, types))
            for info in model.graph.output:
                if not info.type.WhichOneof("value"):
                    info.ClearField("type")
            if not isinstance(seen := self.observe(model, self.inputs), Verdict):
                return seen
        return {}

    def contexts(self, position: int) -> Iterator[list[int]]:
        """The node, with ever more of those that lead to it."""
        nodes, edge = {position}, [position]
        for size in (4, 12, LONGEST * 2):
            while edge and len(nodes) < size:
                makers = {self.parts.makers.get(name) for name in self.parts.reads[edge.pop(0)]}
                edge += (more := sorted(self.survey.judged & makers - nodes))
                nodes.update(more)
            yield sorted(nodes)
            if not edge:
                break

    def in_context(self, position: int, tighten: bool = False) -> Divergence | None:
        pieces = (self.narrowed(nodes, tighten=tighten) for nodes in self.contexts(position))
        return next(filter(None, pieces), None)

    def is_fused_rightly(self, position: int, seen: dict[str, Value]) -> bool:
        """A runtime may show the inputs of a node, and yet compute it from theirs."""
        for nodes in islice(self.contexts(position), 2):
            with suppress(ValueError, RuntimeError, KeyError):
                content = expect(*self.piece(nodes)).content
                outputs = [seen[info.name] for info in content.model.graph.output]
                if not content.judge(0, Answer(outputs)):
                    return True
        return False

    def failing(self, whole: Verdict) -> Divergence:
        """The runtime gives no answer, or none that can be read."""
        for _ in self.survey.suspects({}):
            pass
        if self.survey.failures:
            raise ValueError(f"the model has no result on these inputs: {self.survey.failures[0]}")
        everything = list(range(len(self.parts.nodes)))
        with impatient(self.asker, whole):
            verdict = self.trial(everything, whole)
        if not fails_alike(verdict, whole):
            raise RuntimeError(f"the runtime fails on the model, but on no piece: {whole.message}")
        return self.least(everything, whole if whole.outcome is Outcome.TIMEOUT else verdict)

    def node_by_node(self, seen: dict[str, Value]) -> Divergence | None:
        doubts = 0
        for position, looked_wrong in self.survey.suspects(seen):
            if (verdict := self.trial([position], _WRONG)).outcome is Outcome.WRONG:
                return self.least([position], verdict)
            name = describe_node(self.parts.nodes[position])
            if looked_wrong and not self.is_fused_rightly(position, seen):
                if (doubts := doubts + 1) <= MOST_DOUBTS and (found := self.in_context(position)):
                    return found
                self.gaps.unjudged.append(f"{name}: it looks wrong in the whole, but in no piece")
            elif not looked_wrong and verdict is not PASSED:
                self.gaps.unjudged.append(
                    f"{name}: alone it is {verdict.outcome}: {verdict.message}"
                )
        return None

    def fused(self) -> Divergence | None:
        for positions, (content, _) in windows(self.survey):
            if (verdict := judge(content, self.asker)).outcome is Outcome.WRONG:
                return self.least(positions, verdict)
        # Loose bounds can still show a gross fault.
        short = 1 < len(self.survey.judged) <= LONGEST
        return self.narrowed(sorted(self.survey.judged)) if short else None

    def is_coarse(self) -> bool:
        arrays = (self.survey.values.get(name) for name in self.parts.makers)
        types = {type_of(x) for x in arrays if isinstance(x, np.ndarray)}
        operators = {node.op_type for node in self.parts.nodes}
        return any(t.is_float and t.bits < 32 for t in types) or bool(operators & _STEPS)

    def parted(self, outputs: dict[str, Value], share: float) -> list[str]:
        """Those that are visibly not what they are when each node is right."""
        right = self.survey.values
        return [
            name
            for name, value in outputs.items()
            if name in right and compare_value(value, right[name], roughly(right[name], share))
        ]

    def long_fusion(self, name: str, share: float) -> Divergence | None:
        """Exposing the intermediates changes an output, and no window shows why."""
        everything = list(range(len(self.parts.nodes)))

        def has_parted(position: int) -> bool:
            self.effort.report(f"looking for a long fusion, up to node {position + 1:,}")
            outputs = self.observe(*self.piece(everything[: position + 1]))
            return not isinstance(outputs, Verdict) and bool(self.parted(outputs, share))

        position = min(bisect_left(everything, True, key=has_parted), everything[-1])
        if found := self.in_context(position, tighten=True):
            return found
        self.gaps.unjudged.append(
            f"the output {name!r}: with nothing exposed it changes by over {share:.1%}, from "
            f"{describe_node(self.parts.nodes[position])} on, where the bounds are too loose to "
            "tell a faulty fusion from rounding"
        )
        return None

    def rounding(self, seen: dict[str, Value]) -> Divergence | None:
        """Where an output has visibly parted from the C runtime's, the first node that has."""
        parts, feeds = self.parts, dict(zip(self.parts.fed, self.inputs, strict=True))
        try:
            other = ReferenceEvaluator(parts.model).run(None, feeds, intermediate=True)
        except (ValueError, RuntimeError, MemoryError):
            return None

        def differs(name: str) -> bool:
            return name in seen and bool(
                compare_value(seen[name], other[name], roughly(other[name]))
            )

        if not any(map(differs, parts.outputs & parts.makers.keys())):
            return None
        name = next(filter(differs, parts.makers))
        kept = list(range(parts.makers[name] + 1))
        model, [inputs] = parts.piece(kept, [other])
        del model.graph.output[:]
        model.graph.output.append(parts.declare(name, [other]))
        case = Content(model, [DataSet(inputs, [other[name]])], [[roughly(other[name])]])
        found = self._found("rounding", kept, judge_answer(case, 0, Answer([seen[name]])), case)
        return replace(found, ground="c")

    def run(self) -> Divergence | None:
        whole = self.observe(self.parts.model, self.inputs)
        if isinstance(whole, Verdict):
            return self.failing(whole)
        seen = self.intermediates()
        if found := self.node_by_node(seen):
            return found
        coarse, random = self.is_coarse(), bool(self.gaps.undefined)
        # An output that is the same, or right for its node's exposed inputs, needs no more.
        checks = self.survey.criteria
        changed = {
            name: value
            for name, value in whole.items()
            if not is_identical(value, seen.get(name))
            and (not seen or name not in checks or compare_value(value, *checks[name]))
        }
        if changed and (found := self.fused()):
            return found
        share = GROSS if coarse else VISIBLE
        if not random and (names := self.parted(changed, share)):
            return self.long_fusion(names[0], share)
        return None if coarse or random else self.rounding(seen)


@ieee_arithmetic()
def find_divergence(
    asker: Asker,
    model: onnx.ModelProto,
    inputs: Sequence[Value],
    gaps: Gaps | None = None,
    effort: Effort | None = None,
) -> Divergence | None:
    """`gaps` gathers what the oracles could not judge."""
    values = checked_inputs(model, inputs)
    return _Search(asker, model, values, gaps or Gaps(), effort or Effort()).run()


def first_divergence(rt: Runtime | str, model: ModelSource, *inputs: Value) -> Divergence | None:
    """The first node at which `rt` is wrong, or fails. With None, it warns of what has no judge."""
    gaps = Gaps()
    found = find_divergence(InProcess(to_runtime(rt)), load_model(model), inputs, gaps)
    if found is None and (gaps.unjudged or gaps.by_c_runtime):
        warnings.warn("\n".join(gaps.lines()), stacklevel=2)
    return found
