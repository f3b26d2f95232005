"""The official cases of the installed onnx, through a cache."""

import contextlib
import fcntl
import hashlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import onnx

from ..core.case import Content, TestCase
from ..core.files import write_atomically
from .archive import read_archive, read_record
from .errata import find_erratum

_REVISION = 1  # of what `upstream` and `archive` write


def cache_file() -> Path:
    # The expected values are computed on import, with these packages.
    versions = onnx.__version__, np.__version__, ml_dtypes.__version__, sys.version_info[:2]
    key = hashlib.sha256(repr((_REVISION, versions, bool(find_spec("PIL")))).encode()).hexdigest()
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    if not Path(base).is_absolute():  # there is no home folder
        base = tempfile.gettempdir()
    folder = os.environ.get("ONNX_LIGHT_CACHE") or Path(base, "pytest-onnx-light")
    return Path(folder, f"official-{onnx.__version__}-{key[:12]}.bin")


def _generate() -> bytes:
    # With our own search path, the child imports the same packages as this process.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    command = [sys.executable, "-P", "-m", f"{__package__}.upstream"]
    child = subprocess.run(command, env=environment, capture_output=True, check=False)
    if child.returncode:
        reason = child.stderr.decode(errors="replace")[-2000:]
        raise RuntimeError(f"cannot load the official cases of onnx {onnx.__version__}:\n{reason}")
    return child.stdout


@contextlib.contextmanager
def _turn(path: Path) -> Iterator[None]:
    """Lets one of several concurrent runs do the work. Safety does not depend on it."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            fcntl.flock(stack.enter_context(path.with_suffix(".lock").open("a")), fcntl.LOCK_EX)
        yield


def _read(path: Path) -> list[tuple[dict[str, Any], memoryview]] | None:
    try:
        return read_archive(path.read_bytes())
    except OSError:
        return None


def _entries() -> list[tuple[dict[str, Any], memoryview]]:
    path = cache_file()
    if entries := _read(path):
        return entries
    with _turn(path):
        if entries := _read(path):
            return entries
        data = _generate()
        with contextlib.suppress(OSError):
            write_atomically(path, data)
    if not (entries := read_archive(data)):
        raise RuntimeError(f"cannot load the official cases of onnx {onnx.__version__}")
    return entries


def _build(name: str, record: memoryview) -> Content:
    content = read_record(record)
    erratum = find_erratum(name)
    return erratum.amend(content) if erratum else content


def official_cases() -> Iterator[TestCase]:
    for facts, record in _entries():
        name = facts["name"]
        marks = {"official": True, "expanded": "_expanded" in name, "errata": find_erratum(name)}
        tags = frozenset(tag for tag, applies in marks.items() if applies)
        yield TestCase(build=partial(_build, name, record), tags=tags, **facts)
