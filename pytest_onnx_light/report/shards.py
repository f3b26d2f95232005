"""Which shards of a run a report holds, and which it lacks."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..registry.selection import shard_of
from .results import Part, Report

MOST_INFERRED = 64  # shards
COINCIDENCE = 1e-5
SHOWN_SHARDS = 10
UNRECORDED = ""  # the selection of an inferred part

Split = tuple[str, str, int]  # a runtime, a selection, and how many shards it was cut into


def held_shards(parts: Iterable[Part]) -> dict[Split, set[int]]:
    held = defaultdict(set)
    for part in parts:
        held[part.runtime, part.selection, part.count].add(part.index)
    return held


def missing_shards(parts: Sequence[Part]) -> list[str]:
    """A sentence for each split run of which `parts` are only some."""
    held, notes = held_shards(parts), []
    for (runtime, selection, count), indices in held.items():
        # A shard without cases names no runtime, and serves them all.
        present = indices | held.get(("", selection, count), set())
        if runtime and len(present) < count:
            absent = [i for i in range(1, len(present) + SHOWN_SHARDS + 1) if i not in present]
            names = [f"{index}/{count}" for index in absent if index <= count]
            more = count - len(present) - len(names)
            listed = ", ".join(names) + (f" and {more} more" if more else "")
            noun, verb = ("shards", "are") if names[1:] else ("shard", "is")
            which = f"{noun} {listed} of {runtime} {verb}"
            several = sum(split[0] == runtime for split in held) > 1
            notes.append(f"{which} missing" + (f" ({selection})" if several and selection else ""))
    return notes


def was_cut_short(report: Report) -> bool:
    """Is it incomplete for another reason than a missing shard?"""
    if report.complete:
        return False
    return not (missing_shards(report.parts) and all(part.complete for part in report.parts))


def _log_chance(names: set[str], count: int) -> float:
    """A bound on the chance that the names of a whole run fall in so few of `count` shards."""
    used: set[int] = set()
    for name in names:
        used.add(shard_of(name, count))
        if len(used) == count:
            return 0.0
    return math.log(math.comb(count, len(used))) + len(names) * math.log(len(used) / count)


def inferred_parts(reports: Sequence[Report]) -> list[list[Part]]:
    """For reports that do not record their parts. A case's name says which shard it is in."""
    found: list[list[Part]] = [[] for _ in reports]
    for runtime in dict.fromkeys(name for report in reports for name in report.runtimes):
        held = [{result.case for result in report.of(runtime)} for report in reports]
        # Two runs of the same cases are one piece of evidence.
        distinct = [set(names) for names in {frozenset(names) for names in held} if names]
        chance, count = min(
            (sum(_log_chance(names, count) for names in distinct), count)
            for count in range(2, MOST_INFERRED + 1)
        )
        if chance > math.log(COINCIDENCE):
            continue
        absent = sorted(
            set(range(1, count + 1)) - {shard_of(n, count) for names in distinct for n in names}
        )
        for report, names, parts in zip(reports, held, found, strict=True):
            indices = sorted({shard_of(name, count) for name in names})
            if absent and not report.results:
                indices = [absent.pop(0)]
            parts += (Part(runtime, UNRECORDED, index, count, report.complete) for index in indices)
    return found
