"""Reading a JSON report, of this release or an earlier one."""

import json
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from ..core.errors import ConfigurationError
from ..core.files import decode_text
from ..core.outcome import Outcome
from .results import FORMAT, RESULT_FIELDS, Part, Report, Result


def _fits(name: str, value: Any, default: Any) -> bool:
    if name == "benchmark":
        numbers = ((value or {}).get(key, 0) for key in ("median", "iqr", "rounds"))
        return all(isinstance(number, int | float) and number >= 0 for number in numbers)
    if name in ("expected", "traits") or default == ():
        kind = {"sizes": int, "evidence": dict}.get(name, str)
        return isinstance(value, list | tuple | None) and all(type(v) is kind for v in value or ())
    if default is None:
        return value is None or type(value) is bool
    return type(value) is (type(default) if isinstance(default, int) else str)


def _result(entry: dict[str, Any]) -> Result:
    known = {key: entry[key] for key in RESULT_FIELDS if entry.get(key) is not None}
    known.setdefault("op_type", "")
    result = Result(**known)
    for item in fields(Result):
        value = getattr(result, item.name)
        if not _fits(item.name, value, item.default):
            raise TypeError(f"the {item.name} of {result.case!r} cannot be {value!r}")
    return replace(result, outcome=str(Outcome(result.outcome)))


def _part(entry: dict[str, Any]) -> Part:
    index, count = int(entry["index"]), int(entry["count"])
    if not 1 <= index <= count:
        raise ValueError(f"there is no shard {index}/{count}")
    return Part(str(entry["runtime"]), str(entry["selection"]), index, count, entry["complete"])


def read_report(path: Path) -> Report:
    try:
        data = json.loads(decode_text(path.read_bytes()))
        if type(number := data["format"]) is not int or not 1 <= number <= FORMAT:
            raise ValueError(f"its format is {number!r}, and this version reads up to {FORMAT}")
        results = [_result(entry) for entry in data["results"]]
        runtimes = {name: dict(facts) for name, facts in data.get("runtimes", {}).items()}
        runtimes |= {r.runtime: {} for r in results if r.runtime not in runtimes}
        return Report(
            results,
            runtimes,
            versions={name: str(text) for name, text in data.get("versions", {}).items()},
            complete=data.get("complete", True),
            stale=[str(pattern) for pattern in data.get("stale_expectations", ())],
            incidents=[str(text) for text in data.get("incidents", ())],
            out_of_scope={name: int(n) for name, n in data.get("out_of_scope", {}).items()},
            parts=[_part(entry) for entry in data.get("parts", ())],
        )
    except KeyError as error:
        raise ConfigurationError(f"{path} is not a report: it has no {error}") from None
    except json.JSONDecodeError as error:
        raise ConfigurationError(
            f"{path} cannot be read as a report: only the .json format is read ({error})"
        ) from None
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise ConfigurationError(f"{path} cannot be read as a report: {error}") from None
