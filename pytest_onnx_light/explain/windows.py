"""Runs of nodes with nothing exposed in between, so that a runtime's fusions and rewrites fire."""

from collections.abc import Iterator

from ..cases.evaluator import Known, Unjudgeable, expecting, is_loose
from .expecting import Expectation
from .survey import Survey

LONGEST = 32  # nodes that are not constant; longer than any usual fusion


def _window(survey: Survey, candidates: list[int]) -> tuple[list[int], dict[str, Known]]:
    """As many of them as leave the bounds tight, and all that those give."""
    parts, kept = survey.parts, list[int]()
    values: dict[str, Known] = {}

    def evaluated(position: int) -> dict[str, Known]:
        for name in (name for name in parts.reads[position] if name not in values):
            maker = parts.makers.get(name)
            quantized = maker is not None and parts.is_dequantizer(maker) and maker in judged
            values.update(
                evaluated(maker) if maker is not None and quantized else {name: survey.known(name)}
            )
        return survey.evaluator.node(parts.nodes[position], values)

    judged = survey.judged
    for position in candidates:
        try:
            found = evaluated(position)
        except (Unjudgeable, KeyError):
            break
        if len(kept) > 1 and any(map(is_loose, found.values())):
            break
        values |= found
        kept.append(position)
    return kept, values


def windows(survey: Survey) -> Iterator[tuple[list[int], Expectation]]:
    """Each begins in the middle of the one before."""
    parts, start, end = survey.parts, 0, 0
    varying = [
        i for i in sorted(survey.judged) if not parts.variable.isdisjoint(parts.made_by([i]))
    ]
    while end < len(varying) and start < len(varying):
        survey.effort.report(
            f"judging fusions, from node {varying[start] + 1:,} of {len(parts.nodes):,}"
        )
        kept, values = _window(survey, varying[start : start + LONGEST])
        if len(kept) > 1 and start + len(kept) > end:
            positions = parts.with_dequantizers(kept)
            model, feeds = parts.piece(positions, [survey.values])
            try:
                found = expecting(
                    model, feeds, [[values[info.name] for info in model.graph.output]]
                )
            except Unjudgeable:
                pass
            else:
                yield positions, Expectation(found.content, found.grounds)
        end = max(end, start + len(kept))
        start += max(1, len(kept) // 2)
