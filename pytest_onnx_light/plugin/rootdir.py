"""Keeping the values of our options from moving pytest's rootdir.

pytest chooses its rootdir and ini file before it knows any plugin's options. So it takes DIR in
`--onnx-cases DIR` for a folder of tests, and may lose the project's settings and its `rt`. Such a
run is started again, with `--onnx-cases=DIR`.
"""

import os

import pytest

from .options import VALUED_OPTIONS


def rejoined_arguments(config: pytest.Config) -> list[str] | None:
    """The run's arguments in the form that cannot mislead, or None if they already have it."""
    given = [str(word) for word in config.invocation_params.args]
    words: list[str] = []
    for word in given:
        if words and words[-1] in VALUED_OPTIONS and os.path.exists(word):  # noqa: PTH110
            words[-1] += f"={word}"
        else:
            words.append(word)
    return None if words == given else words
