"""What a child process prints."""

import fcntl
import os
import sys
import tempfile

KEPT_BYTES = 8 << 10  # from each end
FIRST_LINES, LAST_LINES = 15, 25


class Log:
    """A file, since a pipe would fill up, or wait for whatever the child left running."""

    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        fcntl.fcntl(self.file, fcntl.F_SETFL, os.O_APPEND)  # the child shares our position in it
        self._shown = 0  # bytes

    def _text(self, start: int, end: int) -> str:
        """Its start, where a panic is, and its end."""
        descriptor = self.file.fileno()
        data = os.pread(descriptor, min(end - start, 2 * KEPT_BYTES), start)
        if end - start > len(data):
            last = os.pread(descriptor, KEPT_BYTES, end - KEPT_BYTES)
            data = data[:KEPT_BYTES] + b"\n[...]\n" + last
        return data.decode(errors="replace")

    def take(self) -> str:
        """What has come since the last time."""
        if not (size := self.file.seek(0, os.SEEK_END)):
            return ""
        text, self._shown = self._text(0, size), 0
        self.file.truncate(0)
        return text

    def show(self) -> None:
        """What is new goes to our own output, which pytest captures for the current test."""
        if (size := self.file.seek(0, os.SEEK_END)) > self._shown:
            text, self._shown = self._text(self._shown, size), size
            encoding = sys.stdout.encoding or "utf-8"
            sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))

    def relay(self) -> None:
        """Shows it, and forgets it."""
        self.show()
        if self._shown:
            self.take()


def excerpt(lines: list[str]) -> list[str]:
    if len(lines) > FIRST_LINES + LAST_LINES + 1:
        lines = [*lines[:FIRST_LINES], "[...]", *lines[-LAST_LINES:]]
    return [line[:500] for line in lines]
