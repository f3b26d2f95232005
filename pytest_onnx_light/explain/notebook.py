"""The IPython magic %onnxview, which `%load_ext pytest_onnx_light` adds."""

import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from .dot import to_dot

_SHAPES = re.compile(r"(?:^|\s)(?:--shapes|-s)(?=\s|$)")


def to_svg(dot: str) -> str:
    if not (program := shutil.which("dot")):
        raise FileNotFoundError(
            "drawing needs Graphviz's dot program: apt install graphviz, brew install graphviz, "
            "or conda install graphviz"
        )
    done = subprocess.run([program, "-Tsvg"], input=dot.encode(), capture_output=True, check=False)
    if done.returncode:
        raise ValueError(f"dot failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode()


def load_ipython_extension(shell: Any) -> None:
    from IPython.core.error import UsageError
    from IPython.display import SVG

    def onnxview(line: str) -> Any:
        """%onnxview [-s | --shapes] MODEL

        Draw a model, given as a path or as an expression for a ModelProto, bytes or a path.
        """
        text, shapes = _SHAPES.subn(" ", line)
        if not (text := text.strip()):
            raise UsageError("usage: %onnxview [--shapes] MODEL")
        is_path = text.endswith(".onnx") and (
            Path(text).exists() or text.partition(".")[0] not in shell.user_ns
        )
        model = text if is_path else shell.ev(text)
        try:
            return SVG(to_svg(to_dot(model, shapes=bool(shapes))))  # type: ignore[no-untyped-call]
        except (OSError, TypeError, ValueError) as error:
            raise UsageError(str(error)) from None

    shell.register_magic_function(onnxview, "line")
