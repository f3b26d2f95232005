"""A program in any language, started for each run."""

import re
import subprocess
import tempfile
from pathlib import Path

import onnx

from ..core.contract import Run
from ..core.errors import ConfigurationError, Crashed, Unsupported, describe_exit
from ..core.model_files import save_model
from ..core.values import Value
from ..isolation.output import Log
from .adapter import Adapter
from .exchange import command_words, last_words, read_outputs, write_inputs

DECLINED = 77  # as in Automake's and Meson's test protocols
_PLACEHOLDER = re.compile(r"\{(model|inputs|outputs)\}")


class Command(Adapter):
    """{inputs} is a folder of input_<N>.pb; the program writes output_<N>.pb into {outputs}."""

    loads_in_each_run = True

    def __init__(self, template: str = "") -> None:
        named = set(_PLACEHOLDER.findall(template))
        if missing := [name for name in ("model", "inputs", "outputs") if name not in named]:
            raise ConfigurationError(
                f"the command lacks {{{missing[0]}}}; write it as "
                "'cmd:./runner {model} {inputs} {outputs}'"
            )
        self._words, self._folder = command_words(template), Path.cwd()

    def prepare(self, model: onnx.ModelProto) -> Run:
        def run(*inputs: Value) -> list[Value]:
            with tempfile.TemporaryDirectory(prefix="onnx-case-") as scratch:
                paths = write_inputs(Path(scratch), model.graph, inputs)
                save_model(model, file := Path(scratch, "model.onnx"))
                paths["model"] = str(file)
                self._call([_PLACEHOLDER.sub(lambda m: paths[m[1]], word) for word in self._words])
                return read_outputs(paths["outputs"], model.graph)

        return run

    def _call(self, words: list[str]) -> None:
        log = Log()
        with log.file:
            code = subprocess.call(
                words, cwd=self._folder, stdin=subprocess.DEVNULL, stdout=log.file, stderr=log.file
            )
            said = last_words(log)
        if code == DECLINED:
            raise Unsupported(said or "the program declined")
        if code:
            message = f"the program {describe_exit(code)}" + (f": {said}" if said else "")
            raise Crashed(message) if code < 0 else RuntimeError(message)
