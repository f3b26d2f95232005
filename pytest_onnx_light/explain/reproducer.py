"""repro.py: a failure as a script that needs only numpy, onnx and the runtime.

Whatever comes from the model goes in as a literal, or as one printable line of a comment.
"""

import math
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import onnx
import onnx.parser
import onnx.printer
from google.protobuf import json_format

from ..core.case import Content
from ..core.contract import copy_model
from ..core.criterion import Criterion
from ..core.element_types import STRING, Array, type_of, widen
from ..core.graphs import fed_inputs
from ..core.loading import tensors_in
from ..core.outcome import Outcome
from ..core.pretty import printable
from ..core.tensors import array_to_tensor, tensor_to_array
from ..core.values import Value, is_identical
from .shrinking import Failure

MOST_LISTED = 400  # elements; a larger tensor is read from the case's file
LONGEST_MODEL = 6000  # characters; a longer model is too
_HEAD = '''"""{what}

Exits with 1 while the fault lasts, and with 0 once it is mended.
"""

import sys

import numpy as np
import onnx
'''
_WHAT = {
    Outcome.WRONG: "The {} gives a wrong answer for this model.",
    Outcome.CRASH: "The {} crashes on this model.",
    Outcome.TIMEOUT: "The {} hangs on this model.",
    Outcome.ERROR: "The {} raises an error for this valid model.",
    Outcome.UNSUPPORTED: "The {} declines this valid model.",
}
_IN_A_CHILD = """
if sys.argv[1:] != ["--in-this-process"]:  # so that a crash is an exit code of 1
    import subprocess

    code = subprocess.call([sys.executable, __file__, "--in-this-process"])
    sys.exit(f"the process ended with {code}" if code else 0)
"""
_WATCHDOG = "import faulthandler\n\nfaulthandler.dump_traceback_later({!r}, exit=True)\n"
_STORED = """

def stored(name):
    return onnx.numpy_helper.to_array(onnx.load_tensor(Path(__file__).parent / name))

"""
_CLOSE = """

def close(got, wanted, atol, rtol):
    same = (got == wanted) | ((got != got) & (wanted != wanted))
    if np.any(atol) or rtol:
        return same | np.isclose(got.astype({wide}), wanted.astype({wide}), rtol, atol)
    return same
"""
_CONTAINERS = """\
if not isinstance(expected, np.ndarray):  # a sequence, a map or an empty optional
    if expected is None or got is None or len(got) != len(expected):
        return got is expected
    keys = expected if isinstance(expected, dict) else range(len(expected))
    return all(is_right(got[key], expected[key], atol, rtol) for key in keys)
got = np.asarray(got, expected.dtype) if type(got) in (int, float) else got"""
# By a field of Criterion: its default in the script, and what it adds to the check.
_CLAUSES = {
    "signed_zero": (
        False,
        "if signed_zero:\n"
        "    right &= (got != expected) | (np.signbit(got) == np.signbit(expected))",
    ),
    "alternative": (
        None,
        "if alternative is not None:\n    right |= close(got, alternative, atol, rtol)",
    ),
    "judged": (True, "right |= np.logical_not(judged)"),
    "any_shape": (False, ""),
}
_RESHAPE = """\
if any_shape and got.size == expected.size:
    got = got.reshape(expected.shape)"""
_COMPARE = """\
if (got.dtype, got.shape) != (expected.dtype, expected.shape):
    return False
right = close(got, expected, atol, rtol)"""
_LOOP = """

failed = False
for inputs, outputs in runs:
    given = {copies}
    answers = run(given)
    failed |= len(answers) != len(outputs)
    for got, wanted in zip(answers, outputs):
        if not is_right(got, **wanted):
            failed = True
            print("expected:", repr(wanted["expected"]), "got:", repr(got), sep="\\n")
{altered}print("the fault is still there" if failed else "the fault is gone")
sys.exit(int(failed))
"""
_REFILLED = """

arrays = {}


def refilled(name, x):  # the fault needs each run to be given the same arrays
    array = arrays.setdefault((name, x.shape), x.copy())
    array[...] = x
    return array
"""
_ALTERED = """    for name in inputs:
        if repr(given[name]) != repr(inputs[name]):
            failed = True
            print("altered input:", repr(name))
"""


def _canonical(model: onnx.ModelProto) -> Any:
    """Equal for models that differ only in how they store the same thing."""

    def filled(item: Any) -> Any:
        if isinstance(item, dict):
            return {key: filled(value) for key, value in item.items() if value not in ("", [])}
        return list(map(filled, item)) if isinstance(item, list) else item

    model = copy_model(model)
    for tensor in tensors_in(model):
        tensor.CopyFrom(array_to_tensor(tensor_to_array(tensor), tensor.name))
    return filled(json_format.MessageToDict(model))


def model_as_text(model: onnx.ModelProto) -> str | None:
    """In ONNX's own syntax, if that is short and reads back as the same model."""
    with suppress(ValueError, RuntimeError, onnx.parser.ParseError):
        if model.ByteSize() < 4 * LONGEST_MODEL:
            text = onnx.printer.to_text(model)
            same = _canonical(onnx.parser.parse_model(text)) == _canonical(model)
            return text if same and len(text) <= LONGEST_MODEL else None
    return None


def _model_code(content: Content) -> str:
    text = model_as_text(content.model)
    if text is None:
        shown = "".join(f"# {printable(line)}\n" for line in content.model_text().split("\n"))
        return shown + 'model = onnx.load(Path(__file__).parent / "model.onnx")\n'
    if (
        text.isascii()
        and text.replace("\n", "").isprintable()
        and "\\" not in text
        and "'''" not in text
    ):
        return f"model = onnx.parser.parse_model('''\n{text}\n''')\n"
    lines = "".join(f"    {line!a}\n" for line in text.splitlines(keepends=True))
    return f"model = onnx.parser.parse_model(\n{lines})\n"


def _number(x: Any, short: Any) -> str:
    if isinstance(x, complex):
        return f"complex({_number(x.real, float)}, {_number(x.imag, float)})"
    if isinstance(x, float) and not math.isfinite(x):
        return "np.nan" if x != x else "np.inf" if x > 0 else "-np.inf"
    return str(short(x)) if isinstance(x, float) else ascii(x)


def _listed(items: Any, short: Any) -> str:
    if isinstance(items, list):
        return f"[{', '.join(_listed(item, short) for item in items)}]"
    return _number(items, short)


def _array_code(x: Array) -> str:
    type_ = type_of(x)
    if type_ is STRING:
        dtype = "object"
    elif x.dtype.isbuiltin == 1:
        dtype = "bool" if x.dtype == bool else f"np.{x.dtype.name}"
    else:
        dtype = f"onnx.helper.tensor_dtype_to_np_dtype(onnx.TensorProto.{type_.onnx_name})"
    # The fewest digits that give the number back.
    short = x.dtype.type if x.dtype in (np.float32, np.float16) else float
    wide = widen(x)
    if x.size == 0 or (x.size > 4 and is_identical(x, np.full_like(x, x.flat[0]))):
        first = _number(wide.ravel()[:1].tolist()[0], short) if x.size else 0
        return f"np.full({x.shape}, {first}, {dtype})"
    listed = _listed(wide.tolist(), short)
    if type_ is not STRING:
        listed = f"\n{' ' * 20}".join(textwrap.wrap(listed, 80, break_on_hyphens=False))
    return f"np.array({listed}, {dtype})"


def _value_code(value: Value, file: str | None = None) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_value_code, value))}]"
    if isinstance(value, dict):
        keys = (str(key) if isinstance(key, str) else int(key) for key in value)
        pairs = (f"{key!a}: {_value_code(value[key])}" for key in keys)
        return f"{{{', '.join(pairs)}}}"
    if value is None:
        return "None"
    code = _array_code(np.asarray(value)) if np.size(value) <= 1 << 16 or not file else ""
    is_short = code.startswith("np.full") or np.size(value) <= MOST_LISTED
    return f"stored({file!r})" if file and not is_short else code


def _rounded_up(bound: float) -> float:
    """To three digits."""
    return float(f"{bound * 1.005:.2e}")


def _wanted(expected: Value, criterion: Criterion, folder: str, position: int) -> Iterator[str]:
    def array(key: str, value: Value) -> str:
        return _value_code(value, f"{folder}/{key}_{position}.pb")

    yield f"expected={array('output', expected)}"
    if not isinstance(expected, np.ndarray) or type_of(expected).is_inexact:
        if np.size(criterion.atol) > MOST_LISTED:
            yield f"atol={array('atol', criterion.atol)}"
        elif np.any(criterion.atol):
            atol = np.vectorize(_rounded_up)(criterion.atol)
            yield f"atol={_array_code(atol) if atol.ndim else float(atol)}"
        if criterion.rtol:
            yield f"rtol={float(criterion.rtol)!r}"
    for key in ("judged", "alternative"):
        if (value := getattr(criterion, key)) is not None:
            yield f"{key}={array(key, value)}"
    yield from (f"{key}=True" for key in ("signed_zero", "any_shape") if getattr(criterion, key))


def _runs_code(content: Content) -> str:
    names, lines = [info.name for info in fed_inputs(content.model.graph)], ["runs = ["]
    for number, (data, criteria) in enumerate(
        zip(content.data_sets, content.criteria, strict=True)
    ):
        folder = f"test_data_set_{number}"
        lines += ["    (", "        {"]
        for position, (name, x) in enumerate(zip(names, data.inputs, strict=True)):
            lines.append(
                f"            {name!a}: {_value_code(x, f'{folder}/input_{position}.pb')},"
            )
        for name, x in content.overrides_of(number).items():
            lines.append(f"            {name!a}: {_value_code(x)},")
        lines += ["        },", "        ["]
        for position, pair in enumerate(zip(data.outputs, criteria, strict=True)):
            entries = (f"                {entry}," for entry in _wanted(*pair, folder, position))
            lines += ["            dict(", *entries, "            ),"]
        lines += ["        ],", "    ),"]
    return "\n".join([*lines, "]\n"])


def _check_code(content: Content) -> str:
    """Only the clauses that this case needs."""
    outputs = [y for data in content.data_sets for y in data.outputs]
    kinds = {y.dtype.kind if isinstance(y, np.ndarray) else "container" for y in outputs}
    criteria = [criterion for row in content.criteria for criterion in row]
    used = [key for key in _CLAUSES if any(_is_set(getattr(c, key)) for c in criteria)]
    body = [
        _CONTAINERS * ("container" in kinds),
        "got = np.asarray(got)",
        'got = got.astype(object) if got.dtype.kind == "U" else got' * ("O" in kinds),
        _RESHAPE * ("any_shape" in used),
        _COMPARE,
        *(_CLAUSES[key][1] for key in used),
        "return np.all(right)",
    ]
    parameters = "".join(f", {key}={_CLAUSES[key][0]}" for key in used)
    head = f"\n\ndef is_right(got, expected, atol=0, rtol=0{parameters}):\n"
    close = _CLOSE.format(wide="complex" if "c" in kinds else "float")
    return close + head + textwrap.indent("\n".join(filter(None, body)), "    ") + "\n"


def _is_set(field: Any) -> bool:
    return field is not None and field is not False


def reproducer(failure: Failure, calling: str, timeout: float | None) -> str | None:
    """`calling` defines `run`; see calling_code.py. None for a check that is not of values."""
    content, outcome = failure.content, failure.verdict.outcome
    if outcome is Outcome.WRONG and any(c.property for row in content.criteria for c in row):
        return None
    model, runs = _model_code(content), _runs_code(content)
    reads_files = "stored(" in runs
    head = _HEAD.format(what=_WHAT[outcome].format(failure.culprit))
    if reads_files or model.startswith("#") or "Path(" in calling:
        head = head.replace("import sys\n", "import sys\nfrom pathlib import Path\n")
    copies = "{name: refilled(name, x) for name, x in inputs.items()}"
    if not content.refill:
        copies, head = (
            "copy.deepcopy(inputs)",
            head.replace("import sys\n", "import copy\nimport sys\n"),
        )
    altered = failure.verdict.cause == "altered input"
    return "".join(
        [
            head,
            _IN_A_CHILD * (outcome is Outcome.CRASH),
            _STORED * reads_files,
            f"\n{model}\n# The inputs of each run, and what it should give.\n{runs}\n",
            _WATCHDOG.format(timeout or 120) * (outcome is Outcome.TIMEOUT),
            "np.set_printoptions(threshold=sys.maxsize, floatmode='unique')\n" * altered,
            calling,
            _check_code(content),
            _REFILLED * content.refill,
            _LOOP.format(copies=copies, altered=_ALTERED * altered),
        ]
    )
