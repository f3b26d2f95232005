"""Our own cases: a folder for each family, holding each operator's oracle and what to sweep.

Planning them all takes seconds, so their names and facts are cached, and an operator is planned
again only when one of its cases is built.
"""

import importlib
import marshal
import pkgutil
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial
from pathlib import Path

import onnx

from pytest_onnx_light import core
from pytest_onnx_light.core.cache import cached_bytes, digest
from pytest_onnx_light.core.case import Content, TestCase, TestMode
from pytest_onnx_light.core.schemas import Schema

Source = Callable[[bool], Iterable[TestCase]]


def import_families() -> None:
    for module in pkgutil.walk_packages(__path__, f"{__name__}."):
        importlib.import_module(module.name)


def _label(source: Source) -> str:
    """The same in every process: a function's name, and the name of what it is given."""
    given = [str(getattr(argument, "name", argument)) for argument in getattr(source, "args", ())]
    function = getattr(source, "func", source)
    return " ".join([function.__module__, function.__qualname__, *given])


@cache
def _sources() -> dict[str, Source]:
    from .sweep.records import SOURCES

    import_families()
    labelled = {_label(source): source for source in SOURCES}
    assert len(labelled) == len(SOURCES), "two sources of cases have one label"
    return labelled


@lru_cache(maxsize=8)
def _planned(source: str, thorough: bool) -> dict[str, TestCase]:
    return {case.name: case for case in _sources()[source](thorough)}


def _build(source: str, name: str, thorough: bool) -> Content:
    return _planned(source, thorough)[name].build()


def _replan(source: str, name: str, thorough: bool, opsets: Sequence[int]) -> TestCase | None:
    replan = _planned(source, thorough)[name].replan
    return replan(opsets) if replan else None


@cache
def later_means_the_same(old: Schema, new: Schema) -> bool:
    """Does every node of an operator's older version give the same in the newer one?"""
    from .sweep import plan, records

    _sources()
    record = records.RECORDS.get((old.domain, old.name))
    return record is not None and plan.later_means_the_same(record, old, new)


def _index(thorough: bool) -> bytes:
    shared: dict[object, object] = {}  # marshal writes one object once
    rows = []
    for source, plan in sorted(_sources().items()):
        for case in plan(thorough):
            about = case.op_type, case.domain, case.opset, case.dtypes, case.operators
            facts = case.kind, case.tags, case.mode.value, case.replan is not None, *about
            rows.append((source, case.name, shared.setdefault(facts, facts)))
    return marshal.dumps(rows)


def collect(thorough: bool = False) -> Iterator[TestCase]:
    """The entry point through which the registry finds these cases."""
    files = sorted(
        path for folder in (*__path__, *core.__path__) for path in Path(folder).rglob("*.py")
    )
    key = digest(onnx.__version__, [zlib.crc32(path.read_bytes()) for path in files])
    rows = marshal.loads(
        cached_bytes(f"cases-{digest(__file__, thorough)}", key, partial(_index, thorough))
    )
    modes = {mode.value: mode for mode in TestMode}
    for source, name, (kind, tags, mode, is_planned, *about) in rows:
        build = partial(_build, source, name, thorough)
        case = TestCase(name, build, kind, tags, modes[mode], *about)
        case.replan = partial(_replan, source, name, thorough) if is_planned else None
        yield case
