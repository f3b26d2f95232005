"""Graph passes and shape inferences: from a spec to a function of a model."""

import difflib
import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import onnx

from ..core.errors import ConfigurationError, Unsupported, import_extra
from ..core.graphs import opsets_of
from ..core.schemas import newest_opset
from ..core.validity import invalidity
from .refusals import is_refusal
from .spec import UnknownRuntime, find_named

Function = Callable[[onnx.ModelProto], Any]
PASS, SHAPES = "pass", "shapes"
# How the built-in passes state a limit. The last two mean that the target opset lacks the type.
_DECLINES = re.compile(
    r"No Adapter|not supported|no supported data type"
    r"|assertAllowed|for target opset.*unsupported type"
)


def _inliner(_: str) -> Function:
    import onnx.inliner

    return onnx.inliner.inline_local_functions


def _version_converter(argument: str) -> Function:
    import onnx.version_converter

    if argument and not argument.isdecimal():
        raise ConfigurationError(f"write onnx-version-converter:OPSET, not :{argument}")

    def convert(model: onnx.ModelProto) -> onnx.ModelProto:
        if "" not in opsets_of(model):
            return model
        return onnx.version_converter.convert_version(model, int(argument or newest_opset("")))

    return convert


def _declining(function: Function) -> Function:
    def transform(model: onnx.ModelProto) -> Any:
        try:
            return function(model)
        except Exception as error:
            if is_refusal(_DECLINES, str(error), model):
                raise Unsupported(str(error)) from None
            raise

    return transform


def _onnx_inference(_: str) -> Function:
    return lambda model: onnx.shape_inference.infer_shapes(model, strict_mode=True, data_prop=True)


def _from_package(module: str, function: str) -> Callable[[str], Function]:
    package = module.partition(".")[0]
    return lambda _: getattr(import_extra(module, package, "This pass"), function)


# By role and name: the package, and what makes the function from the text after a colon.
BUILT_IN: dict[str, dict[str, tuple[str, Callable[[str], Function]]]] = {
    PASS: {
        "onnxoptimizer": ("onnxoptimizer", _from_package("onnxoptimizer", "optimize")),
        "onnxslim": ("onnxslim", _from_package("onnxslim", "slim")),
        "onnxscript": ("onnxscript", _from_package("onnxscript.optimizer", "optimize")),
        "onnx-inliner": ("onnx", _inliner),
        "onnx-version-converter": ("onnx", _version_converter),
    },
    SHAPES: {"onnx": ("onnx", _onnx_inference)},
}


@dataclass
class Tool:
    """It is called as a runtime is, and answers with the new model and what is invalid in it.

    The checker runs beside the tool, since a model that is broken enough can crash it.
    """

    function: Function
    is_checked: bool
    origin: str
    version: str = ""

    def __call__(self, model: onnx.ModelProto) -> list[Any]:
        result = self.function(model)
        result = model if result is None else result
        if not isinstance(result, onnx.ModelProto):
            raise TypeError(f"it returned a {type(result).__name__}, not a ModelProto or None")
        return [result.SerializeToString(), invalidity(result) if self.is_checked else ""]


def get_tool(role: str, spec: str) -> Tool:
    """Raises ConfigurationError, naming the choices, if there is none."""
    name, _, argument = spec.partition(":")
    built_in = BUILT_IN[role]
    try:
        if spec in built_in or (name in built_in and name == "onnx-version-converter"):
            package, make = built_in[name]
            function = _declining(make(argument)) if role == PASS else make(argument)
            return Tool(function, role == PASS, "built in", version(package))
        found, origin = find_named(spec, f"--onnx-{role}")
    except ImportError as error:
        raise ConfigurationError(f"--onnx-{role} {spec!r} cannot be loaded: {error}") from error
    except UnknownRuntime:
        found, origin = None, ""
    if not callable(found) or isinstance(found, type):
        close = difflib.get_close_matches(name.lower(), built_in, n=1)
        raise ConfigurationError(
            f"--onnx-{role} {spec!r} names no function f(model)."
            f"{f' Did you mean {close[0]!r}?' if close else ''} "
            f"The choices are {', '.join(built_in)}, pkg.mod:func and path/to/file.py:func."
        )
    return Tool(found, role == PASS, origin)
