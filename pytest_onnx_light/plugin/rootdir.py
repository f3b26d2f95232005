"""Keeping our arguments from moving pytest's rootdir.

pytest chooses its rootdir and ini file before it knows any plugin. So it takes DIR in
`--onnx-cases DIR` for a folder of tests, as it does a folder named onnx for the file of a pasted
id, and may lose the project's settings and its `rt`. Such a run is started again, reworded.
"""

import os

import pytest

from ..core.ids import pasted_id
from .options import VALUED_OPTIONS


def _is_taken_for_a_path(word: str) -> bool:
    # Path.exists would raise for a word that is too long to be one.
    return os.path.exists(word.partition("::")[0])  # noqa: PTH110


def reworded_arguments(config: pytest.Config) -> list[str] | None:
    """The run's arguments in a form that cannot mislead, or None if they already have it."""
    given = [str(word) for word in config.invocation_params.args]
    words: list[str] = []
    for word in given:
        last = words[-1] if words else ""
        if last in VALUED_OPTIONS and _is_taken_for_a_path(word):
            words[-1] += f"={word}"
        elif last != "--deselect" and pasted_id(word) and _is_taken_for_a_path(word):
            words.append(f"{os.devnull}/{word}")  # the same id, in a place that cannot exist
        else:
            words.append(word)
    return None if words == given else words
