"""Each node, judged on the inputs that it had inside the runtime."""

from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from ..cases.evaluator import (
    Evaluator,
    Initializers,
    Known,
    NoOracle,
    Unjudgeable,
    as_shown,
    criterion_for,
    describe_node,
    known,
    plain,
)
from ..core.compare import compare_value
from ..core.criterion import Criterion
from ..core.graphs import declared_element_type, fed_inputs
from ..core.values import Value, normalise
from .expecting import by_c_runtime
from .limits import Effort
from .pieces import Anatomy


@dataclass
class Gaps:
    """What a search could not judge by the oracles. Each entry names a node or an output."""

    by_c_runtime: list[str] = field(default_factory=list)
    undefined: list[str] = field(default_factory=list)  # any result is right, or none is
    unjudged: list[str] = field(default_factory=list)  # there is a right result, but no judge

    def lines(self, most: int = 5) -> list[str]:
        lines = []
        for heading, entries in [
            ("judged by the C runtime, to within 0.1%, for lack of an oracle", self.by_c_runtime),
            ("not judged, since no one result is right", self.undefined),
            ("not judged", self.unjudged),
        ]:
            if distinct := list(dict.fromkeys(entries)):
                lines += [f"{heading}:", *(f"  {entry}" for entry in distinct[:most])]
                lines += [f"  and {len(distinct) - most} more"] * (len(distinct) > most)
        return lines


class Survey:
    """`values` fills as the nodes are visited: with the runtime's own, where those are right."""

    def __init__(self, parts: Anatomy, inputs: Sequence[Value], gaps: Gaps, effort: Effort) -> None:
        self.parts, self.gaps, self.effort = parts, gaps, effort
        graph = parts.model.graph
        self._own: dict[str, Value] = dict(zip(parts.fed, inputs, strict=True))
        self.values: Mapping[str, Value] = ChainMap(self._own, Initializers(graph))  # type: ignore[arg-type]
        self.evaluator = Evaluator.of(parts.model, tighten=False)
        self._types = {info.name: declared_element_type(info.type) for info in fed_inputs(graph)}
        self.criteria: dict[str, tuple[Value, Criterion]] = {}  # of the model's outputs
        self.judged: set[int] = set()  # the nodes that the evaluator has a result for
        self.failures: list[str] = []  # of nodes to which neither it nor the C runtime gives one

    def known(self, name: str) -> Known:
        return known(self.values[name], self._types.get(name))

    def _expected(self, position: int, blur: bool = False) -> dict[str, tuple[Value, Criterion]]:
        parts = self.parts
        inputs = {name: self.known(name) for name in parts.reads[position]}
        if blur:
            inputs = {n: as_shown(x) if n in parts.makers else x for n, x in inputs.items()}
        node = parts.nodes[position]
        others = {n: self.known(n) for n in self.values} if node.op_type == "Gradient" else {}
        found = self.evaluator.node(node, others | inputs, parts.nodes)
        return {name: (plain(y), criterion_for(y)) for name, y in found.items()}

    def _by_other_means(
        self, position: int, error: Unjudgeable
    ) -> dict[str, tuple[Value, Criterion]]:
        model, [inputs] = self.parts.piece([position], [self.values])
        try:
            content = by_c_runtime(model, inputs)
        except (ValueError, RuntimeError, MemoryError):
            self.gaps.unjudged.append(str(error))
            self.failures += [] if isinstance(error, NoOracle) else [str(error)]
            return {}
        names, [(_, outputs)] = [info.name for info in model.graph.output], content.data_sets
        if isinstance(error, NoOracle):
            self.gaps.by_c_runtime.append(describe_node(self.parts.nodes[position]))
            return dict(zip(names, zip(outputs, content.criteria[0], strict=True), strict=True))
        self.gaps.unjudged.append(str(error))
        self._own.update(zip(names, outputs, strict=True))
        return {}

    def _visit(self, position: int) -> dict[str, tuple[Value, Criterion]]:
        node = self.parts.nodes[position]
        if missing := [name for name in self.parts.reads[position] if name not in self.values]:
            self.gaps.unjudged.append(f"{describe_node(node)}: {missing[0]!r} is not known")
            return {}
        try:
            expected = self._expected(position)
        except Unjudgeable as error:
            return self._by_other_means(position, error)
        if expected and all(_is_free(criterion) for _, criterion in expected.values()):
            self.gaps.undefined.append(describe_node(node))
        self.judged.add(position)
        return expected

    def _agrees(
        self, expected: Mapping[str, tuple[Value, Criterion]], seen: Mapping[str, Value]
    ) -> bool:
        return not any(compare_value(seen[name], *pair) for name, pair in expected.items())

    def suspects(self, seen: Mapping[str, Value]) -> Iterator[tuple[int, bool]]:
        """The nodes that were not seen to be right, and whether they were seen to be wrong."""
        parts = self.parts
        unshown: set[str] = set()  # values for which the runtime's own could not be taken
        for position in range(len(parts.nodes)):
            self.effort.report(f"judging node {position + 1:,} of {len(parts.nodes):,}")
            expected, names = self._visit(position), parts.made_by([position])
            in_view = all(name in seen for name in names) and unshown.isdisjoint(
                parts.reads[position]
            )
            right = in_view and self._agrees(expected, seen)
            if in_view and not right:
                with suppress(Unjudgeable):
                    right = self._agrees(self._expected(position, blur=True), seen)
            self.criteria |= {n: pair for n, pair in expected.items() if n in parts.outputs}
            for name in names:
                if name in seen and (
                    name not in expected or _is_alike(seen[name], expected[name][0])
                ):
                    self._own[name] = normalise(seen[name])
                    continue
                unshown.add(name)
                if name in expected:
                    self._own[name] = expected[name][0]
            if expected and not right:
                yield position, in_view


def _is_free(criterion: Criterion) -> bool:
    """Does any value pass? A property, such as a distribution, is not checked here."""
    mask = criterion.judged
    return bool(criterion.property or (mask is not None and mask.size and not mask.any()))


def _is_alike(actual: Value, expected: Value) -> bool:
    """In kind, type and shape."""
    mismatch = compare_value(actual, expected, Criterion(property="any"))
    return mismatch is None or mismatch.cause == "value"
