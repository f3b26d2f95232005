"""One self-contained page. Its script puts all text into the page as text, never as markup."""

import base64
import gzip
import hashlib
import json
from collections.abc import Hashable
from importlib.resources import files
from typing import Any

from ..core.element_types import ELEMENT_TYPES, ElementType
from ..core.outcome import Outcome
from .causes import Cause
from .digest import gap_notes, runtime_notes, runtime_options, source_of, surprise
from .results import GROUNDS, Report, Result
from .speeds import Timing, preparation_notes

_KINDS = ("float", "signed", "unsigned", "bool", "string", "complex")
_SCRIPTS = (
    "data",
    "parts",
    "address",
    "filters",
    "overview",
    "matrix",
    "comparing",
    "pane",
    "main",
)
_OUTCOMES = [str(outcome) for outcome in Outcome]
SHOWN_STALE = 20


def _column_order(type_: ElementType) -> tuple[bool, int, int]:
    """The rare types last, where the page may have to scroll."""
    rare = type_.kind == "complex" or 0 < type_.bits < (16 if type_.is_float else 8)
    return rare, _KINDS.index(type_.kind), -type_.bits


def _compact(data: object) -> str:
    return json.dumps(data, separators=(",", ":"))


def _details(result: Result) -> dict[str, Any]:
    text = result.details.rpartition("\n\n")[0] if result.commands else result.details
    head, opening, model = f"\n\n{text}".rpartition("\n\nopset: ")
    # A model that the text introduces stays with it.
    text, model = (head, opening + model) if opening and not head.endswith(":") else (text, "")
    return {
        "text": text.strip("\n"),
        "model": model.strip("\n"),
        "commands": result.commands or {"reproduce": result.command},
        "evidence": result.evidence,
    }


class _Pool(dict[Hashable, int]):
    """Numbers what it is asked for, so that the page holds each thing once."""

    def __missing__(self, item: Hashable) -> int:
        self[item] = len(self)
        return self[item]


class _Packer:
    """Its lists are in the order that data.js unpacks."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self.cases, self.standings, self.messages = _Pool(), _Pool(), _Pool({"": 0})
        self.details: list[dict[str, Any]] = []
        self._both_modes = {r.case for r in report.results if r.mode == "node"}

    def name(self, result: Result) -> str:
        twice = result.mode != "node" and result.case in self._both_modes
        return f"{result.label} ({result.mode})" if twice else result.label

    def row(self, result: Result, cause: int) -> list[int]:
        operator = result.op_type or "(model)"
        version = result.version if result.op_type else 0
        facts = result.at_opset or result.opset, tuple(result.dtypes), result.ground
        allowed = None if result.expected is None else tuple(result.expected)
        row = [
            self.cases[self.name(result), operator, version, *facts, source_of(result)],
            _OUTCOMES.index(result.outcome),
            self.standings[surprise(result), allowed, result.reason],
        ]
        if result.outcome == Outcome.PASS and result.is_green:
            return row
        self.details.append(_details(result))
        return [*row, self.messages[result.message], cause, len(self.details) - 1]

    def runtime(self, name: str, causes: list[Cause]) -> dict[str, Any]:
        facts = self.report.runtimes[name]
        numbers = {r.key: number for number, cause in enumerate(causes) for r in cause.results}
        results = sorted(self.report.of(name), key=lambda result: result.key)
        return {
            "name": name,
            "version": str(facts.get("version") or ""),
            "notes": list(
                filter(None, (runtime_options(facts), *runtime_notes(self.report, name)))
            ),
            "causes": [
                {
                    "claim": c.claim,
                    "summary": c.summary,
                    "example": self.name(c.example),
                    "command": c.example.command,
                }
                for c in causes
            ],
            "rows": [self.row(result, numbers.get(result.key, -1)) for result in results],
        }

    def timings(self) -> dict[str, list[tuple[str, dict[str, Any]]]]:
        found: dict[str, list[tuple[str, dict[str, Any]]]] = {}
        for result in self.report.results:
            if time := Timing.of(result):
                shown = {"text": time.text, "spread": time.spread.replace("+-", "±")}
                entry = self.name(result), {"median": time.median, "noise": time.noise} | shown
                found.setdefault(result.runtime, []).append(entry)
        return found


def to_html(report: Report) -> str:
    packer = _Packer(report)
    runtimes = [packer.runtime(name, report.causes(name)) for name in report.runtimes]
    data = {
        "alarms": [
            *(f"Incident: {text}" for text in report.incidents),
            *(f"{note[0].upper()}{note[1:]}." for note in gap_notes(report)),
        ],
        "runtimes": runtimes,
        "cases": list(packer.cases),
        "standings": list(packer.standings),
        "messages": list(packer.messages),
        "grounds": {name: f"{text[0].upper()}{text[1:]}." for name, text in GROUNDS.items()},
        "outcomes": _OUTCOMES,
        "types": [type_.name for type_ in sorted(ELEMENT_TYPES, key=_column_order)],
        "speeds": packer.timings(),
        "preparation": preparation_notes(report),
        "stale": report.stale[:SHOWN_STALE],
        "footnotes": [f"{name} {text}" for name, text in report.versions.items()],
    }

    def asset(name: str) -> str:
        return (files(__package__) / "page" / name).read_text(encoding="utf-8")

    script = "\n".join(['"use strict";', *(asset(f"{name}.js") for name in _SCRIPTS)])
    packed = gzip.compress(_compact(packer.details).encode(), compresslevel=6, mtime=0)
    return asset("page.html").format(
        style=asset("page.css"),
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=_compact(data).replace("<", "\\u003c"),  # so it cannot end its own element
        packed=base64.b64encode(packed).decode(),
    )
