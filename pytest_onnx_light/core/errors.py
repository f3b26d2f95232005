"""The exceptions that cross layers."""

import importlib
import signal
import unittest
from types import ModuleType


class Unsupported(NotImplementedError):
    """Raised by a runtime to decline a model that is valid, but beyond it."""


class ConfigurationError(ValueError):
    """Something the user named, such as a runtime or a file, cannot be used."""


class Crashed(RuntimeError):
    """Raised by an adapter whose runtime, in a process of its own, has died."""


DECLINED = (NotImplementedError, unittest.SkipTest)


def import_extra(module: str, package: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say what to install."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if error.name is None or not f"{module}.".startswith(f"{error.name}."):
            raise
        raise ModuleNotFoundError(f"{purpose} needs: pip install {package}", name=module) from None


def describe_exit(code: int) -> str:
    """A subprocess's return code, in words."""
    if code >= 0:
        return f"exited with code {code}"
    known = {number.value: number.name for number in signal.Signals}
    return f"was killed by {known.get(-code, f'signal {-code}')}"
