"""Finding the node at which a runtime parts from the C runtime, through `rt` alone."""

import os
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
import onnx

from ..core.case import Content, DataSet
from ..core.compare import compare_value
from ..core.contract import Answer, Runtime, copy_model
from ..core.criterion import Criterion
from ..core.element_types import widen
from ..core.judging import Asker, Direct, judge, judge_answer
from ..core.loading import ModelSource, load_model
from ..core.outcome import PASSED, Outcome, Verdict
from ..core.pretty import pretty_node
from ..core.values import Value, normalise
from ..registry.casefiles.export import write_case
from ..runtimes.spec import to_runtime
from .allowance import plain_criterion, typical_size
from .pieces import Dissection

WINDOW = 16  # nodes; longer than any usual fusion
VISIBLE = 1e-3  # rounding that has grown past this is worth reporting

_WRONG = Verdict(Outcome.WRONG)
Kind = Literal["kernel", "subgraph", "rounding"]
_MEANINGS = {
    "kernel": "This node fails alone, on trusted inputs.",
    "subgraph": "These nodes fail only together, as under a faulty fusion or rewrite:",
    "rounding": "This node is right alone, on trusted inputs: rounding has accumulated up to here.",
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

    def __str__(self) -> str:
        lines = [
            f"first divergence: node {self.index}: {pretty_node(self.node)}",
            _MEANINGS[self.kind],
        ]
        if self.kind == "subgraph":
            nodes = zip(self.indices, self.case.model.graph.node, strict=True)
            lines += [f"  {index}: {pretty_node(node)}" for index, node in nodes]
        return "\n".join([*lines, f"{self.outcome}: {self.differences}"])

    def save(self, folder: "str | os.PathLike[str]") -> Path:
        """Write the piece as a case folder, for --onnx-cases or a bug report."""
        write_case(Path(folder), self.case)
        return Path(folder)


def _smallest(items: list[int], shows: Callable[[list[int]], bool]) -> list[int]:
    """Drops runs of items, long and late ones first, for as long as the fault still shows."""
    size = len(items)
    while len(items) > 1:
        size, before = max(1, min(size, len(items)) // 2), len(items)
        for start in reversed(range(0, len(items), size)):
            rest = items[:start] + items[start + size :]
            if rest and shows(rest):
                items = rest
        if size == 1 and len(items) == before:
            break
    return items


def _differs(actual: Value, trusted: Value) -> bool:
    return compare_value(actual, trusted, plain_criterion(trusted)) is not None


class _Search:
    def __init__(self, asker: Asker, parts: Dissection) -> None:
        self.asker, self.parts = asker, parts
        self.positions = [i for i in range(len(parts.nodes)) if i not in parts.random]
        self._verdicts: dict[tuple[int, ...], Verdict] = {}

    def verdict(self, positions: Sequence[int]) -> Verdict:
        key = tuple(positions)
        if key not in self._verdicts:
            self._verdicts[key] = judge(self.parts.case(positions), self.asker) if key else PASSED
        return self._verdicts[key]

    def narrowed(self, positions: list[int], like: Verdict = _WRONG) -> Divergence | None:
        """The least of these nodes that still fail in that way, if together they do."""

        def shows(nodes: list[int]) -> bool:
            found = self.verdict(nodes)
            # A piece can raise or crash for reasons of its own, as when it has no inputs.
            same_cause = found.cause == like.cause or like.outcome is Outcome.WRONG
            return found.outcome is like.outcome and same_cause

        if not shows(positions):
            return None
        kept = _smallest(positions, shows)
        kind: Kind = "kernel" if len(kept) == 1 else "subgraph"
        return self._found(kind, kept, self.verdict(kept), self.parts.case(kept))

    def _found(self, kind: Kind, kept: list[int], verdict: Verdict, case: Content) -> Divergence:
        text = "\n".join(filter(None, (verdict.message, verdict.details)))
        return Divergence(
            kind, kept[-1], self.parts.nodes[kept[-1]], kept, verdict.outcome, text, case
        )

    def observe(self, exposed: bool) -> dict[str, Value] | Verdict:
        """The runtime's outputs by name; if `exposed`, every intermediate tensor is one."""
        parts, model = self.parts, copy_model(self.parts.model)
        outputs = {info.name for info in model.graph.output}
        for name in parts.made_by(range(len(parts.nodes))) if exposed else ():
            if name not in outputs and isinstance(parts.trusted[name], np.ndarray):
                model.graph.output.append(parts.declare(name))
        answer = self.asker.ask(model, parts.inputs)
        names = [info.name for info in model.graph.output]
        if isinstance(answer, Verdict):
            return answer
        if not isinstance(answer.outputs, list | tuple) or len(answer.outputs) != len(names):
            return Verdict(Outcome.WRONG, "count", f"it does not return the {len(names)} outputs")
        if answer.altered_input is not None:
            return Verdict(Outcome.WRONG, "altered input", "it alters an input")
        return dict(zip(names, answer.outputs, strict=True))

    def is_explained(self, position: int, seen: dict[str, Value]) -> bool:
        """Is the node's output right for the inputs that it got inside the runtime?"""
        parts = self.parts
        try:
            given = {name: normalise(seen[name]) for name in parts.reads[position] if name in seen}
            case = parts.case([position], ChainMap(given, parts.trusted))
        except (ValueError, TypeError):  # those inputs are already malformed
            return True
        outputs = [
            seen.get(info.name, parts.trusted[info.name]) for info in case.model.graph.output
        ]
        return case.judge(0, Answer(outputs)) is None

    def at_suspect(self, position: int) -> Divergence | None:
        earlier = [i for i in self.positions if i <= position]
        return (
            self.narrowed([position]) or self.narrowed(earlier[-WINDOW:]) or self.narrowed(earlier)
        )

    def windows(self) -> Iterator[list[int]]:
        """Overlapping runs of nodes, too short for rounding to hide a fault."""
        for start in range(0, max(len(self.positions) - WINDOW // 2, 1), WINDOW // 2):
            yield self.positions[start : start + WINDOW]

    def rounding(self, seen: dict[str, Value]) -> Divergence | None:
        """The first node at which the difference is plain to see."""
        parts = self.parts
        for position in self.positions:
            for name in (name for name in parts.made_by([position]) if name in seen):
                if found := self._visible(position, name, seen[name]):
                    return found
        return None

    def _visible(self, position: int, name: str, actual: Value) -> Divergence | None:
        parts, trusted = self.parts, self.parts.trusted[name]
        rtol = max(VISIBLE, 8 * plain_criterion(trusted).rtol)
        numeric = isinstance(trusted, np.ndarray) and trusted.dtype != object
        criterion = Criterion(rtol * (typical_size(widen(trusted)) if numeric else 1), rtol)
        if compare_value(actual, trusted, criterion) is None:
            return None
        kept = [i for i in self.positions if i <= position]
        model, inputs = parts.piece(kept)
        del model.graph.output[:]
        model.graph.output.append(parts.declare(name))
        case = Content(model, [DataSet(inputs, [trusted])], [[criterion]])
        return self._found("rounding", kept, judge_answer(case, 0, Answer([actual])), case)

    def run(self) -> Divergence | None:
        parts, whole = self.parts, self.observe(exposed=False)
        if isinstance(whole, Verdict):
            if found := self.narrowed(self.positions, whole):
                return found
            raise RuntimeError(f"the runtime fails on the model, but on no piece: {whole.message}")
        exposed = self.observe(exposed=True)
        seen = {} if isinstance(exposed, Verdict) else exposed
        for position in self.positions:
            names = [name for name in parts.made_by([position]) if name in seen]
            differs = any(_differs(seen[name], parts.trusted[name]) for name in names)
            if (
                differs
                and not self.is_explained(position, seen)
                and (found := self.at_suspect(position))
            ):
                return found
        if not any(_differs(value, parts.trusted[name]) for name, value in whole.items()):
            return None
        # Exposing the intermediates may have switched a faulty rewrite off.
        pieces = (self.narrowed(nodes) for nodes in (*self.windows(), self.positions))
        if found := next(filter(None, pieces), None):
            return found
        visible = None if parts.random else self.rounding(whole)
        return visible and (self.rounding(seen) or visible)


def find_divergence(
    asker: Asker, model: onnx.ModelProto, inputs: Sequence[Value]
) -> Divergence | None:
    return _Search(asker, Dissection(model, inputs)).run()


def first_divergence(rt: Runtime | str, model: ModelSource, *inputs: Value) -> Divergence | None:
    """The first node at which `rt` differs from the C runtime, or fails; None if they agree."""
    return find_divergence(Direct(to_runtime(rt)), load_model(model), inputs)
