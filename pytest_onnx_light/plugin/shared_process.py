"""Precautions for a runtime that shares pytest's own process."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ..isolation.witness import Witness


class SharedProcess:
    def __init__(self) -> None:
        # Now, while pytest's capture is suspended.
        self.stderr = (
            os.dup(sys.__stderr__.fileno()) if sys.__stderr__ else os.open(os.devnull, os.O_WRONLY)
        )
        self._witness: Witness | None = None
        self._undo = ExitStack()
        self._undo.callback(os.close, self.stderr)

    def admit(self) -> Witness:
        """From now on, the runtime cannot end the run with success: not even from a thread."""
        if self._witness is None:
            from ..isolation.own_exit import exit_is_failure  # which loads the C extension

            self._undo.enter_context(exit_is_failure())
            self._witness = Witness(self.stderr)
            self._undo.callback(self._witness.close)
        return self._witness

    @contextmanager
    def running(self, what: str) -> Iterator[None]:
        with self.admit().watching(what):
            yield

    def close(self) -> None:
        self._undo.close()
