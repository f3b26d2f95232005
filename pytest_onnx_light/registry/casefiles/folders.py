"""Reading cases in ONNX's standard layout, whoever wrote them:

<case>/model.onnx, data.json (optional)
<case>/test_data_set_<N>/input_<I>.pb, output_<O>.pb
"""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import onnx

from ...core.case import Content, DataSet, TestCase
from ...core.errors import ConfigurationError
from ...core.files import name_as_text
from ...core.graphs import fed_inputs
from ...core.loading import load_model
from ...core.values import Value
from .criteria_files import read_criteria, read_settings
from .facts import model_facts
from .value_files import decode_value, stored_name

_DATA_SET = r"test_data_set_(\d+)"
_LFS_POINTER = b"version https://git-lfs"


def _numbered(folder: Path, pattern: str) -> list[Path]:
    """In numeric order, so that 10 follows 9."""
    matches = ((re.fullmatch(pattern, path.name), path) for path in folder.iterdir())
    return [path for _, path in sorted((int(match[1]), path) for match, path in matches if match)]


def _model_file(folder: Path) -> Path:
    models = [path for path in folder.glob("*.[oO][nN][nN][xX]") if not path.name.startswith(".")]
    return models[0] if len(models) == 1 else folder / "model.onnx"


def _fetched(path: Path) -> Path:
    with path.open("rb") as file:
        if file.read(len(_LFS_POINTER)) == _LFS_POINTER:
            raise ValueError(f"{path} is a Git LFS pointer: fetch the file with `git lfs pull`")
    return path


def read_values(folder: Path, role: str, infos: list[onnx.ValueInfoProto]) -> list[Value]:
    paths = _numbered(folder, rf"{role}_(\d+)\.pb")
    if len(paths) != len(infos):
        absent = (folder / f"{role}_{i}.pb" for i in range(len(infos)))
        hint = next((f"{path} is missing: " for path in absent if not path.exists()), f"{folder}: ")
        raise ValueError(
            f"{hint}the model has {len(infos)} {role}s, and there are {len(paths)} files"
        )
    blobs = [_fetched(path).read_bytes() for path in paths]
    # Some producers number the files in an order of their own, and name the values inside.
    stored = [stored_name(blob, info.type) for blob, info in zip(blobs, infos, strict=True)]
    names = [info.name for info in infos]
    by_name = sorted(stored) == sorted(set(names))
    values = []
    for position, info in enumerate(infos):
        source = stored.index(info.name) if by_name else position
        try:
            values.append(decode_value(blobs[source], info.type, str(folder)))
        except ValueError as error:
            raise ValueError(f"{paths[source]}: {error}") from None
    return values


def read_case(folder: Path) -> Content:
    """Raises ValueError or OSError, naming the file, if the case is damaged."""
    model = load_model(_fetched(_model_file(folder)))
    settings = read_settings(folder / "data.json")
    data_folders = _numbered(folder, _DATA_SET)
    if not data_folders:
        raise ValueError(f"{folder} has no test_data_set_0 folder")
    if not model.graph.output:
        raise ValueError(f"{_model_file(folder)} has no outputs to judge")
    data_sets = [
        DataSet(
            read_values(path, "input", fed_inputs(model.graph)),
            read_values(path, "output", list(model.graph.output)),
        )
        for path in data_folders
    ]
    criteria = [
        read_criteria(settings, path, data.outputs)
        for path, data in zip(data_folders, data_sets, strict=True)
    ]
    return Content(model, data_sets, criteria)


def _refuse(error: OSError) -> None:
    """Cases in a folder that cannot be listed must not drop out of the run unnoticed."""
    raise ConfigurationError(f"cannot look for cases in {error.filename}: {error.strerror}")


def _case_folders(root: Path) -> Iterator[Path]:
    seen = set()
    for parent, folders, files in os.walk(root, onerror=_refuse, followlinks=True):
        folders[:] = sorted(
            name for name in folders if not name.startswith((".", "__MACOSX", "lost+found"))
        )
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
        elif "model.onnx" in files or any(re.fullmatch(_DATA_SET, f) for f in folders):
            folders[:] = [name for name in folders if not name.startswith("test_data_set_")]
            yield Path(parent)
        seen.add(real)


def folder_cases(root: Path) -> list[TestCase]:
    """The case that `root` is, or those beneath it. A damaged one fails only when it is loaded."""
    if not root.is_dir():
        hint = ": name the folder that holds it, or unpack it" if root.exists() else ""
        raise ConfigurationError(f"{root} is not a folder{hint}")
    root = Path(os.path.abspath(root))  # noqa: PTH100 (resolving a link would rename the case)
    folders = list(_case_folders(root))
    if not folders:
        raise ConfigurationError(f"{root} holds no case: no folder in it has a model.onnx")
    namesakes = Counter(folder.name for folder in folders)
    cases = []
    for folder in folders:
        try:
            facts = model_facts(load_model(_model_file(folder), external_data=False))
            tags = read_settings(folder / "data.json").tags
        except (ValueError, OSError):
            facts, tags = {"kind": "model"}, frozenset()
        path = folder.relative_to(root.parent if namesakes[folder.name] > 1 else folder.parent)
        # macOS stores an accent apart from its letter, and nobody types it so.
        name = unicodedata.normalize("NFC", name_as_text(path.as_posix()))
        cases.append(TestCase(name, partial(read_case, folder), tags=tags | {"user"}, **facts))
    return cases
