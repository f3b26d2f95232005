"""A run's results, and their JSON form."""

import json
import platform
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ..core.case import TestCase
from ..core.errors import ConfigurationError
from ..core.files import decode_text
from ..core.outcome import FAILURES, Outcome
from ..core.schemas import find_schema

FORMAT = 1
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

    @property
    def key(self) -> tuple[str, str, str, str]:
        return self.runtime, self.mode, self.case, self.form

    @property
    def failed(self) -> bool:
        return self.outcome in FAILURES

    @property
    def is_green(self) -> bool:
        return not self.failed if self.expected is None else self.outcome in self.expected

    def as_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _FIELDS}


_FIELDS = tuple(item.name for item in fields(Result))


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


@dataclass
class Report:
    results: list[Result] = field(default_factory=list)
    runtimes: dict[str, dict[str, Any]] = field(default_factory=dict)  # the first is the baseline
    versions: dict[str, str] = field(default_factory=dict)
    complete: bool = True  # False if the run was cut short
    stale: list[str] = field(default_factory=list)  # expectations that match no case

    def of(self, runtime: str) -> list[Result]:
        return [result for result in self.results if result.runtime == runtime]

    def to_json(self) -> str:
        """One result a line, so that two reports can be compared by line."""
        head = {
            "format": FORMAT,
            "complete": self.complete,
            "versions": self.versions,
            "runtimes": self.runtimes,
            "summary": {name: count_outcomes(self.of(name)) for name in self.runtimes},
            "stale_expectations": self.stale,
        }
        lines = ",\n".join(
            json.dumps(r.as_json()) for r in sorted(self.results, key=lambda r: r.key)
        )
        return f'{json.dumps(head, indent=1)[:-2]},\n "results": [\n{lines}\n]}}\n'


def count_outcomes(results: Iterable[Result]) -> dict[str, int]:
    counts = Counter(result.outcome for result in results)
    return {str(outcome): counts[outcome] for outcome in Outcome}


def _fits(name: str, value: Any, default: Any) -> bool:
    if name == "benchmark":
        return isinstance((value or {}).get("median", 0), int | float)
    if name == "expected" or default == ():
        return isinstance(value, list | tuple | None) and all(type(v) is str for v in value or ())
    return type(value) is (int if default == 0 else str)


def _result(entry: dict[str, Any]) -> Result:
    known = {key: value for key, value in entry.items() if key in _FIELDS and value is not None}
    known.setdefault("op_type", "")
    result = Result(**known)
    for item in fields(Result):
        value = getattr(result, item.name)
        if not _fits(item.name, value, item.default):
            raise TypeError(f"the {item.name} of {result.case!r} cannot be {value!r}")
    return replace(result, outcome=str(Outcome(result.outcome)))


def read_report(path: Path) -> Report:
    try:
        data = json.loads(decode_text(path.read_bytes()))
        if type(number := data["format"]) is not int or not 1 <= number <= FORMAT:
            raise ValueError(f"its format is {number!r}, and this version reads up to {FORMAT}")
        results = [_result(entry) for entry in data["results"]]
        runtimes = {name: dict(facts) for name, facts in data.get("runtimes", {}).items()}
        runtimes |= {r.runtime: {} for r in results if r.runtime not in runtimes}
        stale = list(data.get("stale_expectations", ()))
        return Report(
            results, runtimes, dict(data.get("versions", {})), data.get("complete", True), stale
        )
    except KeyError as error:
        raise ConfigurationError(f"{path} is not a report: it has no {error}") from None
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise ConfigurationError(f"{path} cannot be read as a report: {error}") from None


def merge(reports: Sequence[tuple[str, Report]]) -> Report:
    """Shards join. A runtime that repeats cases already there gets its report's label."""
    merged = Report()
    taken: set[tuple[str, ...]] = set()
    for label, report in reports:
        for runtime, facts in report.runtimes.items():
            results, name = report.of(runtime), runtime
            while any((name, *result.key[1:]) in taken for result in results):
                name = f"{name} ({label})"
            merged.runtimes.setdefault(name, facts)
            merged.results += (replace(result, runtime=name) for result in results)
            taken.update((name, *result.key[1:]) for result in results)
        for package, text in report.versions.items():
            known = merged.versions.setdefault(package, text).split(", ")
            merged.versions[package] = ", ".join(dict.fromkeys([*known, text]))
        merged.complete &= report.complete
        merged.stale = sorted({*merged.stale, *report.stale})
    return merged
