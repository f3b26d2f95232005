"""A run's results, and their JSON form."""

import json
import platform
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, fields
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from ..core.case import TestCase
from ..core.ids import item_id
from ..core.outcome import FAILURES, Outcome
from ..core.schemas import find_schema

if TYPE_CHECKING:
    from .causes import Cause

FORMAT = 1
GROUNDS = {
    "text": "the specification's text demands this",
    "ieee": "this follows from IEEE 754 or ordinary accuracy, not from the specification's text",
    "convention": "the text is silent, and the case follows ONNX's reference or common practice",
}
_PACKAGES = ("pytest-onnx-light", "onnx", "numpy", "ml_dtypes", "pytest", "pytest-benchmark")


@dataclass(frozen=True, slots=True)
class Result:
    case: str
    runtime: str
    mode: str
    op_type: str
    outcome: str
    message: str = ""
    cause: str = ""
    details: str = ""
    domain: str = ""
    opset: int = 0
    version: int = 0  # of the operator
    dtypes: Sequence[str] = ()
    kind: str = "node"
    tags: Sequence[str] = ()
    form: str = "given"
    expected: Sequence[str] | None = None  # the outcomes allowed, if there is an expectations file
    reason: str = ""
    benchmark: dict[str, Any] | None = None
    run: int = 0  # the run of a session that went wrong; 0 is the first
    subject: str = "runtime"  # or "pass" or "shapes"; `runtime` names it
    at_opset: int = 0  # the opset that the model was made to import, if any
    scoped: bool = False  # the expectations file has a [scope], so it claims this case
    tolerated: bool = False  # a [[tolerance]] took the place of the case's own
    changed: bool | None = None  # did the pass change the model?
    rewritten: Sequence[str] = ()  # the operators of which it left fewer nodes
    complete: bool | None = None  # did the inference state every shape?
    # What causes are found from. `traits` is None if they were not gathered.
    traits: Sequence[str] | None = None
    sizes: Sequence[int] = ()  # elements in the largest input, and in the largest output
    operators: Sequence[str] = ()  # of a model with several nodes
    symptoms: Sequence[str] = ()  # of a wrong answer, the most telling first
    evidence: Sequence[dict[str, Any]] = ()  # excerpts of a failure's values

    @property
    def key(self) -> tuple[str, str, str, str, str, int]:
        return self.runtime, self.mode, self.case, self.form, self.subject, self.at_opset

    @property
    def label(self) -> str:
        """The case's name, and whatever else tells this result from others of that case."""
        notes = [self.form] if self.form != "given" else []
        notes += [f"at opset {self.at_opset}"] if self.at_opset else []
        notes += [self.subject] if self.subject != "runtime" else []
        return f"{self.case} ({', '.join(notes)})" if notes else self.case

    @property
    def ground(self) -> str:
        """What a wrong answer to this case rests on."""
        return next((tag for tag in ("convention", "ieee") if tag in self.tags), "text")

    @property
    def has_ground(self) -> bool:
        """The text does not demand a user's own values, and a crash is a fault without it."""
        is_by_the_text = self.outcome == Outcome.WRONG and "user" not in self.tags
        return self.failed and (is_by_the_text or self.ground != "text")

    @property
    def commands(self) -> dict[str, str]:
        """Those that end its details, by what they do."""
        lines = self.details.rpartition("\n\n")[2].splitlines()
        if not (lines and lines[0].startswith("reproduce: ")):
            return {}
        return {what: command for what, _, command in (line.partition(": ") for line in lines)}

    @property
    def command(self) -> str:
        """Runs this case alone."""
        naming = f"--onnx-{self.subject}={self.runtime}"
        usual = shlex.join(["pytest", item_id(self.mode, self.case), naming])
        return self.commands.get("reproduce", usual)

    @property
    def failed(self) -> bool:
        return self.outcome in FAILURES

    @property
    def is_green(self) -> bool:
        if self.expected is not None:
            return self.outcome in self.expected
        return self.outcome == Outcome.PASS if self.scoped else not self.failed

    def as_json(self) -> dict[str, Any]:
        entry = {name: getattr(self, name) for name in RESULT_FIELDS}
        for name, subject in (("changed", "pass"), ("rewritten", "pass"), ("complete", "shapes")):
            if self.subject != subject:
                del entry[name]
        return entry


RESULT_FIELDS = tuple(item.name for item in fields(Result))


def case_fields(case: TestCase) -> dict[str, Any]:
    schema = find_schema(case.domain, case.op_type, case.opset)
    return {
        "case": case.name,
        "mode": str(case.mode),
        "op_type": case.op_type,
        "domain": case.domain,
        "opset": case.opset,
        "version": schema.version if schema else case.opset,
        "dtypes": list(case.dtypes),
        "kind": case.kind,
        "tags": sorted(case.tags),
    }


def environment() -> dict[str, str]:
    system = {"python": platform.python_version(), "platform": platform.platform()}
    return {name: version(name) for name in _PACKAGES} | system


@dataclass(frozen=True)
class Part:
    """One runtime's share of one run: shard `index` of `count`, or all of it as 1 of 1."""

    runtime: str  # empty for a shard without cases
    selection: str  # the options that chose the cases, but for the shard
    index: int = 1
    count: int = 1
    complete: bool = True


@dataclass
class Report:
    results: list[Result] = field(default_factory=list)
    runtimes: dict[str, dict[str, Any]] = field(default_factory=dict)  # the first is the baseline
    versions: dict[str, str] = field(default_factory=dict)
    complete: bool = True  # False if the run was cut short, or merged without one of its shards
    stale: list[str] = field(default_factory=list)  # expectations that match no case
    incidents: list[str] = field(default_factory=list)  # faults that belong to no one case
    out_of_scope: dict[str, int] = field(default_factory=dict)  # deselected cases, by runtime
    parts: list[Part] = field(default_factory=list)
    _grouped: tuple[list[Result], list["Cause"]] | None = field(
        default=None, init=False, repr=False, compare=False
    )

    def causes(self, runtime: str | None = None) -> list["Cause"]:
        """Found once for all formats, and again if the results change."""
        from .causes import find_causes  # which imports this module

        if self._grouped is None or self._grouped[0] != self.results:
            self._grouped = list(self.results), find_causes(self.results)
        return [cause for cause in self._grouped[1] if runtime in (None, cause.example.runtime)]

    def of(self, runtime: str) -> list[Result]:
        return [result for result in self.results if result.runtime == runtime]

    def to_json(self) -> str:
        """One result a line, so that two reports can be compared by line."""
        head = {
            "format": FORMAT,
            "complete": self.complete,
            "incidents": self.incidents,
            "versions": self.versions,
            "runtimes": self.runtimes,
            "summary": {name: count_outcomes(self.of(name)) for name in self.runtimes},
            "grounds": {
                name: {
                    g: count_outcomes(r for r in self.of(name) if r.ground == g) for g in GROUNDS
                }
                for name in self.runtimes
            },
            "stale_expectations": self.stale,
            "out_of_scope": self.out_of_scope,
            "parts": [asdict(part) for part in self.parts],
        }
        causes = ",\n".join(json.dumps(cause.as_json()) for cause in self.causes())
        results = ",\n".join(
            json.dumps(r.as_json() | {"ground": r.ground})
            for r in sorted(self.results, key=lambda r: r.key)
        )
        lists = f' "causes": [\n{causes}\n],\n "results": [\n{results}\n]'
        return f"{json.dumps(head, indent=1)[:-2]},\n{lists}}}\n"


def count_outcomes(results: Iterable[Result]) -> dict[str, int]:
    counts = Counter(result.outcome for result in results)
    return {str(outcome): counts[outcome] for outcome in Outcome}
