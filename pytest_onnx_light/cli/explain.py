"""The command explain."""

import argparse
import shlex
from pathlib import Path
from typing import Any

import onnx

from ..core.graphs import declared_shape, fed_inputs
from ..core.judging import judge
from ..core.loading import load_model
from ..core.outcome import PASSED
from ..core.values import Value, describe
from ..explain.divergence import find_divergence
from ..explain.seeded import seeded_inputs
from ..registry.forms import in_form
from ..verdict.shipping import Shipment
from ..verdict.worker import Worker, checked_timeout
from .arguments import add_sources, named_case


def _dimension(text: str) -> tuple[str, int]:
    name, _, size = text.rpartition("=")
    if not (name and size.isdecimal()):
        raise argparse.ArgumentTypeError(f"write NAME=SIZE, such as batch=2, not {text!r}")
    return name, int(size)


def add_commands(commands: Any) -> None:
    parser = commands.add_parser(
        "explain", help="find the node at which a runtime fails; exits with 1 if there is one"
    )
    parser.add_argument(
        "target", metavar="CASE_OR_MODEL", help="a case's name or folder, or a model"
    )
    parser.add_argument("--runtime", required=True, metavar="SPEC")
    parser.add_argument(
        "--save", type=Path, metavar="DIR", help="write the smallest piece as a case"
    )
    parser.add_argument(
        "--dim",
        action="append",
        default=[],
        type=_dimension,
        metavar="NAME=SIZE",
        help="for a bare model's symbolic dimensions; the default is 3",
    )
    parser.add_argument("--seed", type=int, default=0, help="of a bare model's inputs")
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="default 120, 0 for none")
    add_sources(parser)
    parser.set_defaults(command=explain)


def _made_up(model: onnx.ModelProto, options: argparse.Namespace) -> list[Value]:
    infos = fed_inputs(model.graph)
    symbols = {
        dim for info in infos for dim in declared_shape(info.type) or () if isinstance(dim, str)
    }
    for name, _ in options.dim:
        if name not in symbols:
            raise ValueError(f"the model has no dimension {name!r}; it has {sorted(symbols)}")
    inputs = seeded_inputs(model, dict(options.dim), options.seed)
    for info, value in zip(infos, inputs, strict=True):
        print(f"seeded input {info.name!r}: {describe(value)}")
    return inputs


def explain(options: argparse.Namespace) -> int:
    case = named_case(options)
    if case and (options.dim or options.seed):
        raise ValueError("--dim and --seed are for a bare model: a case has its own inputs")
    content = in_form(case.load(), options.form) if case else None
    model = content.model if content else load_model(options.target)
    input_sets = (
        [data.inputs for data in content.data_sets] if content else [_made_up(model, options)]
    )
    with Worker(checked_timeout(options.timeout)) as worker:
        worker.load(Shipment(options.runtime))
        searches = (find_divergence(worker, model, inputs) for inputs in input_sets)
        found = next(filter(None, searches), None)
        verdict = judge(content, worker) if content and not found else PASSED
    if found is None:
        print(f"no divergence: {options.runtime} agrees with the C runtime, within rounding")
        if verdict is not PASSED:
            print(f"but by the case's own criteria it is {verdict.outcome}: {verdict.message}")
        return int(verdict is not PASSED)
    print(found)
    if options.save:
        found.save(options.save)
        words = ["pytest", "--onnx-only", f"--onnx-cases={options.save}", "--onnx-tag=user"]
        print(f"saved; reproduce: {shlex.join([*words, f'--onnx-runtime={options.runtime}'])}")
    return 1
