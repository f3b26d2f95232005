"""The names of a case folder's files, in ONNX's standard layout and in those that came before it.

<case>/model.onnx, data.json (optional)
<case>/test_data_set_<N>/input_<I>.pb, output_<O>.pb
<case>/test_data_<N>.npz
<case>/test_data_<N>_input[_<I>].pb, test_data_<N>_output[_<O>].pb
"""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

_FOLDER = re.compile(r"test_data_set[_-]?(\d+)", re.IGNORECASE)
_NPZ = re.compile(r"test_data_?(\d+)\.npz", re.IGNORECASE)
_FLAT = re.compile(r"test_data_(\d+)_(input|output)(?:_?(\d+))?\.pb", re.IGNORECASE)
_VALUE = re.compile(r"(input|output)_?(\d+)\.pb", re.IGNORECASE)
_ARCHIVE = re.compile(r"(.+?)\.(zip|tar|tgz|7z|rar|(tar\.)?(gz|bz2|xz|zst))", re.IGNORECASE)


@dataclass
class StoredSet:
    """One data set's files."""

    place: Path  # its folder or its .npz; for flat files, the case's folder
    files: dict[str, list[Path]] = field(default_factory=lambda: {"input": [], "output": []})


def is_model(name: str) -> bool:
    return not name.startswith(".") and (name.lower().endswith(".onnx") or name == "model.pb")


def is_data(name: str) -> bool:
    return any(pattern.fullmatch(name) for pattern in (_FOLDER, _NPZ, _FLAT))


def holds_only_a_case(folder: Path) -> bool:
    names = os.listdir(folder) if os.access(folder, os.R_OK) else []  # noqa: PTH208 (far quicker)
    return bool(names) and all(is_model(n) or is_data(n) or n == "data.json" for n in names)


def unpacked_name(name: str) -> str | None:
    """If it is an archive's, the name of the folder that it would unpack to."""
    match = _ARCHIVE.fullmatch(name)
    return match[1] if match and not name.startswith(".") else None


def model_file(folder: Path) -> Path:
    names = sorted(filter(is_model, os.listdir(folder)))  # noqa: PTH208 (far quicker)
    if len(names) > 1 and "model.onnx" not in names:
        raise ValueError(
            f"{folder} holds several models, {' and '.join(names)}: keep one, "
            "or name the one to test model.onnx"
        )
    return folder / (names[0] if len(names) == 1 else "model.onnx")


def in_folder(folder: Path) -> StoredSet:
    matches = ((_VALUE.fullmatch(path.name), path) for path in folder.iterdir())
    stored = StoredSet(folder)
    for _, role, path in sorted((int(m[2]), m[1].lower(), path) for m, path in matches if m):
        stored.files[role].append(path)
    return stored


def stored_sets(folder: Path) -> list[StoredSet]:
    """In numeric order, so that 10 follows 9: the folders, the flat files, and then the .npz."""
    found: list[tuple[int, int, str, StoredSet]] = []
    flat: dict[int, list[tuple[int, str, Path]]] = defaultdict(list)
    for path in folder.iterdir():
        if match := _FOLDER.fullmatch(path.name):
            found.append((0, int(match[1]), path.name, in_folder(path)))
        elif match := _NPZ.fullmatch(path.name):
            found.append((2, int(match[1]), path.name, StoredSet(path)))
        elif match := _FLAT.fullmatch(path.name):
            flat[int(match[1])].append((int(match[3] or 0), match[2].lower(), path))
    for number, files in flat.items():
        found.append((1, number, "", stored := StoredSet(folder)))
        for _, role, path in sorted(files):
            stored.files[role].append(path)
    return [stored for *_, stored in sorted(found, key=lambda each: each[:3])]
