"""A program in any language, over .pb files."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import onnx

from ..core.errors import ConfigurationError, Crashed, Unsupported, describe_exit
from ..core.graphs import fed_inputs
from ..core.model_files import save_model
from ..core.values import Value
from ..registry.casefiles.value_files import decode_value, encode_value

DECLINED = 77  # as in Automake's and Meson's test protocols
_PLACEHOLDER = re.compile(r"\{(model|inputs|outputs)\}")


class Command:
    """{inputs} is a folder of input_<N>.pb; the program writes output_<N>.pb into {outputs}."""

    def __init__(self, template: str = "") -> None:
        try:
            self._words = shlex.split(template)
        except ValueError as error:
            raise ConfigurationError(f"cannot split the command {template!r}: {error}") from None
        named = set(_PLACEHOLDER.findall(template))
        if missing := [name for name in ("model", "inputs", "outputs") if name not in named]:
            raise ConfigurationError(
                f"the command lacks {{{missing[0]}}}; write it as "
                "'cmd:./runner {model} {inputs} {outputs}'"
            )
        # Not through Path, which would drop the "./" that keeps PATH from being searched.
        program = shutil.which(os.path.expanduser(self._words[0]))  # noqa: PTH111
        if program is None:
            raise ConfigurationError(f"{self._words[0]!r} is not found, or is not executable")
        self._words[0] = str(Path(program).absolute())
        self._folder = Path.cwd()

    def __call__(self, model: onnx.ModelProto, *inputs: Value) -> list[Value]:
        with tempfile.TemporaryDirectory(prefix="onnx-case-") as scratch:
            paths = {name: Path(scratch, name) for name in ("inputs", "outputs")}
            for folder in paths.values():
                folder.mkdir()
            paths["model"] = Path(scratch, "model.onnx")
            save_model(model, paths["model"])
            for position, pair in enumerate(zip(inputs, fed_inputs(model.graph), strict=True)):
                (paths["inputs"] / f"input_{position}.pb").write_bytes(encode_value(*pair))
            self._run([_PLACEHOLDER.sub(lambda m: str(paths[m[1]]), word) for word in self._words])
            return _read_outputs(paths["outputs"], [info.type for info in model.graph.output])

    def _run(self, words: list[str]) -> None:
        # Into a file, since a pipe would wait for whatever the program left running.
        with tempfile.TemporaryFile() as log:
            code = subprocess.call(
                words, cwd=self._folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
            log.seek(max(0, log.seek(0, 2) - 2000))
            said = log.read().decode(errors="replace").strip()
        if code == DECLINED:
            raise Unsupported(said or "the program declined")
        if code:
            message = f"the program {describe_exit(code)}" + (f": {said}" if said else "")
            raise Crashed(message) if code < 0 else RuntimeError(message)


def _read_outputs(folder: Path, types: list[onnx.TypeProto]) -> list[Value]:
    outputs: list[Value] = []
    while (path := folder / f"output_{len(outputs)}.pb").exists():
        type_ = types[len(outputs)] if len(outputs) < len(types) else onnx.TypeProto()
        try:
            outputs.append(decode_value(path.read_bytes(), type_, str(folder)))
        except ValueError as error:
            raise ValueError(f"the program's {path.name} is {error}") from None
    return outputs
