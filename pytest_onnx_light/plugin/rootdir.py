"""Keeping our arguments from moving pytest's rootdir.

pytest chooses its rootdir and ini file before it knows any plugin. So it takes DIR in
`--onnx-cases DIR` for a folder of tests, as it does a folder named onnx for the file of a pasted
id, and may lose the project's settings and its `rt`. Such a run is started again, reworded.
"""

import os
import shlex

import pytest

from ..core.ids import pasted_id
from .options import VALUED_OPTIONS

_VARIABLE = "PYTEST_ADDOPTS"


def _is_taken_for_a_path(word: str) -> bool:
    # Path.exists would raise for a word that is too long to be one.
    return os.path.exists(word.partition("::")[0])  # noqa: PTH110


def _reworded(given: list[str]) -> list[str]:
    words: list[str] = []
    for word in given:
        last = words[-1] if words else ""
        if last in VALUED_OPTIONS and _is_taken_for_a_path(word):
            words[-1] += f"={word}"
        elif last != "--deselect" and pasted_id(word) and _is_taken_for_a_path(word):
            words.append(f"{os.devnull}/{word}")  # the same id, in a place that cannot exist
        else:
            words.append(word)
    return words


def _given(config: pytest.Config) -> tuple[list[str], list[str]]:
    """The words of the variable, and of the command line."""
    return shlex.split(os.getenv(_VARIABLE, "")), list(map(str, config.invocation_params.args))


def is_misleading(config: pytest.Config) -> bool:
    return any(_reworded(words) != words for words in _given(config))


def start_again(config: pytest.Config) -> int:
    """With the arguments in a form that cannot mislead."""
    added, arguments = map(_reworded, _given(config))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(_VARIABLE, shlex.join(added))
        return pytest.main(arguments, config.invocation_params.plugins)
