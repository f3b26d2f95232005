"""What the adapters for programs share: finding the program, and values as .pb files."""

import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

import onnx

from ..core.errors import ConfigurationError
from ..core.graphs import fed_inputs
from ..core.pretty import first_few
from ..core.values import Value
from ..isolation.output import Log, excerpt
from ..registry.casefiles.value_files import decode_value, encode_value


def command_words(command: str) -> list[str]:
    """Split as a shell would, with the program's whole path."""
    try:
        program, *arguments = shlex.split(command)
    except ValueError as error:
        raise ConfigurationError(f"cannot split the command {command!r}: {error}") from None
    # Not through Path, which would drop the "./" that keeps PATH from being searched.
    found = shutil.which(os.path.expanduser(program))  # noqa: PTH111
    if found is None:
        raise ConfigurationError(f"{program!r} is not found, or is not executable")
    return [str(Path(found).absolute()), *arguments]


def last_words(log: Log) -> str:
    return "\n".join(excerpt(log.take().strip().splitlines()))


def write_inputs(scratch: Path, graph: onnx.GraphProto, inputs: Sequence[Value]) -> dict[str, str]:
    """Makes the folders of a run. The one for outputs is empty."""
    folders = {name: scratch / name for name in ("inputs", "outputs")}
    for folder in folders.values():
        folder.mkdir()
    for position, pair in enumerate(zip(inputs, fed_inputs(graph), strict=True)):
        (folders["inputs"] / f"input_{position}.pb").write_bytes(encode_value(*pair))
    return {name: str(folder) for name, folder in folders.items()}


def read_outputs(folder: str, graph: onnx.GraphProto) -> list[Value]:
    outputs: list[Value] = []
    types = iter([info.type for info in graph.output])
    while (path := Path(folder, f"output_{len(outputs)}.pb")).exists():
        try:
            outputs.append(decode_value(path.read_bytes(), next(types, onnx.TypeProto()), folder))
        except ValueError as error:
            raise ValueError(f"the program's {path.name} is {error}") from None
    read = {f"output_{position}.pb" for position in range(len(outputs))}
    strays = sorted({file.name for file in Path(folder).iterdir()} - read)
    if strays and len(outputs) < len(graph.output):
        raise ValueError(f"the program wrote no {path.name}, but it wrote {first_few(strays, 5)}")
    return outputs
