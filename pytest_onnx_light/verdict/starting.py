"""Starting a worker's process. This module is light, so that one can start before onnx loads."""

import os
import sys
from pathlib import Path

from ..isolation.child import Child

_early: "list[Process]" = []


def worker_environment() -> dict[str, str]:
    variables = {key: value for key, value in os.environ.items() if key != "PYTEST_CURRENT_TEST"}
    # The package may be importable only through this process's search path.
    home = str(Path(__file__).parents[2])
    if "site-packages" not in home:
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, [home, os.getenv("PYTHONPATH")]))
    return variables


class Process(Child):
    def __init__(self) -> None:
        self.environment = worker_environment()
        words = [sys.executable, "-P", "-u", "-m", f"{__package__}.worker_main"]
        super().__init__(words, self.environment, aside=True)


def start_early() -> None:
    """Start the next worker's process now, so that it imports onnx while this one does."""
    _early.append(Process())


def end_unused() -> None:
    while _early:
        _early.pop().kill()


def new_process() -> Process:
    return _early.pop() if _early else Process()
