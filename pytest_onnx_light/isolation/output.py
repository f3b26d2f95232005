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

    def take(self) -> str:
        """What has come since the last time: its start, where a panic is, and its end."""
        if not (size := self.file.seek(0, os.SEEK_END)):
            return ""
        self.file.seek(0)
        data = self.file.read(2 * KEPT_BYTES)
        if size > len(data):
            self.file.seek(size - KEPT_BYTES)
            data = data[:KEPT_BYTES] + b"\n[...]\n" + self.file.read(KEPT_BYTES)
        self.file.truncate(0)
        return data.decode(errors="replace")

    def relay(self) -> None:
        """To our own output, which pytest captures for the current test."""
        if text := self.take():
            encoding = sys.stdout.encoding or "utf-8"
            sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))


def excerpt(lines: list[str]) -> list[str]:
    if len(lines) > FIRST_LINES + LAST_LINES + 1:
        lines = [*lines[:FIRST_LINES], "[...]", *lines[-LAST_LINES:]]
    return [line[:500] for line in lines]
