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
    base = os.environ.get("XDG_CACHE_HOME", "")
    if not Path(base).is_absolute():
        base = os.path.expanduser("~/.cache")  # noqa: PTH111 (Path raises if there is no home)
    return Path(os.environ.get("ONNX_LIGHT_CACHE") or Path(base, "pytest-onnx-light"))


def _is_writable(folder: Path) -> bool:
    with contextlib.suppress(OSError):
        if folder.parts[:1] != ("~",):
            folder.mkdir(parents=True, exist_ok=True)
            return os.access(folder, os.W_OK)
    return False


def _spare_folder() -> Path | None:
    """For a read-only home. Expected values are never taken from where others can write."""
    with contextlib.suppress(OSError):
        folder = Path(tempfile.gettempdir(), f"pytest-onnx-light-{os.geteuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
        if status.st_uid == os.geteuid() and status.st_mode & 0o077 == 0:
            return folder
    return None


def digest(*things: object) -> str:
    """With Python's version, on which the format of `marshal` depends."""
    return hashlib.sha256(repr((things, sys.version_info[:2])).encode()).hexdigest()[:16]


@contextlib.contextmanager
def _turn(path: Path) -> Iterator[None]:
    """Lets one of several concurrent runs do the work. Safety does not depend on it."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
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
    if not _is_writable(path.parent):
        if (spare := _spare_folder()) is None:
            return memoryview(make())
        path = spare / path.name
    with _turn(path):
        if body := _read(path, key):
            return body
        made = make()
        with contextlib.suppress(OSError):
            write_atomically(path, _seal(made, key) + made)
    return memoryview(made)
