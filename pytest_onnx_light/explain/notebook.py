"""The IPython magic %onnxview, which `%load_ext pytest_onnx_light` adds."""

import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from .dot import to_dot

# mlprodict's -a and -r take a value. Subgraphs are always drawn, so -r changes nothing.
_FLAG = re.compile(
    r"(?:^|\s)(?:-s|--shapes|(?:(?P<shapes>-a|--add_rt_shapes)|-r|--recursive)[\s=]+(?P<value>\w+))"
    r"(?=\s|$)"
)
_USAGE = "usage: %onnxview [--shapes | -a 1] MODEL"


def _parsed(line: str) -> tuple[str, bool]:
    """The text for the model, and whether to show shapes. Raises ValueError."""
    shapes = False
    for flag in _FLAG.finditer(line):
        if (value := (flag["value"] or "1").lower()) not in ("0", "1", "false", "true"):
            raise ValueError(f"{flag[0].strip()!r} takes 0 or 1")
        if flag["shapes"] or not flag["value"]:
            shapes = value in ("1", "true")
    text = _FLAG.sub(" ", line).strip()
    if not text or re.search(r"(?:^|\s)--?[a-z_]+(?:\s+\w+)?$|^-", text):
        raise ValueError(_USAGE)
    return text, shapes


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
        """%onnxview [-s | --shapes | -a 1] MODEL

        Draw a model, given as a path or as an expression for a ModelProto, bytes or a path.
        """
        try:
            text, shapes = _parsed(line)
            is_path = text.endswith(".onnx") and (
                Path(text).exists() or text.partition(".")[0] not in shell.user_ns
            )
            model = text if is_path else shell.ev(text)
            return SVG(to_svg(to_dot(model, shapes=shapes)))  # type: ignore[no-untyped-call]
        except (OSError, TypeError, ValueError) as error:
            raise UsageError(str(error)) from None

    shell.register_magic_function(onnxview, "line")
