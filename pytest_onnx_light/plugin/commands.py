"""The commands that end the report of a failure."""

import shlex
from collections.abc import Iterator

from ..core.case import Content, TestCase
from ..core.ids import PREFIX
from .settings import Settings
from .subjects import Subject


def commands(
    settings: Settings, case: TestCase, subject: Subject, content: Content | None
) -> Iterator[str]:
    shared = [f"runtime={subject.spec}"] if settings.specs and not settings.spec_home else []
    shared += [f"cases={folder}" for folder in settings.folders]
    shared += [f"form={settings.form}"] if settings.form != "given" else []
    shared += [] if settings.given_timeout is None else [f"timeout={settings.given_timeout:g}"]
    words = ["pytest", f"{PREFIX}test_{case.mode}[{case.name}]", *(f"--onnx-{o}" for o in shared)]
    words += ["--onnx-in-process"] if settings.in_process else []
    # Only pytest knows what conftests define, and only if it is given the same folders.
    is_registered = "user" in case.tags and not settings.folders
    needs_conftests = subject.definition or is_registered or settings.spec_home
    if needs_conftests and settings.paths:
        words += [*settings.paths, "--onnx-only"]
    yield f"reproduce: {shlex.join(words)}"
    if settings.explain or not content or len(content.model.graph.node) < 2:
        return
    if needs_conftests:
        words.append("--onnx-explain")
    else:
        words = ["python", "-m", "pytest_onnx_light", "explain", case.name]
        words += [] if settings.specs else [f"--runtime={subject.spec}"]
        words += (f"--{option}" for option in shared)
    yield f"find the node: {shlex.join(words)}"
