"""The worker process: it loads a runtime, and answers until its connection closes."""

import faulthandler
import fcntl
import gc
import os
import resource
import select
import signal
import sys
import traceback
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from ..core.contract import Answer, Runtime, ask
from ..core.errors import ConfigurationError
from ..core.loading import load_model
from ..core.outcome import Verdict
from ..core.values import Foreign
from .attempt import guarded, their_traceback
from .shipping import Shipment, facts_of
from .spinning import spin


def _die_with_parent(lifeline: int) -> None:
    """When the pipe closes, SIGIO ends this process group, even in the midst of native code."""
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def _plain(value: Any) -> Any:
    """The value in types that the parent can unpickle without importing the runtime."""
    if value is None or type(value) in (bool, int, float, str, bytes):
        return value
    if isinstance(value, np.ndarray) and value.dtype == object:
        items = np.empty(value.size, object)
        items[:] = [str(i) if isinstance(i, str) else Foreign.of(i) for i in value.flat]
        return items.reshape(value.shape)
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value) if isinstance(value, np.ndarray) else value
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    return Foreign.of(value)


def _answer(rt: Runtime, model: bytes | str, inputs: list[Any]) -> Answer:
    answer = ask(partial(rt, load_model(model)), inputs)
    return replace(answer, outputs=_plain(answer.outputs))


def _load(
    shipment: Shipment, path: list[str], folder: str, variables: dict[str, str | None]
) -> tuple[Runtime | None, Any]:
    sys.path[:] = path
    os.chdir(folder)
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
    try:
        rt = shipment.unpack()
        return rt, facts_of(rt, shipment.spec)
    except ConfigurationError as error:
        return None, error
    except BaseException as error:
        text = "".join([their_traceback(error), *traceback.format_exception_only(error)]).rstrip()
        return None, ConfigurationError(f"runtime {shipment.spec or 'rt'!r} fails to load:\n{text}")


def serve(connection: "Connection[Any, Any]") -> None:
    rt, poll = None, select.poll()
    poll.register(connection, select.POLLIN)
    while True:
        try:
            has_own_core, kind, *arguments = connection.recv()
        except EOFError:
            return
        if kind == "load":
            rt, reply = _load(*arguments)
        else:
            assert rt
            reply = guarded(partial(_answer, rt, *arguments))
        connection.send(replace(reply, exception=None) if isinstance(reply, Verdict) else reply)
        if has_own_core:
            spin(poll)


if __name__ == "__main__":
    channel, pipe = map(int, sys.argv[1:])
    del sys.argv[1:]
    os.set_inheritable(channel, False)
    _die_with_parent(pipe)
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    faulthandler.enable(all_threads=False)
    faulthandler.register(signal.SIGUSR1)
    gc.freeze()  # the modules, which would slow each collection and the exit
    serve(Connection(channel))
