"""Files that save work between runs. One that is stale, damaged or cannot be written costs time."""

import contextlib
import fcntl
import hashlib
import os
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from .files import write_atomically


def cache_folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    if not Path(base).is_absolute():  # there is no home folder
        base = tempfile.gettempdir()
    return Path(os.environ.get("ONNX_LIGHT_CACHE") or Path(base, "pytest-onnx-light"))


def digest(*things: object) -> str:
    """With Python's version, on which the format of `marshal` depends."""
    return hashlib.sha256(repr((things, sys.version_info[:2])).encode()).hexdigest()[:16]


@contextlib.contextmanager
def _turn(path: Path) -> Iterator[None]:
    """Lets one of several concurrent runs do the work. Safety does not depend on it."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            fcntl.flock(stack.enter_context(path.with_suffix(".lock").open("a")), fcntl.LOCK_EX)
        yield


def _seal(body: bytes | memoryview, key: str) -> bytes:
    return zlib.crc32(body).to_bytes(4) + key.encode()


def _read(path: Path, key: str) -> memoryview | None:
    with contextlib.suppress(OSError):
        data = path.read_bytes()
        body = memoryview(data)[4 + len(key) :]
        if body and data.startswith(_seal(body, key)):
            return body
    return None


def cached_bytes(name: str, key: str, make: Callable[[], bytes]) -> memoryview:
    """What `make` gives, from the file of that name if it was written under the same key."""
    path = cache_folder() / f"{name}.bin"
    if body := _read(path, key):
        return body
    with _turn(path):
        if body := _read(path, key):
            return body
        made = make()
        with contextlib.suppress(OSError):
            write_atomically(path, _seal(made, key) + made)
    return memoryview(made)
