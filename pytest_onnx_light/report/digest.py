"""What every format says of a report: the counts, what was unexpected, and the causes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..core.outcome import FAILURES, Outcome
from ..core.pretty import counted
from .causes import Cause
from .results import GROUNDS, Report, Result, count_outcomes
from .shards import missing_shards, was_cut_short

_ROWS = {
    "official": "text (official)",
    "suite": "text (suite)",
    "ieee": "ieee",
    "convention": "convention",
    "yours": "yours",
}


def surprise(result: Result) -> str:
    """How it contradicts the expectations file, if it does."""
    if result.is_green or (result.expected is None and not result.scoped):
        return ""
    if result.failed:
        return "changed failure" if set(result.expected or ()) & set(FAILURES) else "new failure"
    if result.outcome == Outcome.PASS:
        return "unexpected pass"
    return "declined in scope" if result.scoped else "lost support"


def surprise_groups(results: Iterable[Result]) -> list[tuple[tuple[str, str], list[Result]]]:
    """By operator and by what happened, the largest first."""
    grouped = defaultdict(list)
    for result in sorted(filter(surprise, results), key=lambda result: result.key):
        what = surprise(result)
        if result.failed:
            what = ": ".join(filter(None, (result.outcome, result.cause)))
            what += f" ({result.ground})" if result.has_ground else ""
        grouped[result.op_type or "(model)", what].append(result)
    return sorted(grouped.items(), key=lambda group: (-len(group[1]), group[0]))


def surprise_rows(results: Iterable[Result]) -> list[list[str]]:
    return [[*key, str(len(found)), found[0].label] for key, found in surprise_groups(results)]


class Section(NamedTuple):
    name: str
    title: str
    causes: list[Cause]


def sections(causes: Sequence[Cause]) -> list[Section]:
    """Those that make the run red come before the known ones."""
    red = Section("causes", "causes, the most important first", [])
    backlog = Section("backlog", "backlog of known failures", [])
    declined = Section("declined", "declined", [])
    for cause in causes:
        failing = red if cause.red else backlog
        (failing if cause.example.failed else declined).causes.append(cause)
    return [section for section in (red, backlog, declined) if section.causes]


def cause_marks(cause: Cause) -> str:
    """The grounds of its failures, and how many are news."""
    grounds = cause.grounds if any(result.has_ground for result in cause.results) else {}
    marks = [f"{name} {n}" if len(grounds) > 1 else name for name, n in grounds.items()]
    if unexpected := sum(bool(surprise(result)) for result in cause.results):
        marks.append(f"{unexpected} unexpected")
    return ", ".join(marks)


def source_of(result: Result) -> str:
    tags = result.tags
    return "official" if "official" in tags else "yours" if "user" in tags else "suite"


def tallies(results: list[Result]) -> dict[str, dict[str, int]]:
    """Counts of outcomes. Cases that ask more than the specification's text stand apart."""
    parts: dict[str, list[Result]] = {name: [] for name in _ROWS}
    for result in results:
        parts[source_of(result) if result.ground == "text" else result.ground].append(result)
    counts = {_ROWS[name]: count_outcomes(members) for name, members in parts.items() if members}
    return counts | {"all": count_outcomes(results)} if len(counts) > 1 else counts


def ground_note(results: Iterable[Result]) -> str:
    wrong = Counter(
        result.ground for result in results if result.outcome == Outcome.WRONG and result.has_ground
    )
    counts = ", ".join(f"{ground} {wrong[ground]}" for ground in GROUNDS)
    return f"wrong answers by their ground: {counts}" if wrong else ""


def runtime_title(name: str, facts: dict[str, object]) -> str:
    return f"{name} {facts.get('version') or ''}".strip()


def runtime_options(facts: dict[str, object]) -> str:
    options = facts.get("options")
    pairs = options.items() if isinstance(options, dict) else ()
    return ", ".join(f"{name}={value}" for name, value in pairs)


def runtime_notes(report: Report, runtime: str) -> Iterator[str]:
    """How much the counts of outcomes prove."""
    results = report.of(runtime)
    passed = [result for result in results if result.outcome == Outcome.PASS]
    if changed := [r.changed for r in results if r.changed is not None]:
        yield f"the pass changed {sum(changed)} of {counted(len(changed), 'model')}"
    if complete := [r.complete for r in passed if r.complete is not None]:
        yield f"complete: {sum(complete)} of {counted(len(complete), 'right inference')}"
    sessions = sum("session" in result.tags for result in passed)
    if sessions and report.runtimes[runtime].get("prepare") is False:
        cases = counted(sessions, "session case")
        yield f"there is no rt.prepare, so {cases} passed without testing a prepared model"
    if tolerated := sum(result.tolerated for result in passed):
        yield f"{counted(tolerated, 'case')} passed under a [[tolerance]]"
    if opsets := sorted({r.at_opset for r in results} - {0}):
        yield f"cases were run at opset {', '.join(map(str, opsets))}"
    if outside := report.out_of_scope.get(runtime):
        yield f"out of scope, and not run: {counted(outside, 'case')}"
    if known := sum(r.expected is not None and r.is_green and r.outcome != "pass" for r in results):
        yield f"expected not to pass: {counted(known, 'case')}"


def gap_notes(report: Report) -> list[str]:
    """What the report lacks of the run that was asked for."""
    notes = missing_shards(report.parts)
    if was_cut_short(report):
        notes.append("the run was cut short: some selected cases did not run")
    return notes
