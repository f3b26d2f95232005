"""A child process that cannot hang us or outlive us."""

import contextlib
import math
import os
import select
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from io import FileIO
from pathlib import Path

from .output import Log

# Reads until its input closes, which happens however we end, and then ends the child's group.
_GUARD = 'read line; kill -s KILL -- "-$0"'
_POLL_MILLISECONDS = 100
_CHUNK = 1 << 16
_LONGEST_LINE = 1 << 24


def deadline_in(seconds: float | None) -> float:
    return time.monotonic() + (seconds or math.inf)


class Child:
    """In a session of its own: Ctrl-C reaches only us, and one signal ends all that it started.

    We talk to it over its standard input and output or, with `aside`, over two descriptors whose
    numbers are its last arguments. Sending and receiving raise EOFError once it has died, and
    TimeoutError after the deadline.
    """

    def __init__(
        self,
        words: Sequence[str],
        environment: Mapping[str, str] | None = None,
        folder: Path | None = None,
        aside: bool = False,
    ) -> None:
        self.log = Log()
        (requests, sending), (receiving, replies) = os.pipe(), os.pipe()
        self._input, self._output = FileIO(sending, "w"), FileIO(receiving)
        with FileIO(requests), FileIO(replies, "w"):
            self.process = subprocess.Popen(
                [*words, str(requests), str(replies)] if aside else words,
                stdin=subprocess.DEVNULL if aside else requests,
                stdout=self.log.file if aside else replies,
                stderr=self.log.file,
                pass_fds=(requests, replies) if aside else (),
                env=environment,
                cwd=folder,
                start_new_session=True,
            )
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, str(self.process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._writable, self._readable = select.poll(), select.poll()
        self._writable.register(self._input, select.POLLOUT)
        self._readable.register(self._output, select.POLLIN)
        os.set_blocking(self._input.fileno(), False)
        self._received = bytearray()

    @property
    def has_ended(self) -> bool:
        return self.process.poll() is not None

    def _wait_for(self, poll: "select.poll", deadline: float) -> None:
        while time.monotonic() < deadline:
            if poll.poll(_POLL_MILLISECONDS):
                return
            # A child of the child can hold the pipe open.
            if self.has_ended and not poll.poll(0):
                raise EOFError
        raise TimeoutError

    def send(self, data: bytes, deadline: float) -> None:
        rest = memoryview(data)
        try:
            while rest := rest[self._input.write(rest) or 0 :]:
                self._wait_for(self._writable, deadline)
        except BrokenPipeError:
            raise EOFError from None

    def _receive_more(self, deadline: float) -> None:
        self._wait_for(self._readable, deadline)
        if not (data := self._output.read(_CHUNK)):
            raise EOFError
        self._received += data

    def receive(self, size: int, deadline: float) -> bytearray:
        while len(self._received) < size:
            self._receive_more(deadline)
        data, self._received = self._received, self._received[size:]
        del data[size:]
        return data

    def receive_line(self, deadline: float) -> bytearray:
        searched = 0
        while (end := self._received.find(b"\n", searched)) < 0:
            if (searched := len(self._received)) > _LONGEST_LINE:
                return self.receive(searched, deadline)
            self._receive_more(deadline)
        return self.receive(end + 1, deadline)

    def unread(self) -> bytearray:
        """What has arrived so far, without waiting."""
        if self._readable.poll(0):
            self._received += self._output.read(_CHUNK) or b""
        return self.receive(len(self._received), math.inf)

    def wait(self, seconds: float) -> int | None:
        """Closes its input, which asks it to leave. The return code, unless it stays."""
        self._input.close()
        deadline = time.monotonic() + seconds
        while not self.has_ended and time.monotonic() < deadline:
            self.log.file.write(self.unread())  # or it could block as it prints
            time.sleep(0.002)
        return self.process.returncode

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self._guard.kill()
        self._guard.communicate()
        self.process.wait()
        for file in (self._input, self._output, self.log.file):
            file.close()
