"""What changed between two runs."""

from collections import defaultdict
from collections.abc import Iterator

from ..core.errors import ConfigurationError
from ..core.pretty import printable
from .results import Report, Result

REGRESSED = "regressed"
_RANK = {"pass": 0, "unsupported": 1}  # any failure ranks below these


def changes(before: Report, after: Report) -> dict[str, list[str]]:
    """Lines by heading. Two reports of one runtime each are compared whatever its names."""
    lone = len(before.runtimes) == len(after.runtimes) == 1

    def by_key(report: Report) -> dict[tuple[str, ...], Result]:
        return {(r.case, "" if lone else r.runtime, r.mode, r.form): r for r in report.results}

    old, new = by_key(before), by_key(after)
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
        case, runtime, _, form = key
        label = case + (f" ({form})" if form != "given" else "") + (runtime and f" on {runtime}")
        found[heading].append(printable(f"{label}: {was} -> {now}"))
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
