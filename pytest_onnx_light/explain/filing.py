"""A failure as a folder to file: the case, repro.py, and the text of a bug report."""

import platform
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx

from ..core.graphs import canonical_domain, model_nodes, opsets_of
from ..core.outcome import Outcome
from ..core.pretty import first_few, printable
from ..core.schemas import find_schema
from ..registry.casefiles.export import REPORT, REPRODUCER, write_case
from ..verdict.passes import BEFORE
from .expecting import GROUNDS
from .reproducer import model_as_text, reproducer
from .shrinking import Failure

NAMED_OPERATORS = 8
_CHANGELOGS = {"": "Changelog.md#", "ai.onnx.ml": "Changelog-ml.md#ai.onnx.ml."}
_TITLES = {
    Outcome.WRONG: "Wrong answer",
    Outcome.CRASH: "Crash",
    Outcome.TIMEOUT: "Hang",
    Outcome.ERROR: "Error on a valid model",
    Outcome.UNSUPPORTED: "Valid model declined",
}


def _fenced(text: str) -> str:
    """Nothing in the text can end the block."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return "\n".join([f"{fence}text", *map(printable, text.strip().split("\n")), fence])


def _links_to_the_text(model: onnx.ModelProto) -> list[str]:
    """To the version of each operator that the model imports."""
    links, opsets = [], opsets_of(model)
    for node in model_nodes(model):
        domain = canonical_domain(node.domain)
        schema = find_schema(domain, node.op_type, opsets.get(domain, 0))
        if schema and domain in _CHANGELOGS:
            name, page = f"{schema.name}-{schema.version}", _CHANGELOGS[domain]
            links.append(f"[{name}](https://github.com/onnx/onnx/blob/main/docs/{page}{name})")
    return list(dict.fromkeys(links))


def bug_report(failure: Failure, subject: str, remarks: Sequence[str], script: bool) -> str:
    """`subject` is a name and a version. The remarks are Markdown, and all else is text."""
    content, verdict = failure.content, failure.verdict
    operators = dict.fromkeys(node.op_type for node in content.model.graph.node)
    named = first_few([n for n in operators if re.fullmatch("[A-Za-z0-9]+", n)], NAMED_OPERATORS)
    culprit = "" if failure.culprit == "runtime" else f" (in the {failure.culprit})"
    versions = (
        f"{subject}\nonnx {onnx.__version__}, numpy {np.__version__}, "
        f"Python {platform.python_version()}, {platform.system()} on {platform.machine()}"
    )
    parts = [
        f"### {_TITLES[verdict.outcome]}{named and ': '}{named}{culprit}",
        _fenced(versions),
        "The model:",
        _fenced(model_as_text(content.model) or content.model_text()),
        "What happens:",
        _fenced(f"{verdict.message}\n{verdict.details.removesuffix(BEFORE)}"),
    ]
    if verdict.outcome is Outcome.WRONG:
        parts.append(f"The ground for the expected answer is {GROUNDS[failure.ground]}.")
    if links := _links_to_the_text(content.model):
        parts.append(f"The specification: {', '.join(links)}.")
    parts += remarks
    parts += [f"`python {REPRODUCER}` exits with 1 while the fault lasts."] * script
    return "\n\n".join(parts) + "\n"


def file_failure(
    folder: Path,
    failure: Failure,
    subject: str,
    calling: str,
    timeout: float | None = None,
    remarks: Sequence[str] = (),
) -> list[str]:
    """Writes the folder whole, and gives the names of the files beside the case's own."""
    script = reproducer(failure, calling, timeout)
    beside = {REPRODUCER: script} if script else {}
    beside[REPORT] = bug_report(failure, subject, remarks, bool(script))
    tags = frozenset([failure.ground]) & {"ieee", "convention"}
    write_case(folder, failure.content, tags, beside)
    return list(beside)
