"""Several reports as one: shards join, and runs stand side by side."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from ..core.errors import ConfigurationError
from .results import Report
from .shards import UNRECORDED, held_shards, inferred_parts, missing_shards, was_cut_short

Source = tuple[Path, Report]


def side_by_side(sources: Sequence[Source]) -> Report:
    """A runtime that repeats cases already there is renamed after its file."""
    merged = Report()
    taken: set[tuple[object, ...]] = set()
    for path, report in sources:
        names = {}
        for runtime, facts in report.runtimes.items():
            results, name = report.of(runtime), runtime
            while any((name, *result.key[1:]) in taken for result in results):
                name = f"{name} ({path.stem})"
            names[runtime] = name
            merged.runtimes.setdefault(name, facts)
            merged.results += (r if name == runtime else replace(r, runtime=name) for r in results)
            taken.update((name, *result.key[1:]) for result in results)
        merged.parts += (replace(p, runtime=names.get(p.runtime, p.runtime)) for p in report.parts)
        for runtime, count in report.out_of_scope.items():
            name = names.get(runtime, runtime)
            merged.out_of_scope[name] = merged.out_of_scope.get(name, 0) + count
        for package, text in report.versions.items():
            known = merged.versions.setdefault(package, text).split(", ")
            merged.versions[package] = ", ".join(dict.fromkeys([*known, *text.split(", ")]))
        merged.complete &= report.complete
        merged.incidents += report.incidents
        merged.stale = sorted({*merged.stale, *report.stale})
    return merged


def _refuse_repeats(sources: Sequence[Source]) -> None:
    """Two whole runs may be compared, but a piece of one that comes twice is a mistake."""
    for (path, report), (other_path, other) in combinations(sources, 2):
        if path.samefile(other_path):
            raise ConfigurationError(f"{other_path} is given twice")
        theirs = held_shards(other.parts)
        for (runtime, selection, count), indices in held_shards(report.parts).items():
            others = theirs.get((runtime, selection, count), set())
            if not indices & others or len(indices) == len(others) == count:
                continue
            if selection == UNRECORDED and {r.key for r in report.results}.isdisjoint(
                r.key for r in other.results
            ):
                continue  # the same shard of two selections
            raise ConfigurationError(
                f"{path} and {other_path} both hold shard {min(indices & others)}/{count}"
                f"{runtime and f' of {runtime}'}; to compare runs, merge each one's shards first"
            )


def merge(sources: Sequence[Source]) -> Report:
    """One report alone keeps its `complete`; several that lack a shard are incomplete."""
    inferred = iter(inferred_parts([report for _, report in sources if not report.parts]))
    cut_short = any(was_cut_short(report) for _, report in sources)
    sources = [(path, replace(r, parts=r.parts or next(inferred))) for path, r in sources]
    _refuse_repeats(sources)
    merged = side_by_side(sources)
    if len(sources) > 1:
        merged.complete = not (cut_short or missing_shards(merged.parts))
    return merged
