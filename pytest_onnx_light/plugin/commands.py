"""The commands that end the report of a failure."""

import shlex
from collections.abc import Iterator

from ..core.case import Content, TestCase
from ..core.ids import PREFIX
from .settings import Settings
from .subjects import Subject


def _naming(settings: Settings, subject: Subject) -> list[str]:
    """The options that name the subject, unless only the ini file's folder makes sense of them."""
    specs = {subject.kind: [subject.spec] if subject.kind != "runtime" or settings.specs else []}
    specs |= {"runtime": settings.specs} if subject.kind == "pass" else {}
    return [
        f"{kind}={spec}" for kind in specs if kind not in settings.homes for spec in specs[kind]
    ]


def commands(
    settings: Settings, case: TestCase, subject: Subject, content: Content | None
) -> Iterator[str]:
    shared = _naming(settings, subject) + [f"cases={folder}" for folder in settings.folders]
    shared += [f"form={settings.form}"] if settings.form != "given" else []
    shared += [f"at-opset={case.at_opset}"] if case.at_opset else []
    shared += [] if settings.given_timeout is None else [f"timeout={settings.given_timeout:g}"]
    words = ["pytest", f"{PREFIX}test_{case.mode}[{case.name}]", *(f"--onnx-{o}" for o in shared)]
    words += ["--onnx-in-process"] if settings.in_process else []
    # Only pytest knows what conftests define, and only if it is given the same folders.
    is_registered = "user" in case.tags and not settings.folders
    needs_pytest = subject.definition or is_registered or settings.homes
    if needs_pytest and settings.paths:
        words += [*settings.paths, "--onnx-only"]
    yield f"reproduce: {shlex.join(words)}"
    if settings.explain or not content or len(content.model.graph.node) < 2:
        return
    if subject.kind == "pass" and not needs_pytest:
        words = ["python", "-m", "pytest_onnx_light", "explain", case.name, "--save=smallest"]
        yield f"shrink it: {shlex.join([*words, *(f'--{option}' for option in shared)])}"
    if subject.kind != "runtime":
        return
    if needs_pytest:
        words.append("--onnx-explain")
    else:
        words = ["python", "-m", "pytest_onnx_light", "explain", case.name]
        words += [] if settings.specs else [f"--runtime={subject.spec}"]
        words += (f"--{option}" for option in shared)
    yield f"find the node: {shlex.join(words)}"
