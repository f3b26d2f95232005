"""Reading a case folder, whoever wrote it. No fault of the folder may count against a runtime."""

import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx

from ...core.case import Content, DataSet
from ...core.element_types import BY_CODE, element_type
from ...core.graphs import allows_shape, fed_inputs, inner_type, model_nodes
from ...core.loading import load_model
from ...core.pretty import pretty_type
from ...core.values import Value, describe, normalise
from .criteria_files import read_criteria, read_settings
from .layout import StoredSet, in_folder, model_file, stored_sets
from .value_files import decode_value, stored_name

_LFS_POINTER = b"version https://git-lfs"


class _Read(NamedTuple):
    info: onnx.ValueInfoProto
    value: Value
    file: Path


def _fetched(path: Path) -> Path:
    with path.open("rb") as file:
        if file.read(len(_LFS_POINTER)) == _LFS_POINTER:
            raise ValueError(f"{path} is a Git LFS pointer: fetch the file with `git lfs pull`")
    return path


def _owners(
    names: Sequence[str], needed: list[onnx.ValueInfoProto], every: list[onnx.ValueInfoProto]
) -> list[onnx.ValueInfoProto] | None:
    """Whose value each stored one is. `every` also has the inputs that need none."""
    by_name = {info.name: info for info in every}
    # Some producers number the files in an order of their own, and name the values inside.
    if len(set(names)) == len(names) and {i.name for i in needed} <= set(names) <= set(by_name):
        return [by_name[name] for name in names]
    return next((infos for infos in (needed, every) if len(infos) == len(names)), None)


def _read_files(
    stored: StoredSet,
    role: str,
    needed: list[onnx.ValueInfoProto],
    every: list[onnx.ValueInfoProto],
) -> list[_Read]:
    paths = stored.files[role]
    blobs = [_fetched(path).read_bytes() for path in paths]
    types = [info.type for info in needed] + [onnx.TypeProto()] * len(paths)
    owners = _owners(list(map(stored_name, blobs, types)), needed, every)
    if owners is None:
        absent = (stored.place / f"{role}_{i}.pb" for i in range(len(needed)))
        missing = next((path for path in absent if not path.exists()), None)
        is_standard = stored.place.name.lower().startswith("test_data_set")
        where = f"{missing} is missing" if missing and is_standard else stored.place
        raise ValueError(
            f"{where}: the model has {len(needed)} {role}s, and there are {len(paths)} files"
        )
    values = []
    for info, blob, path in zip(owners, blobs, paths, strict=True):
        try:
            values.append(_Read(info, decode_value(blob, info.type, str(path.parent)), path))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
    return values


def read_inputs_in(folder: Path, infos: list[onnx.ValueInfoProto]) -> list[Value]:
    """From a data set's folder, in the order of `infos`."""
    found = {read.info.name: read for read in _read_files(in_folder(folder), "input", infos, infos)}
    return [found[info.name].value for info in infos]


def _read_npz(
    path: Path, role: str, needed: list[onnx.ValueInfoProto], every: list[onnx.ValueInfoProto]
) -> list[_Read]:
    """The model zoo's have `inputs` and `outputs`, each a stack; others name each value."""
    try:
        with np.load(_fetched(path), allow_pickle=False) as archive:
            keys = list(archive)
            if f"{role}s" in keys and all(info.name != f"{role}s" for info in every):
                values = [np.asarray(value) for value in archive[f"{role}s"]]
                names = [""] * len(values)
            else:
                names = [info.name for info in every if info.name in keys]
                values = [archive[name] for name in names]
        values = normalise(values)
    except (ValueError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        why = (
            "it holds pickled objects, which are never loaded"
            if "allow_pickle" in str(error)
            else error
        )
        raise ValueError(f"{path} cannot be read: {why}") from None
    if (owners := _owners(names, needed, every)) is None:
        wanted = [info.name for info in needed]
        raise ValueError(f"{path} holds {keys}, and needs `{role}s` or the model's {wanted}")
    return [_Read(info, value, path) for info, value in zip(owners, values, strict=True)]


def _fits(value: Value, type_: onnx.TypeProto, with_shape: bool) -> bool:
    if (inner := inner_type(type_)) is not None:
        if type_.HasField("map_type") or value is None:
            return True
        items = value if type_.HasField("sequence_type") else [value]
        return isinstance(items, list) and all(_fits(item, inner, False) for item in items)
    if not isinstance(value, np.ndarray):
        return not type_.HasField("tensor_type")
    if BY_CODE.get(type_.tensor_type.elem_type) not in (None, element_type(value.dtype)):
        return False
    return not with_shape or allows_shape(type_, value.shape)


def _require_fit(role: str, read: _Read) -> None:
    """Exporters often declare an output's shape wrongly, and runtimes forgive that."""
    if not _fits(read.value, read.info.type, with_shape=role == "input"):
        raise ValueError(
            f"{read.file} holds {describe(read.value)}, but the model declares its {role} "
            f"{read.info.name!r} as {pretty_type(read.info.type)}"
        )


def read_model(file: Path, external_data: bool = True) -> onnx.ModelProto:
    """The names that selection and reports use must be text."""
    model = load_model(_fetched(file), external_data)
    names = [info.name for info in (*model.graph.input, *model.graph.output)]
    names += (name for node in model_nodes(model) for name in (node.domain, node.op_type))
    if odd := [name for name in names if isinstance(name, bytes)]:
        raise ValueError(f"{file}: the name {odd[0]!r} is not UTF-8")
    return model


def read_case(folder: Path, is_official: bool = False) -> Content:
    """Raises ValueError or OSError, naming the file, if the case is damaged.

    What is wrong with an official case is for its erratum to say.
    """
    model = read_model(file := model_file(folder))
    settings, graph = read_settings(folder / "data.json"), model.graph
    if not (sets := stored_sets(folder)):
        raise ValueError(f"{file} has no data: {folder} has no test_data_set_0 folder")
    if not graph.output:
        raise ValueError(f"{file} has no outputs to judge")
    fed, outputs = fed_inputs(graph), list(graph.output)
    data_sets, criteria, overrides = [], [], []
    for stored in sets:
        values = {}
        for role, needed, every in (
            ("input", fed, list(graph.input)),
            ("output", outputs, outputs),
        ):
            is_npz = stored.place.suffix.lower() == ".npz" and stored.place.is_file()
            values[role] = (
                _read_npz(stored.place, role, needed, every)
                if is_npz
                else _read_files(stored, role, needed, every)
            )
            for read in () if settings.is_export or is_official else values[role]:
                _require_fit(role, read)
        given = {read.info.name: read.value for read in values["input"]}
        expected = {read.info.name: read.value for read in values["output"]}
        data = DataSet([given.pop(i.name) for i in fed], [expected[i.name] for i in outputs])
        data_sets.append(data)
        overrides.append(given)
        criteria.append(read_criteria(settings, stored.place, data.outputs))
    refill = settings.is_export and "session" in settings.tags
    content = Content(model, data_sets, criteria, overrides if any(overrides) else (), refill)
    # Before IR version 4 every initializer is an input, and few runtimes let one be overridden.
    return content.with_overrides_fed() if model.ir_version < 4 else content
