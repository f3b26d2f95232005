"""The options and their ini keys. Every pytest run loads this, so it imports nothing heavy."""

import difflib
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

from ..core.ids import pasted_id
from .internals import unknown_ini_keys

_MANY: dict[str, Any] = {"action": "append"}
_FLAG: dict[str, Any] = {"action": "store_true"}
_OPTIONS: dict[str, tuple[dict[str, Any], str]] = {
    "runtime": (
        _MANY | {"metavar": "SPEC"},
        "c, onnxruntime[:Provider], openvino[:DEVICE], tract, onnx-reference, a module, fixture or "
        "entry point, pkg.mod:func, file.py[:func], 'serve:./runner', or "
        "'cmd:./runner {model} {inputs} {outputs}'. "
        "Repeat it to compare runtimes; the first is the baseline. Default: your rt fixture, or c",
    ),
    "pass": (
        _MANY | {"metavar": "SPEC"},
        "test a graph pass f(model) -> model, whose results run on the runtime: pkg.mod:func, "
        "file.py:func, onnxoptimizer, onnxslim, onnxscript, onnx-inliner or "
        "onnx-version-converter[:OPSET]",
    ),
    "shapes": (
        _MANY | {"metavar": "SPEC"},
        "test a shape inference f(model) -> model: pkg.mod:func, file.py:func or onnx",
    ),
    "only": (_FLAG, "run the suite, and none of this project's own tests"),
    "mode": ({"choices": ("node", "benchmark", "all")}, "default: node"),
    "op": (_MANY | {"metavar": "NAME"}, "only the cases of this operator"),
    "with-op": (_MANY | {"metavar": "NAME"}, "only the cases that hold this operator anywhere"),
    "skip-op": (_MANY | {"metavar": "NAME"}, "leave out the cases that hold this operator"),
    "dtype": (_MANY | {"metavar": "TYPE"}, "only the cases with this element type"),
    "skip-dtype": (_MANY | {"metavar": "TYPE"}, "leave out the cases with this element type"),
    "opset": (_MANY | {"metavar": "N"}, "only the operator versions in force at N, in N-M or N-"),
    "at-opset": (
        {"metavar": "N", "type": int},
        "import opset N in every case that means the same there, and leave out the rest",
    ),
    "tag": (_MANY | {"metavar": "TAG"}, "only the cases with this tag, such as official or user"),
    "skip-tag": (_MANY | {"metavar": "TAG"}, "leave out the cases with this tag, such as ieee"),
    "cases": (_MANY | {"metavar": "DIR"}, "also collect the cases in this folder, tagged user"),
    "form": (
        {"choices": ("given", "constant", "dynamic", "folded")},
        "constant makes initializers of all inputs but the first, and folded of all; "
        "dynamic makes shapes symbolic",
    ),
    "thorough": (_FLAG, "every scenario in every version and type"),
    "generate": ({"metavar": "N", "type": int}, "also run N random graphs, tagged generated"),
    "seed": ({"metavar": "S", "type": int}, "which random graphs; default 0"),
    "expect": ({"metavar": "FILE"}, "a TOML file of the runtime's scope and known non-passes"),
    "update-expect": (_FLAG, "rewrite that file from this run"),
    "timeout": ({"metavar": "SECONDS", "type": float}, "for each call; default 120, 0 for none"),
    "in-process": (_FLAG, "run the runtime in pytest's own process, not in a worker"),
    "explain": (_FLAG, "when a case of several nodes fails, find the node at fault"),
    "shard": ({"metavar": "I/N"}, "a stable share of the cases, from 1/N to N/N"),
    "report": (_MANY | {"metavar": "PATH"}, "write a .json, .html, .md or .png report"),
}
VALUED_OPTIONS = {f"--onnx-{name}" for name, (how, _) in _OPTIONS.items() if how is not _FLAG}


def _key(name: str) -> str:
    return f"onnx_{name.replace('-', '_')}"


def _ini_type(how: dict[str, Any]) -> Any:
    if "action" in how:
        return "bool" if how is _FLAG else "linelist"
    return how["type"].__name__ if "type" in how else "string"


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup(
        "onnx", "testing ONNX runtimes (any of these adds the suite to the run)"
    )
    parser.addini("onnx_suite", "add the ONNX suite to runs", type="bool", default=False)
    for name, (how, text) in _OPTIONS.items():
        group.addoption(f"--onnx-{name}", default=None, help=text, **how)
        parser.addini(_key(name), f"as --onnx-{name}", type=_ini_type(how), default=None)


def is_given(config: pytest.Config, name: str) -> bool:
    """On the command line, where it replaces the ini key."""
    return config.getoption(_key(name)) is not None


def option(config: pytest.Config, name: str) -> Any:
    """The value of --onnx-NAME, or else of its ini key, or None."""
    if is_given(config, name):
        return config.getoption(_key(name))
    try:
        value = config.getini(_key(name))
        choices = _OPTIONS[name][0].get("choices")
        if value and choices and value not in choices:
            raise ValueError(f"it is one of {', '.join(choices)}, not {value!r}")
    except (TypeError, ValueError) as error:
        raise pytest.UsageError(f"the ini key {_key(name)}: {error}") from None
    return None if value == "" else value


def home_of(config: pytest.Config, name: str) -> Path:
    """The folder from which the option's paths start: for an ini key, that of the ini file."""
    from_file = config.inipath and not is_given(config, name)
    return config.inipath.parent if config.inipath and from_file else config.invocation_params.dir


def path_of(config: pytest.Config, name: str, text: str) -> Path:
    given = os.path.expanduser(text)  # noqa: PTH111 (Path raises for an unknown user)
    return Path(os.path.normpath(home_of(config, name) / given))


def refuse_misspelt_keys(config: pytest.Config) -> None:
    """pytest only warns, and the run would then test something other than what was meant.

    Without the suite, only the key that would have started it matters.
    """
    known = ["onnx_suite", *map(_key, _OPTIONS)] if is_requested(config) else ["onnx_suite"]
    for key in sorted(unknown_ini_keys(config)):
        close = difflib.get_close_matches(key.lower().replace("-", "_"), known, 1, 0.85)
        if close:
            raise pytest.UsageError(f"{key!r} is not an ini key; did you mean {close[0]!r}?")


def idle_note(config: pytest.Config) -> str | None:
    """For an ini file that names a subject, in a run that will not test it."""
    if config.getini("onnx_suite") or is_requested(config):
        return None
    with suppress(pytest.UsageError):  # a key's mistakes matter only in a run of the suite
        if any(option(config, name) for name in ("runtime", "pass", "shapes", "expect")):
            return "onnx suite: configured, but not run; --onnx-only or onnx_suite = true starts it"
    return None


def is_requested(config: pytest.Config) -> bool:
    if config.getoption("help", False):
        return False
    if any(is_given(config, name) for name in _OPTIONS) or any(map(pasted_id, config.args)):
        return True
    # Whoever names nothing but test files wants those, and not thousands of cases besides.
    paths = [config.invocation_params.dir / a.partition("::")[0] for a in config.args]
    by_hand = config.args_source is pytest.Config.ArgsSource.ARGS
    return bool(config.getini("onnx_suite")) and not (by_hand and all(p.is_file() for p in paths))
