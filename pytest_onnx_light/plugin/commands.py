"""The commands that end the report of a failure."""

import shlex
from collections.abc import Iterator

from ..core.case import Content, TestCase
from ..core.ids import item_id
from .settings import Settings
from .subjects import Subject


def _naming(settings: Settings, subject: Subject) -> Iterator[str]:
    """The options that name the subject, unless only the ini file's folder makes sense of them."""
    is_default = subject.kind == "runtime" and not settings.specs
    if not is_default and subject.kind not in settings.homes:
        yield f"{subject.kind}={subject.spec}"
    if subject.kind == "pass" and "runtime" not in settings.homes:
        yield from (f"runtime={spec}" for spec in settings.specs)


def _shared_options(settings: Settings, case: TestCase, subject: Subject) -> Iterator[str]:
    """Those that pytest takes after --onnx-, and `explain` after two dashes."""
    yield from _naming(settings, subject)
    yield from (f"cases={folder}" for folder in settings.folders)
    if settings.form != "given":
        yield f"form={settings.form}"
    if case.at_opset:
        yield f"at-opset={case.at_opset}"
    if settings.given_timeout is not None:
        yield f"timeout={settings.given_timeout:g}"


def commands(
    settings: Settings, case: TestCase, subject: Subject, content: Content | None, is_known: bool
) -> Iterator[str]:
    """A failure that `is_known` to the expectations would otherwise run again as a mute xfail."""
    item, shared = item_id(case.mode, case.name), list(_shared_options(settings, case, subject))
    again = ["pytest", item, *(f"--onnx-{option}" for option in shared)]
    again += ["--onnx-in-process"] if settings.in_process else []
    # Only pytest knows what conftests define, and only if it is given the same folders.
    is_registered = "user" in case.tags and not settings.folders
    needs_pytest = subject.definition or is_registered or settings.homes
    if needs_pytest and settings.paths:
        again += [*settings.paths, "--onnx-only"]
    again += ["--runxfail"] if is_known else []
    yield f"reproduce: {shlex.join(again)}"

    if settings.explain or not content or len(content.model.graph.node) < 2:
        return
    is_a_word = case.name.isprintable() and not case.name.startswith("-")
    explain = ["python", "-m", "pytest_onnx_light", "explain", case.name if is_a_word else item]
    options = [f"--{option}" for option in shared]
    if subject.kind == "runtime" and needs_pytest:
        yield f"find the node: {shlex.join([*again, '--onnx-explain'])}"
    elif subject.kind == "runtime":
        explain += [] if settings.specs else [f"--runtime={subject.spec}"]
        yield f"find the node: {shlex.join([*explain, *options])}"
    elif subject.kind == "pass" and not needs_pytest:
        yield f"shrink it: {shlex.join([*explain, '--save=smallest', *options])}"
