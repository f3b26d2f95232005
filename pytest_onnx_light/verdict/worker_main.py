"""The worker process: it loads a runtime, and answers until its connection closes."""

import faulthandler
import gc
import os
import pickle
import resource
import signal
import sys
import traceback
from functools import partial
from typing import Any, BinaryIO

from ..core.errors import ConfigurationError
from ..core.judging import Direct
from ..core.loading import load_model
from ..core.outcome import Verdict, guarded, their_traceback
from ..runtimes.adapter import finish
from .messages import HEADER, flatten_reply, framed
from .shipping import Shipment


class _Server:
    """Each request is the name of one of these methods, and its arguments."""

    asker: Direct | None = None

    def load(
        self, shipment: Shipment, path: list[str], folder: str, variables: dict[str, str | None]
    ) -> tuple[dict[str, Any], bool] | str:
        """The runtime's facts and whether it takes overrides, or why it cannot be loaded."""
        sys.path[:] = path
        os.chdir(folder)
        for name, value in variables.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        self.finish()
        loaded = guarded(shipment.unpack)
        if not isinstance(loaded, Verdict):
            self.asker = Direct(loaded)
            return shipment.facts(loaded), self.asker.takes_overrides
        error = loaded.exception
        assert error is not None
        if isinstance(error, ConfigurationError):
            return str(error)
        text = "".join([their_traceback(error), *traceback.format_exception_only(error)]).rstrip()
        return f"{shipment.title} fails to load:\n{text}"

    def use(self, method: str, source: bytes | str | None, *arguments: Any) -> Any:
        """One of the asker's methods, which takes the model first if there is one."""
        models = [] if source is None else [load_model(source)]
        return getattr(self.asker, method)(*models, *arguments)

    def finish(self) -> None:
        if self.asker:
            finish(self.asker.rt)


def _reply(server: _Server, request: bytes) -> bytes:
    method, *arguments = pickle.loads(request)
    return framed(flatten_reply(getattr(server, method)(*arguments)))


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    server = _Server()
    while header := requests.read(HEADER.size):
        reply = guarded(partial(_reply, server, requests.read(HEADER.unpack(header)[0])))
        replies.write(framed(flatten_reply(reply)) if isinstance(reply, Verdict) else reply)
        replies.flush()
    server.finish()


if __name__ == "__main__":
    descriptors = [int(word) for word in sys.argv[1:]]
    del sys.argv[1:]
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    faulthandler.enable(all_threads=False)
    faulthandler.register(signal.SIGUSR1)
    gc.freeze()  # the modules, which would slow each collection and the exit
    serve(os.fdopen(descriptors[0], "rb"), os.fdopen(descriptors[1], "wb"))
