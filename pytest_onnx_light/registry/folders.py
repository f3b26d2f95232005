"""Reading cases in ONNX's standard layout, whoever wrote them:

<case>/model.onnx, data.json (optional)
<case>/test_data_set_<N>/input_<I>.pb, output_<O>.pb
"""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import onnx

from ..core.case import Content, DataSet, TestCase
from ..core.errors import ConfigurationError
from ..core.graphs import fed_inputs
from ..core.loading import load_model
from ..core.values import Value
from .criteria_files import read_criteria, read_settings
from .facts import model_facts
from .value_files import decode_value, stored_name


def _numbered(folder: Path, pattern: str) -> dict[int, Path]:
    matches = ((re.fullmatch(pattern, path.name), path) for path in folder.iterdir())
    return dict(sorted((int(match[1]), path) for match, path in matches if match))


def _model_file(folder: Path) -> Path:
    models = sorted(path for path in folder.glob("*.onnx") if not path.name.startswith("."))
    return models[0] if len(models) == 1 else folder / "model.onnx"


def _read_values(folder: Path, role: str, infos: list[onnx.ValueInfoProto]) -> list[Value]:
    paths = list(_numbered(folder, rf"{role}_(\d+)\.pb").values())
    if len(paths) != len(infos):
        absent = (folder / f"{role}_{i}.pb" for i in range(len(infos)))
        hint = next((f"{path} is missing: " for path in absent if not path.exists()), f"{folder}: ")
        raise ValueError(
            f"{hint}the model has {len(infos)} {role}s, and there are {len(paths)} files"
        )
    blobs = [path.read_bytes() for path in paths]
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
    model = load_model(_model_file(folder))
    settings = read_settings(folder / "data.json")
    data_folders = list(_numbered(folder, r"test_data_set_(\d+)").values())
    if not data_folders:
        raise ValueError(f"{folder} has no test_data_set_0 folder")
    if not model.graph.output:
        raise ValueError(f"{_model_file(folder)} has no outputs to judge")
    data_sets = [
        DataSet(
            _read_values(path, "input", fed_inputs(model.graph)),
            _read_values(path, "output", list(model.graph.output)),
        )
        for path in data_folders
    ]
    criteria = [
        read_criteria(settings, path, data.outputs)
        for path, data in zip(data_folders, data_sets, strict=True)
    ]
    return Content(model, data_sets, criteria)


def _case_folders(root: Path) -> Iterator[Path]:
    seen = set()
    for parent, folders, files in os.walk(root, followlinks=True):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
        elif "model.onnx" in files or any(re.fullmatch(r"test_data_set_\d+", f) for f in folders):
            folders[:] = [name for name in folders if not name.startswith("test_data_set_")]
            yield Path(parent)
        seen.add(real)


def folder_cases(root: Path) -> list[TestCase]:
    """The case that `root` is, or those beneath it. A damaged one fails only when it is loaded."""
    if not root.is_dir():
        raise ConfigurationError(f"{root} is not a folder")
    root = Path(os.path.abspath(root))  # noqa: PTH100 (resolving a link would rename the case)
    folders = list(_case_folders(root))
    if not folders:
        raise ConfigurationError(f"{root} holds no case: no folder in it has a model.onnx")
    distinct = len({folder.name for folder in folders}) == len(folders)
    cases = []
    for folder in folders:
        try:
            facts = model_facts(load_model(_model_file(folder), external_data=False))
            tags = read_settings(folder / "data.json").tags
        except (ValueError, OSError):
            facts, tags = {}, frozenset()
        name = folder.name if distinct else folder.relative_to(root.parent).as_posix()
        kind = "node" if facts.get("op_type") else "model"
        cases.append(TestCase(name, partial(read_case, folder), kind, tags | {"user"}, **facts))
    return cases
