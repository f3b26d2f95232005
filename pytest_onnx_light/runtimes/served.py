"""A program in any language that stays alive, and answers a line of JSON with another."""

import json
import math
import re
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any

import onnx

from ..core.contract import Run
from ..core.errors import ConfigurationError, Crashed, Unsupported, describe_exit
from ..core.model_files import save_model
from ..core.values import Value
from ..isolation.child import Child, deadline_in
from .adapter import Adapter
from .exchange import command_words, last_words, read_outputs, write_inputs

PROTOCOL = 1
EXIT_SECONDS = 5.0
QUIET_SECONDS = 0.5  # without a reply, after which what the program printed is shown
_STATUSES = ("ok", "unsupported", "error")
_MEANT_AS_REPLY = re.compile(r"""\s*(?:\{.*\bstatus['"]?|"status")\s*:""")


def _as_reply(line: bytearray) -> dict[str, Any] | None:
    """None for chatter. Passing over a spoilt reply would mean waiting for ever."""
    text = line.decode("utf-8-sig", "replace")
    with suppress(ValueError, RecursionError):
        if isinstance(reply := json.loads(text), dict) and reply.get("status") in _STATUSES:
            return reply
    if _MEANT_AS_REPLY.match(text):
        raise ValueError(
            'a reply is one line of JSON whose "status" is "ok", "unsupported" or "error", '
            f"but the program printed: {text.strip()[:200]}"
        )
    return None


def _next_reply(child: Child) -> dict[str, Any]:
    """A timeout may end this process at any moment, so the program's output is not held back."""
    while True:
        deadline = deadline_in(QUIET_SECONDS)
        with suppress(TimeoutError):
            while (reply := _as_reply(line := child.receive_line(deadline))) is None:
                child.log.file.write(line)
            return reply
        child.log.show()


class Served(Adapter):
    """Whoever calls it keeps the time: the worker's parent, or the alarm in this process."""

    def __init__(self, command: str = "") -> None:
        if not command.strip() or "{model}" in command:
            raise ConfigurationError(
                "write 'serve:./runner', with no placeholder: the paths come in its requests"
            )
        self._words, self._folder = command_words(command), Path.cwd()
        self._child: Child | None = None
        self._has_replied = False
        self._session: tempfile.TemporaryDirectory[str] | None = None  # holds the model's file
        try:
            self._start()
        except OSError as error:
            raise ConfigurationError(f"{command!r} cannot be started: {error}") from None

    def _start(self) -> Child:
        if self._child is None:
            self._child, self._has_replied = Child(self._words, folder=self._folder), False
            self._kill = weakref.finalize(self, self._child.kill)
        return self._child

    def _end_session(self) -> None:
        if self._session:
            self._session.cleanup()
        self._session = None

    def _stop(self) -> None:
        self._kill()
        self._child = None
        self._end_session()

    def _death(self, child: Child, when: str = "") -> Crashed:
        code = child.wait(EXIT_SECONDS)
        how = "closed its output" if code is None else describe_exit(code)
        child.log.file.write(child.unread())
        said = "\n".join(filter(None, [when, last_words(child.log)]))
        return Crashed(f"the program {how}" + (f": {said}" if said else ""))

    def _request(self, do: str, **paths: str) -> None:
        child = self._start()
        try:
            if child.has_ended:
                raise self._death(child, "before this request" if self._has_replied else "")
            child.log.file.write(child.unread())  # which cannot be the reply to this request
            request = {"protocol": PROTOCOL, "do": do, **paths}
            child.send(f"{json.dumps(request)}\n".encode(), math.inf)
            reply, self._has_replied = _next_reply(child), True
        except BaseException as error:  # a late reply would be taken for the next request's
            death = self._death(child) if isinstance(error, EOFError) else error
            self._stop()
            raise death from None
        child.log.relay()
        if reply["status"] == "unsupported":
            raise Unsupported(str(reply.get("message") or "the program declined"))
        if reply["status"] == "error":
            raise RuntimeError(str(reply.get("message") or "the program reported an error"))

    def _begin(self, model: onnx.ModelProto) -> object:
        self._start()
        session = tempfile.TemporaryDirectory(prefix="onnx-session-")
        earlier, self._session = self._session, session
        try:
            save_model(model, path := Path(session.name, "model.onnx"))
            self._request("prepare", model=str(path))
        except BaseException:
            self._end_session()
            raise
        finally:
            if earlier:
                earlier.cleanup()
        return session

    def prepare(self, model: onnx.ModelProto) -> Run:
        session = self._begin(model)

        def run(*inputs: Value) -> list[Value]:
            nonlocal session
            if session is not self._session:  # another `prepare`, or a crash, has ended it
                session = self._begin(model)
            with tempfile.TemporaryDirectory(prefix="onnx-run-") as scratch:
                folders = write_inputs(Path(scratch), model.graph, inputs)
                self._request("run", **folders)
                return read_outputs(folders["outputs"], model.graph)

        return run

    def close(self) -> None:
        """The end of its input asks the program to leave."""
        if child := self._child:
            try:
                if child.wait(EXIT_SECONDS):
                    raise self._death(child, "at its exit")
            finally:
                self._stop()
