"""Getting a runtime into a worker process: by its spec, or as a pickled callable."""

import contextlib
import importlib.util
import io
import marshal
import pickle
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from ..core.contract import Runtime
from ..runtimes.adapter import Adapter
from ..runtimes.onnx_backend import OnnxBackend
from ..runtimes.spec import get_runtime, origin_of
from ..runtimes.tools import Tool, get_tool


@dataclass(frozen=True)
class Shipment:
    spec: str | None = None
    pickled: bytes = b""
    modules: tuple[tuple[str, str], ...] = ()  # names and files, to import before unpickling
    home: Path | None = None  # where the spec's names and paths start, if not the working directory
    role: str = "runtime"  # or a tool's

    @property
    def title(self) -> str:
        return f"{self.role} {self.spec or 'rt'!r}"

    def facts(self, rt: Runtime) -> dict[str, Any]:
        if isinstance(rt, Tool):
            return {"version": rt.version, "origin": rt.origin, "subject": self.role}
        with contextlib.chdir(self.home or "."):
            return facts_of(rt) | ({"origin": origin_of(self.spec)} if self.spec else {})

    def unpack(self) -> Runtime:
        if self.spec is not None:
            with contextlib.chdir(self.home) if self.home else contextlib.nullcontext():
                is_runtime = self.role == "runtime"
                return get_runtime(self.spec) if is_runtime else get_tool(self.role, self.spec)
        for name, file in self.modules:
            _import_file(name, file)
        rt: Runtime = pickle.loads(self.pickled)
        return rt


def facts_of(rt: Runtime) -> dict[str, Any]:
    """What reports say of a runtime."""
    package = sys.modules.get(str(getattr(rt, "__module__", "")).partition(".")[0])
    version = getattr(rt, "version", None) or getattr(package, "__version__", "")
    threads = getattr(rt, "threads", None)
    facts: dict[str, Any] = {"version": str.__str__(version) if isinstance(version, str) else ""}
    facts |= {"options": rt.options} if isinstance(rt, Adapter) and rt.options else {}
    facts |= {"interface": "onnx.backend"} if isinstance(rt, OnnxBackend) else {}
    facts["prepare"] = hasattr(rt, "prepare")
    return facts | {"threads": int(threads) if isinstance(threads, int) else None}


def _import_file(name: str, file: str) -> None:
    """A conftest is not on the search path, and may set things up as it is imported."""
    spec = importlib.util.spec_from_file_location(name, file)
    if name not in sys.modules and spec and spec.loader:
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


def _with_packages(module: ModuleType) -> Iterator[tuple[str, str]]:
    """Names and files, outermost first. pytest can import packages that are not on the path."""
    parts = module.__name__.split(".")
    for name in (".".join(parts[:end]) for end in range(1, len(parts))):
        if file := getattr(sys.modules.get(name), "__file__", None):
            yield name, file
    yield module.__name__, str(module.__file__)


def _pickled(rt: Runtime, by_value: Iterable[ModuleType]) -> bytes:
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, thing: object) -> Any:
            # Some releases of cloudpickle drop a function's file name, and tracebacks need it.
            # Later versions of marshal's format depend on reference counts.
            if isinstance(thing, CodeType):
                return marshal.loads, (marshal.dumps(thing, 2),)
            return super().reducer_override(thing)

    modules = {module for module in by_value if sys.modules.get(module.__name__) is module}
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        Pickler(file := io.BytesIO()).dump(rt)
        return file.getvalue()
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def ship(rt: Runtime, conftests: Sequence[ModuleType]) -> Shipment:
    """Raises if the callable cannot be pickled.

    The functions of conftests go by value, and so take along the globals that a fixture has set.
    So do those of a lone module of the user's, unless it holds something like a library's handle,
    which importing it makes anew.
    """
    modules = tuple(dict.fromkeys(pair for module in conftests for pair in _with_packages(module)))
    home = sys.modules.get(getattr(rt, "__module__", None) or "")
    file = getattr(home, "__file__", None) or ""
    if home and not home.__package__ and file.endswith(".py") and "/lib/python" not in file:
        with contextlib.suppress(Exception):
            return Shipment(
                None, _pickled(rt, [*conftests, home]), (*modules, (home.__name__, file))
            )
    return Shipment(None, _pickled(rt, conftests), modules)
