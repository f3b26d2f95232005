"""Where the C runtime's time goes, measured in C."""

import io
import os
import statistics
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..core.errors import import_extra
from ..core.files import write_atomically
from ..core.loading import ModelSource
from ..core.pretty import aligned, duration, node_signature
from ..core.values import Value
from ..reference.evaluator import ReferenceEvaluator
from ..reference.hooks import Hooks
from ..reference.program import Block, Step

SHOWN_ROWS = 20
BAR_WIDTH = 30


class NodeTime(NamedTuple):
    place: str  # such as "node 3"
    name: str
    op_type: str
    signature: str
    seconds: float  # without the nodes of its subgraphs, which have entries of their own


@dataclass(frozen=True)
class Profile:
    """Prints as a table with bars; `plot` draws the same."""

    nodes: list[NodeTime]

    @property
    def seconds(self) -> float:
        return sum(node.seconds for node in self.nodes)

    @property
    def operators(self) -> dict[str, float]:
        """Seconds by operator, the slowest first."""
        totals: dict[str, float] = defaultdict(float)
        for node in self.nodes:
            totals[node.op_type] += node.seconds
        return dict(sorted(totals.items(), key=lambda item: -item[1]))

    def _panels(self) -> dict[str, list[tuple[str, float]]]:
        slowest = sorted(self.nodes, key=lambda node: -node.seconds)
        nodes = [
            (f"{n.place.removeprefix('node ')}: {n.signature}"[:60], n.seconds) for n in slowest
        ]
        return {"operator": list(self.operators.items()), "node": nodes}

    def __str__(self) -> str:
        total, lines = self.seconds or 1, []
        for title, rows in self._panels().items():
            table = [
                [name, duration(time), f"{time / total:.1%}", "#" * round(BAR_WIDTH * time / total)]
                for name, time in rows[:SHOWN_ROWS]
            ]
            lines += aligned([[title, "time", "share", ""], *table], left=(0, 3))
            lines += [f"... and {len(rows) - SHOWN_ROWS} more", ""] if rows[SHOWN_ROWS:] else [""]
        return "\n".join([*lines, f"total: {duration(self.seconds)}"])

    __repr__ = __str__

    def plot(self, path: "str | os.PathLike[str] | None" = None) -> Any:
        """A matplotlib Figure, which is also saved if a path is given."""
        panels = {title: rows[:SHOWN_ROWS] for title, rows in self._panels().items()}
        height = 1.2 + 0.28 * max(map(len, panels.values()))
        figure = import_extra("matplotlib.figure", "matplotlib", "A plot").Figure(
            figsize=(12, height), layout="constrained"
        )
        unit, scale = ("ms", 1e3) if self.seconds >= 1e-3 else ("microseconds", 1e6)
        for axes, (title, rows) in zip(figure.subplots(1, 2), panels.items(), strict=True):
            axes.barh(range(len(rows)), [scale * time for _, time in rows], color="#0072b2")
            axes.set_yticks(range(len(rows)), [name for name, _ in rows], parse_math=False)
            axes.set(xlabel=unit, title=f"Time by {title}")
            axes.invert_yaxis()
            axes.spines[["top", "right"]].set_visible(False)
        if path is not None:
            figure.savefig(picture := io.BytesIO(), format=Path(path).suffix[1:] or "png")
            write_atomically(Path(path), picture.getvalue())
        return figure


def profile(model: ModelSource, *inputs: Value, repeat: int = 5) -> Profile:
    """Each node's median time over `repeat` runs, after one to warm up."""
    if repeat < 1:
        raise ValueError(f"repeat must be at least 1, not {repeat}")
    evaluator = ReferenceEvaluator(model)
    evaluator.run_in_order(*inputs)
    runs = [Hooks(evaluator.program, timed=True) for _ in range(repeat)]
    for hooks in runs:
        evaluator.run_in_order(*inputs, hooks=hooks)

    def entry(step: Step) -> NodeTime:
        inner = [s.id for b in step.attributes.values() if isinstance(b, Block) for s in b.steps]
        own = statistics.median(h.seconds[step.id] - sum(h.seconds[i] for i in inner) for h in runs)
        node = step.proto
        return NodeTime(step.place, node.name, node.op_type, node_signature(node), max(own, 0.0))

    return Profile([entry(step) for step in evaluator.program.steps])
