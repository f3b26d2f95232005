"""The command-line options. This runs in every pytest session, so it imports nothing heavy."""

from typing import Any

import pytest

from ..core.ids import pasted_id

_MANY: dict[str, Any] = {"action": "append"}
_FLAG: dict[str, Any] = {"action": "store_true"}
_OPTIONS: dict[str, tuple[dict[str, Any], str]] = {
    "runtime": (
        _MANY | {"metavar": "SPEC"},
        "c, onnxruntime[:Provider], openvino[:DEVICE], tract, onnx-reference, a module, fixture or "
        "entry point, pkg.mod:func, file.py[:func], or 'cmd:./runner {model} {inputs} {outputs}'. "
        "Repeat it to compare runtimes; the first is the baseline. Default: your rt fixture, or c",
    ),
    "only": (_FLAG, "run the suite, and none of this project's own tests"),
    "mode": ({"choices": ("node", "benchmark", "all")}, "default: node"),
    "op": (_MANY | {"metavar": "NAME"}, "only the cases of this operator"),
    "dtype": (_MANY | {"metavar": "TYPE"}, "only the cases with this element type"),
    "opset": (_MANY | {"metavar": "N"}, "only the operator versions in force at N, or in N-M"),
    "tag": (_MANY | {"metavar": "TAG"}, "only the cases with this tag, such as official or user"),
    "skip-tag": (_MANY | {"metavar": "TAG"}, "leave out the cases with this tag, such as ieee"),
    "cases": (_MANY | {"metavar": "DIR"}, "also collect the cases in this folder, tagged user"),
    "form": (
        {"choices": ("given", "constant", "dynamic")},
        "constant makes initializers of all inputs but the first; dynamic makes shapes symbolic",
    ),
    "thorough": (_FLAG, "every scenario in every version and type"),
    "expect": ({"metavar": "FILE"}, "a TOML file of known non-passes"),
    "update-expect": (_FLAG, "rewrite that file from this run"),
    "timeout": ({"metavar": "SECONDS", "type": float}, "for each case; default 120, 0 for none"),
    "in-process": (_FLAG, "run the runtime in pytest's own process, not in a worker"),
    "explain": (_FLAG, "when a case of several nodes fails, find the node at fault"),
    "shard": ({"metavar": "I/N"}, "a stable share of the cases, from 1/N to N/N"),
    "report": (_MANY | {"metavar": "PATH"}, "write a .json, .html, .md or .png report"),
}
VALUED_OPTIONS = {f"--onnx-{name}" for name, (how, _) in _OPTIONS.items() if how is not _FLAG}


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup(
        "onnx", "testing ONNX runtimes (any of these adds the suite to the run)"
    )
    for name, (settings, text) in _OPTIONS.items():
        group.addoption(f"--onnx-{name}", default=None, help=text, **settings)
    parser.addini("onnx_suite", "add the ONNX suite to runs", type="bool", default=False)


def is_requested(config: pytest.Config) -> bool:
    if config.getoption("help", False):
        return False
    if any(config.getoption(f"--onnx-{name}") is not None for name in _OPTIONS):
        return True
    if any(map(pasted_id, config.args)):
        return True
    # Whoever names nothing but test files wants those, and not thousands of cases besides.
    paths = [config.invocation_params.dir / a.partition("::")[0] for a in config.args]
    by_hand = config.args_source is pytest.Config.ArgsSource.ARGS
    return bool(config.getini("onnx_suite")) and not (by_hand and all(p.is_file() for p in paths))
