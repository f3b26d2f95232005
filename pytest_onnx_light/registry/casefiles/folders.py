"""Finding the case folders beneath a folder. None may drop out of a run unnoticed."""

import os
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ...core.case import Content, TestCase
from ...core.errors import ConfigurationError
from ...core.files import name_as_text
from .criteria_files import read_settings
from .facts import model_facts
from .layout import is_data, is_model, model_file, unpacked_name
from .reading import read_case, read_model

DAMAGED_TAG = "damaged"


def _refuse(error: OSError) -> None:
    raise ConfigurationError(f"cannot look for cases in {error.filename}: {error.strerror}")


def _read(place: Path) -> Content:
    if place.is_file():
        raise ValueError(f"{place} is an archive: unpack it")
    return read_case(place)


def _found(root: Path) -> Iterator[Path]:
    """Folders with a model or with data, and archives that are not unpacked beside them."""
    seen = set()
    for parent, folders, files in os.walk(root, onerror=_refuse, followlinks=True):
        folders[:] = sorted(
            name for name in folders if not name.startswith((".", "__MACOSX", "lost+found"))
        )
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
        elif any(map(is_model, files)) or any(map(is_data, (*folders, *files))):
            folders[:] = [name for name in folders if not is_data(name)]
            yield Path(parent)
        else:
            unpacked = set(folders)
            archives = (
                name
                for name in sorted(files)
                if (stem := unpacked_name(name)) and stem not in unpacked
            )
            yield from (Path(parent, name) for name in archives)
        seen.add(real)


def _facts(folder: Path) -> dict[str, Any]:
    """Without reading the data."""
    try:
        facts = model_facts(read_model(model_file(folder), external_data=False))
        settings = read_settings(folder / "data.json")
        has_data = any(map(is_data, os.listdir(folder)))  # noqa: PTH208 (far quicker)
    except (ValueError, OSError):
        return {"kind": "model", "tags": frozenset(["user", DAMAGED_TAG])}
    if settings.ignored:
        text = f"{folder / 'data.json'}: ignored {', '.join(map(repr, settings.ignored))}"
        warnings.warn(f"{text}; the tolerances are `atol` and `rtol`", stacklevel=1)
    return facts | {"tags": settings.tags | ({"user"} if has_data else {"user", DAMAGED_TAG})}


def folder_cases(root: Path) -> list[TestCase]:
    """The case that `root` is, or those beneath it. A damaged one fails only when it is loaded."""
    if not root.is_dir():
        hint = ": name the folder that holds it, or unpack it" if root.exists() else ""
        raise ConfigurationError(f"{root} is not a folder{hint}")
    root = Path(os.path.abspath(root))  # noqa: PTH100 (resolving a link would rename the case)
    places = list(_found(root))
    if not places:
        raise ConfigurationError(f"{root} holds no case: no folder in it has a model.onnx")
    namesakes = Counter(place.name for place in places)
    cases = []
    for place in places:
        path = (
            place.relative_to(root.parent).as_posix() if namesakes[place.name] > 1 else place.name
        )
        # macOS stores an accent apart from its letter, and nobody types it so.
        name = unicodedata.normalize("NFC", name_as_text(path))
        cases.append(TestCase(name, partial(_read, place), **_facts(place)))
    return cases
