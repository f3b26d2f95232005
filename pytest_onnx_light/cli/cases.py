"""The commands list, show, export and coverage."""

import argparse
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from ..core.case import Content, TestCase
from ..core.criterion import Criterion
from ..core.errors import Unsupported
from ..core.graphs import fed_inputs
from ..core.pretty import aligned, pretty_onnx, pretty_value, printable
from ..explain.dot import to_dot
from ..registry.casefiles.export import write_case
from ..registry.coverage import measure_coverage
from ..registry.forms import in_form
from ..registry.official.errata import find_erratum
from ..registry.official.tags import find_taggings
from .arguments import add_selection, add_sources, named_case, selected_cases


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("list", help="print the names of cases")
    parser.add_argument("pattern", nargs="?", metavar="REGEX", help="the same as --name")
    parser.add_argument(
        "-l", "--long", action="store_true", help="with operator, opset, types and tags"
    )
    add_selection(parser)
    parser.set_defaults(command=list_cases)

    parser = commands.add_parser("show", help="print a case or a model")
    parser.add_argument("target", metavar="CASE_OR_MODEL")
    parser.add_argument("--dot", action="store_true", help="as Graphviz source")
    add_sources(parser)
    parser.set_defaults(command=show)

    parser = commands.add_parser("export", help="write cases in ONNX's standard folder layout")
    parser.add_argument("folder", type=Path, metavar="DIR")
    add_selection(parser)
    parser.set_defaults(command=export)

    parser = commands.add_parser("coverage", help="print what of ONNX's schemas the cases touch")
    parser.add_argument("--all", action="store_true", help="list all that is missing")
    add_selection(parser)
    parser.set_defaults(command=coverage)


def list_cases(options: argparse.Namespace) -> None:
    if options.name and options.pattern:
        raise ValueError("give REGEX or --name, not both")
    options.name = options.name or options.pattern
    cases = selected_cases(options)
    if not options.long:
        print("\n".join(printable(case.name) for case in cases))
        return
    rows = [
        [c.name, c.op_type or c.kind, str(c.opset), ",".join(c.dtypes), ",".join(sorted(c.tags))]
        for c in cases
    ]
    print("\n".join(aligned([["case", "operator", "opset", "types", "tags"], *rows], (0, 1, 3, 4))))


def _judging(criterion: Criterion) -> str:
    if criterion.property:
        return f"by the property {criterion.property} {criterion.arguments or ''}".strip()
    atol = float(np.max(criterion.atol, initial=0))
    bound = "up to " if isinstance(criterion.atol, np.ndarray) else ""
    words = [
        f"floats within {bound}{atol:.3g} + {criterion.rtol:.3g} * |expected|"
        if atol or criterion.rtol
        else "exactly"
    ]
    if criterion.judged is not None:
        words.append(f"{(~criterion.judged).sum()} of {criterion.judged.size} elements not judged")
    if criterion.alternative is not None:
        words.append(f"or as {pretty_value(criterion.alternative)}")
    return "; ".join(words + ["with the sign of zero"] * criterion.signed_zero)


def _show_case(case: TestCase, content: Content) -> None:
    print(printable(f"{case.name} ({', '.join([case.kind, *sorted(case.tags)])})"))
    if "errata" in case.tags and (erratum := find_erratum(case.name)):
        print(f"erratum: {erratum.reason} Judged instead: {erratum.instead}")
    for tagging in find_taggings(case.name) if "official" in case.tags else ():
        print(f"{tagging.tag}: {tagging.reason}")
    print(f"\n{pretty_onnx(content.model)}")
    graph = content.model.graph
    for number, (data, criteria) in enumerate(
        zip(content.data_sets, content.criteria, strict=True)
    ):
        print(f"\ndata set {number}")
        for info, value in zip(fed_inputs(graph), data.inputs, strict=True):
            print(f"  input {printable(info.name)}: {pretty_value(value)}")
        for name, value in content.overrides_of(number).items():
            print(f"  override {printable(name)}: {pretty_value(value)}")
        for info, value, criterion in zip(graph.output, data.outputs, criteria, strict=True):
            print(f"  expected {printable(info.name)}: {pretty_value(value)}")
            print(f"    judged: {_judging(criterion)}")


def show(options: argparse.Namespace) -> None:
    case = named_case(options)
    if case is None:
        print(to_dot(options.target, shapes=True) if options.dot else pretty_onnx(options.target))
    elif options.dot:
        print(to_dot(in_form(case.load(), options.form).model, shapes=True))
    else:
        _show_case(case, in_form(case.load(), options.form))


def export(options: argparse.Namespace) -> None:
    cases, root = selected_cases(options), options.folder.absolute()
    if root.exists() and not root.is_dir():
        raise ValueError(f"{options.folder} is not a folder")
    live, shown, skipped = sys.stderr.isatty(), time.monotonic(), 0
    for done, case in enumerate(cases, 1):
        if ".." in Path(case.name).parts or Path(case.name).is_absolute():
            raise ValueError(f"{case.name!r} cannot be the name of a folder")
        tags = case.tags - {"official", "errata"}  # as a file, it is whoever's loads it
        try:
            write_case(root / case.name, in_form(case.load(), options.form), tags)
        except Unsupported as error:
            skipped += 1
            print(printable(f"skipped {case.name}: {error}"), file=sys.stderr)
        if done == len(cases) or time.monotonic() - shown > (0.1 if live else 3):
            shown = time.monotonic()
            print(f"{done}/{len(cases)}", end="\r" if live else "\n", file=sys.stderr, flush=True)
    print(f"exported {len(cases) - skipped} cases to {options.folder}")


def coverage(options: argparse.Namespace) -> None:
    cases = selected_cases(options)
    measures = measure_coverage(cases, {case.op_type for case in cases} if options.op else ())
    rows = [
        [title, str(m.covered), str(len(m.possible)), f"{m.covered / max(len(m.possible), 1):.1%}"]
        for title, m in measures.items()
    ]
    print("\n".join(aligned([["single-node cases cover", "covered", "of", ""], *rows])))
    # Many operators cannot take the kinds of input that the later measures count.
    for title, measure in list(measures.items())[: None if options.all else 4]:
        missing = [" ".join(entry) for entry in measure.missing]
        if missing:
            shown = missing if options.all else missing[:40]
            rest = f"; and {len(missing) - len(shown)} more" if len(shown) < len(missing) else ""
            print(f"\nmissing from {title}: {'; '.join(shown)}{rest}")


LISTINGS = (list_cases, show, coverage)  # of which a reader may want only the start
