"""Names the case during which this process died, for runtimes that are not isolated.

Nothing inside a process can be relied on after a segmentation fault, so another one listens.
"""

import contextlib
import subprocess
import sys
from collections.abc import Iterator

_LISTENER = """
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
last = b""
for last in sys.stdin.buffer:
    pass
if last.strip():
    sys.stderr.buffer.write(b"\\ncrash: the runtime ended pytest's own process in " + last)
"""


class Witness:
    def __init__(self, stderr: int) -> None:
        command = [sys.executable, "-I", "-S", "-c", _LISTENER]
        self._child = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=stderr, stderr=stderr, bufsize=0
        )

    def _tell(self, text: str) -> None:
        assert self._child.stdin
        with contextlib.suppress(OSError):
            self._child.stdin.write(f"{text}\n".encode(errors="replace"))

    @contextlib.contextmanager
    def watching(self, name: str) -> Iterator[None]:
        self._tell(name)
        try:
            yield
        finally:
            self._tell("")

    def close(self) -> None:
        self._child.terminate()
        self._child.communicate()
