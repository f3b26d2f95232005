"""What changed between two runs."""

from collections import defaultdict
from collections.abc import Iterator

from ..core.errors import ConfigurationError
from ..core.pretty import counted, printable
from .results import Report, Result

REGRESSED = "regressed"
_RANK = {"pass": 0, "unsupported": 1}  # any failure ranks below these


def _paired(before: Report, after: Report) -> list[dict[tuple[str, str, str], Result]]:
    """Two reports of one runtime each are compared whatever its names."""
    lone = len(before.runtimes) == len(after.runtimes) == 1
    return [
        {(r.label, "" if lone else r.runtime, r.mode): r for r in report.results}
        for report in (before, after)
    ]


def blind_spots(before: Report, after: Report) -> Iterator[str]:
    """Why a comparison may hide a regression."""
    old, new = _paired(before, after)
    if lost := sum(not old[key].failed for key in old.keys() - new.keys()):
        yield f"the second report lacks {counted(lost, 'case')} that did not fail in the first"
    if not after.complete:
        yield "the second run was cut short or lacks a shard"
    unknown = sum(new[key].outcome != "pass" for key in new.keys() - old.keys())
    if unknown and not before.complete:
        yield f"the first run is incomplete, and lacks {counted(unknown, 'case')} not passing now"


def changes(before: Report, after: Report) -> dict[str, list[str]]:
    """Lines by heading."""
    old, new = _paired(before, after)
    if old.keys().isdisjoint(new):
        raise ConfigurationError(
            "the reports have no case in common, on one runtime and in one form"
        )
    found = defaultdict(list)
    for key in sorted(old.keys() | new.keys()):
        was, now = (side[key].outcome if key in side else "not run" for side in (old, new))
        if was == now:
            continue
        if key not in old or key not in new:
            heading = "only in the first" if key in old else "only in the second"
        else:
            step = _RANK.get(now, 2) - _RANK.get(was, 2)
            heading = REGRESSED if step > 0 else "improved" if step < 0 else "changed"
        label, runtime, _ = key
        found[heading].append(printable(f"{label}{runtime and f' on {runtime}'}: {was} -> {now}"))
    order = (REGRESSED, "improved", "changed", "only in the first", "only in the second")
    return {heading: found[heading] for heading in order if heading in found}


def change_lines(found: dict[str, list[str]], most: int | None) -> Iterator[str]:
    if not found:
        yield "no outcome changed"
    for heading, lines in found.items():
        yield f"{heading} ({len(lines)}):"
        yield from (f"  {line}" for line in lines[:most])
        if most is not None and lines[most:]:
            yield f"  ... and {len(lines) - most} more; --all lists them"
