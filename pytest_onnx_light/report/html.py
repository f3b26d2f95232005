"""One self-contained page. Its script puts all text into the page as text, never as markup."""

import base64
import hashlib
import json
from importlib.resources import files

from ..core.element_types import ELEMENT_TYPES, ElementType
from .digest import (
    gap_notes,
    preparation_notes,
    runtime_notes,
    runtime_options,
    runtime_title,
    speeds,
    tallies,
)
from .results import Report, Result

_KINDS = ("float", "signed", "unsigned", "bool", "string", "complex")


def _column_order(type_: ElementType) -> tuple[bool, int, int]:
    """The rare types last, where the page may have to scroll."""
    rare = type_.kind == "complex" or 0 < type_.bits < (16 if type_.is_float else 8)
    return rare, _KINDS.index(type_.kind), -type_.bits


def _row(result: Result) -> list[object]:
    """In the order that page.js unpacks."""
    operator = result.op_type or "(model)"
    known = "" if result.is_green and result.outcome == "pass" else result.reason
    return [
        result.label,
        operator,
        result.version if result.op_type else 0,
        result.dtypes[0] if result.dtypes else "other",
        result.outcome,
        "ieee" in result.tags,
        result.message,
        result.details,
        result.expected,
        known,
    ]


def to_html(report: Report) -> str:
    timed = speeds(report)
    types = sorted(ELEMENT_TYPES, key=_column_order)
    data = {
        "runtimes": [
            {
                "title": runtime_title(name, facts),
                "tallies": tallies(report.of(name)),
                "rows": [_row(result) for result in sorted(report.of(name), key=lambda r: r.key)],
            }
            for name, facts in report.runtimes.items()
        ],
        "types": [type_.name for type_ in types],
        "versions": report.versions,
        "notes": [
            *(f"Incident: {text}" for text in report.incidents),
            *gap_notes(report),
            *(
                f"{name}: {note}"
                for name, facts in report.runtimes.items()
                for note in filter(None, (runtime_options(facts), *runtime_notes(report, name)))
            ),
            *preparation_notes(report),
            *(f"The expectation {pattern} matches no case" for pattern in report.stale[:20]),
        ],
        "speeds": timed
        and {
            "runtimes": timed.runtimes,
            "medians": list(timed.medians.items()),
            "means": [timed.geometric_mean(name) for name in timed.runtimes],
        },
    }
    assets = files(__package__) / "page"
    page, style, script = (
        (assets / f"page.{suffix}").read_text(encoding="utf-8") for suffix in ("html", "css", "js")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    # With no "<" in it, the data cannot end its own element.
    payload = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return page.format(style=style, script=script, digest=digest, data=payload)
