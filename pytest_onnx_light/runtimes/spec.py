"""From a runtime's spec, as --onnx-runtime takes it, to its `rt`."""

import difflib
import importlib
import importlib.util
import os
import re
import shutil
import sys
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from ..core.contract import Runtime
from ..core.errors import ConfigurationError
from .options import parse_options, unknown_option

GROUP = "pytest_onnx_light.runtimes"
# name: its module here, its class, and what may follow a colon
BUILT_IN = {
    "c": ("c", "CRuntime", ""),
    "onnxruntime": ("ort", "OnnxRuntime", "Provider"),
    "openvino": ("openvino", "OpenVino", "DEVICE"),
    "tract": ("tract", "Tract", ""),
    "onnx-reference": ("onnx_reference", "OnnxReference", ""),
    "cmd": ("command", "Command", "COMMAND"),
    "serve": ("served", "Served", "COMMAND"),
}
PROGRAMS = ("cmd", "serve")
LIVE_PROGRAM = "a live program"
_WITH_OPTIONS = ("onnxruntime", "openvino")


class UnknownRuntime(ConfigurationError):
    """Nothing has that name, as opposed to something that has it and is broken."""


def unknown_runtime(spec: str, fixtures: list[str] | None = None) -> UnknownRuntime:
    named = [name for name in BUILT_IN if name not in PROGRAMS]
    named += sorted(point.name for point in entry_points(group=GROUP)) + (fixtures or [])
    nearby = [path.stem for path in Path().glob("*.py")]
    close = difflib.get_close_matches(_head(spec).lower(), named + nearby, n=1)
    return UnknownRuntime(
        f"no runtime is named {spec!r}.{f' Did you mean {close[0]!r}?' if close else ''} "
        f"The choices are {', '.join(named)}, a module or conftest fixture of your own, "
        "pkg.mod:func, path/to/file.py[:func], 'serve:./runner' and "
        "'cmd:./runner {model} {inputs} {outputs}'."
    )


def _head(spec: str) -> str:
    return re.split("[:?]", spec)[0]


def _is_users_serve(spec: str) -> bool:
    """`serve` and `serve:rt` mean a runtime of the user's with that name, where there is one."""
    if not (match := re.fullmatch(r"serve(?::([\w.]+))?", spec)):
        return False
    if not match[1]:
        return True
    _search_working_directory()
    found = sys.modules.get("serve") or importlib.util.find_spec("serve")
    is_module = getattr(found, "origin", None) or isinstance(found, ModuleType)  # not just a folder
    if not is_module:
        return False
    # Of `serve:node`, say, the module is imported only if it could be meant.
    return not shutil.which(match[1]) or hasattr(_import("serve", spec), match[1].split(".")[0])


def is_built_in(spec: str) -> bool:
    return _head(spec) in BUILT_IN and not _is_users_serve(spec)


def is_entry_point(spec: str) -> bool:
    return bool(entry_points(group=GROUP, name=spec))


def origin_of(spec: str) -> str:
    """Where a spec that resolves leads, for the header."""
    if is_built_in(spec):
        return {"cmd": "a command", "serve": LIVE_PROGRAM}.get(_head(spec), "built in")
    if is_entry_point(spec):
        return f"entry point {entry_points(group=GROUP)[spec].value}"
    target, _ = split_spec(spec)
    module = sys.modules.get(target)
    return str(getattr(module, "__file__", None) or Path(target).absolute())


def get_runtime(spec: str) -> Runtime:
    """The runtime that a spec names. Raises ValueError, naming the choices, if there is none."""
    try:
        if is_built_in(spec):
            return _built_in(spec)
        if is_entry_point(spec):
            return _as_runtime(entry_points(group=GROUP)[spec].load(), spec)
        if "{model}" in spec:
            raise ConfigurationError(f"a command starts with cmd:, as in {'cmd:' + spec!r}")
        found, _ = find_named(spec)
    except ImportError as error:
        raise ConfigurationError(f"runtime {spec!r} cannot be loaded: {error}") from error
    return _as_runtime(found, spec)


def find_named(spec: str, what: str = "runtime") -> tuple[Any, str]:
    """What `pkg.mod[:name]` or `file.py[:name]` names, and the file that it is in."""
    target, attribute = split_spec(spec)
    found: Any = _load_file(Path(target), what) if is_path(target) else _import(target, spec)
    file = str(getattr(found, "__file__", None) or target)
    for part in filter(None, attribute.split(".")):
        if not hasattr(found, part):
            raise ConfigurationError(f"{what} {spec!r}: {target} has no {attribute!r}")
        found = getattr(found, part)
    return found, file


def import_named(spec: str) -> None:
    """A module or a file, for what it registers. Raises ConfigurationError."""
    try:
        find_named(spec, "the module")
    except UnknownRuntime:
        raise ConfigurationError(f"no module is named {spec!r}") from None
    except ConfigurationError:
        raise
    except Exception as error:
        raise ConfigurationError(f"{spec!r} fails to load: {error!r}") from error


def to_runtime(given: Any, name: str = "rt") -> Runtime:
    """From a spec, or from anything that a spec can name."""
    return get_runtime(given) if isinstance(given, str) else _as_runtime(given, name)


def _as_runtime(found: Any, spec: str) -> Runtime:
    """A callable itself, a module's `rt`, or whatever has the onnx.backend interface."""
    from .onnx_backend import OnnxBackend, is_backend

    if isinstance(found, ModuleType) and hasattr(found, "rt"):
        found = found.rt
    if is_backend(found):
        return OnnxBackend(found)
    if isinstance(found, type):
        raise ConfigurationError(f"runtime {spec!r} is a class: name an instance of it")
    if callable(found):
        rt: Runtime = found
        return rt
    if isinstance(found, ModuleType):
        raise ConfigurationError(
            f"runtime {spec!r}: {getattr(found, '__file__', None) or found} has "
            "neither a function rt(model, *inputs) nor the onnx.backend interface"
        )
    raise ConfigurationError(f"runtime {spec!r} is {found!r}, not a function rt(model, *inputs)")


def _built_in(spec: str) -> Runtime:
    # A command may hold a question mark of its own.
    text, mark, rest = (spec, "", "") if _head(spec) in PROGRAMS else spec.partition("?")
    name, colon, argument = text.partition(":")
    module, class_name, takes = BUILT_IN[_head(spec)]
    if name not in BUILT_IN or (colon and not (takes and argument)):
        usage = _head(spec) + (f":{takes}" if takes else "")
        raise ConfigurationError(f"runtime {spec!r}: write {usage}")
    keywords = {"options": parse_options(rest)} if mark else {}
    if keywords and name not in _WITH_OPTIONS:
        raise unknown_option(next(iter(keywords["options"])), name, ())
    adapter = getattr(importlib.import_module(f".{module}", __package__), class_name)
    rt: Runtime = adapter(argument, **keywords) if argument else adapter(**keywords)
    return rt


def split_spec(spec: str) -> tuple[str, str]:
    match = re.fullmatch(r"(.+):([\w.]+)", spec)
    return (match[1], match[2]) if match and not spec.endswith(".py") else (spec, "")


def is_path(target: str) -> bool:
    return target.endswith(".py") or os.sep in target


def _search_working_directory() -> None:
    """As under `python -m`; but last, so that it hides nothing."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    importlib.invalidate_caches()


def _import(name: str, spec: str) -> ModuleType:
    if not re.fullmatch(r"[\w-]+(\.[\w-]+)*", name):
        raise unknown_runtime(spec)
    _search_working_directory()
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name and f"{name}.".startswith(f"{error.name}."):
            raise unknown_runtime(spec) from None
        raise


def _load_file(path: Path, what: str) -> ModuleType:
    path = path.expanduser().absolute()
    for module in list(sys.modules.values()):
        if isinstance(module, ModuleType) and vars(module).get("__file__") == str(path):
            return module
    name = path.stem if path.stem not in sys.modules else f"_onnx_runtime_{len(sys.modules)}"
    spec = importlib.util.spec_from_file_location(name, path) if path.is_file() else None
    if spec is None or spec.loader is None:
        raise ConfigurationError(f"{what} {str(path)!r} is not a Python file")
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # for the modules beside it
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module
