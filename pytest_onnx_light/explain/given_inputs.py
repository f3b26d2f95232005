"""A user's own inputs for a model, from a file or a folder."""

import zipfile
from pathlib import Path

import numpy as np
import onnx

from ..core.graphs import declared_element_type, fed_inputs
from ..core.values import Value
from ..registry.casefiles.reading import read_inputs_in
from ..registry.evaluated import checked_inputs


def _arrays(path: Path) -> dict[str, Value]:
    """By name. Pickled objects are refused, since loading them would run code."""
    try:
        loaded = np.load(path, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {path.stem: loaded}
        with loaded:
            return dict(loaded)
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path} is no .npz or .npy file of plain arrays: {error}") from None


def _by_name(arrays: dict[str, Value], infos: list[onnx.ValueInfoProto], path: Path) -> list[Value]:
    names = [info.name for info in infos]
    if path.suffix.lower() == ".npy" and len(arrays) == len(names) == 1:  # which holds no name
        arrays = dict(zip(names, arrays.values(), strict=True))
    elif arrays.keys() == {f"arr_{i}" for i in range(len(names))} != set(names):
        arrays = {name: arrays[f"arr_{i}"] for i, name in enumerate(names)}  # np.savez(*inputs)
    if arrays.keys() != set(names):
        raise ValueError(f"{path} holds {sorted(arrays)}, but the model takes {names}")
    for info in infos:
        # numpy saves bfloat16 and the like as bare bytes.
        x, type_ = arrays[info.name], declared_element_type(info.type)
        if x.dtype.kind == "V" and type_ and x.itemsize == type_.dtype.itemsize:
            arrays[info.name] = x.view(type_.dtype)
    return [arrays[name] for name in names]


def read_inputs(model: onnx.ModelProto, path: Path) -> list[Value]:
    """An .npz or .npy file; or a folder of input_<N>.pb or of <name>.npy. Raises ValueError."""
    infos = fed_inputs(model.graph)
    if (path / "test_data_set_0").is_dir():
        path /= "test_data_set_0"
    if not path.is_dir():
        values = _by_name(_arrays(path), infos, path)
    elif files := sorted(file for file in path.glob("*.npy") if not file.name.startswith(".")):
        values = _by_name({n: x for file in files for n, x in _arrays(file).items()}, infos, path)
    else:
        values = read_inputs_in(path, infos)
    try:
        return checked_inputs(model, values)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
