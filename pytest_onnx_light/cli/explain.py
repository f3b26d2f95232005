"""The command explain."""

import argparse
import math
import shlex
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import onnx

from ..core.case import Content
from ..core.graphs import declared_shape, fed_inputs
from ..core.judging import judge
from ..core.loading import load_model
from ..core.outcome import PASSED, Outcome
from ..core.values import Value, describe
from ..explain.calling_code import calling_code
from ..explain.divergence import find_divergence
from ..explain.filing import file_failure
from ..explain.given_inputs import read_inputs
from ..explain.limits import Effort, impatient
from ..explain.seeded import seeded_inputs
from ..explain.shrinking import Failure, shrink
from ..explain.survey import Gaps
from ..registry.casefiles.export import refuse_unless_export
from ..registry.evaluated import case_from_model
from ..registry.forms import in_form
from ..verdict.shipping import Shipment
from ..verdict.worker import Worker, checked_timeout
from .arguments import add_sources, named_case
from .explain_pass import explain_pass

INCOMPLETE = 2  # no fault was found, but not all was judged
_ONLY_OPTIMISED = "With graph optimisation off, the fault goes away."
Subject = tuple[Content | None, onnx.ModelProto, list[list[Value]]]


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
    parser.add_argument("--runtime", metavar="SPEC", help="required, unless a pass is given")
    parser.add_argument(
        "--pass",
        dest="graph_pass",
        metavar="SPEC",
        help="judge this graph pass, whose result runs on --runtime or else on c",
    )
    parser.add_argument(
        "--save",
        type=Path,
        metavar="DIR",
        help="shrink the failure, and write it as a case with repro.py and report.md",
    )
    parser.add_argument(
        "--inputs", type=Path, metavar="FILE.npz|FOLDER", help="real inputs for a bare model"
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
    parser.add_argument(
        "--time-limit",
        type=float,
        default=120.0,
        metavar="SECONDS",
        help="for making a failure smaller; default 120, 0 for none",
    )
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


def _subject(options: argparse.Namespace) -> Subject:
    """The case, if it is one; the model; and the inputs to search with."""
    case, made_up = named_case(options), options.dim or options.seed
    if case and (made_up or options.inputs):
        raise ValueError(
            "--inputs, --dim and --seed are for a bare model: a case has its own inputs"
        )
    if made_up and options.inputs:
        raise ValueError("--dim and --seed are for made-up inputs, so they do not go with --inputs")
    if case:
        content = in_form(case.load(), options.form)
        plain = (data for i, data in enumerate(content.data_sets) if not content.overrides_of(i))
        return content, content.model, [data.inputs for data in plain]
    model = load_model(options.target)
    inputs = read_inputs(model, options.inputs) if options.inputs else _made_up(model, options)
    return None, model, [inputs]


def _search(worker: Worker, subject: Subject, effort: Effort) -> Failure | Gaps:
    """Prints what it finds."""
    (content, model, input_sets), gaps = subject, Gaps()
    rounding = None
    for inputs in input_sets:
        try:
            found = find_divergence(worker, model, inputs, gaps, effort)
        except (ValueError, RuntimeError) as error:
            if not content:
                raise
            gaps.unjudged.append(str(error))
            continue
        if found and found.kind != "rounding":
            print(found)
            return Failure(found.case, found.verdict, found.ground)
        rounding = rounding or found
    if content and (verdict := judge(content, worker)) is not PASSED:
        print("no node fails in a run of its own, but the case does")
        print(f"{verdict.outcome}: {verdict.message}\n{verdict.details}".strip())
        fed = content if worker.takes_overrides else content.with_overrides_fed()
        return Failure(fed, verdict, "case")
    if rounding:
        print(rounding)
    return gaps


def _shrunk(worker: Worker, failure: Failure, effort: Effort) -> Failure:
    with Worker(worker.timeout) as arbiter, impatient(worker, failure.verdict):
        arbiter.load(Shipment("c"))
        check, second = partial(judge, asker=worker), partial(judge, asker=arbiter)
        smaller = shrink(failure, check, effort, second)
    if failure.verdict.outcome is Outcome.TIMEOUT and smaller is not failure:
        verdict = judge(smaller.content, worker)
        return replace(smaller, verdict=verdict) if verdict.outcome is Outcome.TIMEOUT else failure
    return smaller


def _without_optimization(worker: Worker, spec: str, failure: Failure) -> list[str]:
    """For onnxruntime, a sentence on whether its optimiser is to blame."""
    name, _, query = spec.partition("?")
    options = [
        entry for entry in query.split("&") if entry and not entry.startswith("optimization=")
    ]
    if name.partition(":")[0] != "onnxruntime" or "optimization=none" in query:
        return []
    worker.load(Shipment(f"{name}?{'&'.join([*options, 'optimization=none'])}"))
    verdict = judge(failure.content, worker)
    if verdict is PASSED:
        return [_ONLY_OPTIMISED]
    if verdict.outcome is failure.verdict.outcome:
        return ["With graph optimisation off, the fault stays."]
    return [f"With graph optimisation off, the outcome is `{verdict.outcome}` instead."]


def _save(
    worker: Worker,
    facts: dict[str, Any],
    failure: Failure,
    effort: Effort,
    options: argparse.Namespace,
) -> None:
    spec, failure = options.runtime, _shrunk(worker, failure, effort)
    print("\nthe time limit ended the shrinking at:" if effort.ran_out else "\nshrunk to:")
    print(failure.content.model_text())
    print(f"{failure.verdict.outcome}: {failure.verdict.message}")
    remarks = _without_optimization(worker, spec, failure)
    if _ONLY_OPTIMISED in remarks:
        failure = replace(failure, culprit="graph optimiser")
    calling = calling_code(spec, failure.content, options.save, facts)
    subject = f"{spec} {facts['version']}".strip()
    files = file_failure(options.save, failure, subject, calling, worker.timeout, remarks)
    words = ["pytest", "--onnx-only", f"--onnx-cases={options.save}", "--onnx-tag=user"]
    print(*remarks, f"saved in {options.save}, with {' and '.join(files)}", sep="\n")
    print(f"reproduce: {shlex.join([*words, f'--onnx-runtime={spec}'])}")


def explain(options: argparse.Namespace) -> int:
    if not 0 <= options.time_limit < math.inf:
        raise ValueError(f"the time limit must be 0 or more seconds, not {options.time_limit}")
    if not (options.runtime or options.graph_pass):
        raise ValueError("name a runtime with --runtime, or a graph pass with --pass")
    if options.save:
        refuse_unless_export(options.save)
    effort = Effort(options.time_limit, lambda text: print(text, file=sys.stderr, flush=True))
    if options.graph_pass:
        content, model, input_sets = _subject(options)
        content = content or case_from_model(model, *input_sets[0]).load()
        outcome = explain_pass(options, content, effort).outcome
        return {Outcome.PASS: 0, Outcome.UNSUPPORTED: INCOMPLETE}.get(outcome, 1)
    with Worker(checked_timeout(options.timeout)) as worker:
        worker.start()
        subject = _subject(options)
        facts = worker.load(Shipment(options.runtime))
        found = _search(worker, subject, effort)
        if isinstance(found, Failure):
            if options.save:
                _save(worker, facts, found, effort, options)
            elif effort.ran_out:
                print("the time limit ended the narrowing; --time-limit sets it")
            return 1
    if worker.incidents:
        print("no node fails, but", *worker.incidents)
        return 1
    judged = "in what could be judged" if found.unjudged else "within the bounds of its rounding"
    print(f"no divergence: {options.runtime} is right, {judged}", *found.lines(), sep="\n")
    if not options.modules and any("no oracle" in line for line in found.unjudged):
        print("this command reads no conftest: name the file with your oracles in --import")
    return INCOMPLETE if found.unjudged else 0
