"""The arguments that several commands share."""

import argparse
import re
from pathlib import Path

from ..core.case import TestCase, TestMode
from ..core.errors import ConfigurationError
from ..core.files import name_as_text
from ..core.ids import case_name_in
from ..registry.casefiles.folders import folder_cases
from ..registry.forms import FORMS
from ..registry.generated import generated_by_options, generated_named_in
from ..registry.lookup import get_test_case
from ..registry.opsets import at_one_of, checked_opset
from ..registry.selection import SELECTING_OPTIONS, Selection, cases_with_folders


def add_sources(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cases",
        action="append",
        default=[],
        type=Path,
        metavar="DIR",
        help="also look in this folder",
    )
    parser.add_argument(
        "--import",
        dest="modules",
        action="append",
        default=[],
        metavar="MODULE",
        help="first import this module or .py file, such as a conftest with oracles or cases",
    )
    parser.add_argument("--form", choices=FORMS, default="given")
    parser.add_argument("--at-opset", type=int, metavar="N", help="as --onnx-at-opset")


def add_selection(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("selection, as with pytest's --onnx-* options")
    for name in SELECTING_OPTIONS:
        group.add_argument(f"--{name}", action="append", default=[])
    group.add_argument("--name", metavar="REGEX", help="search the cases' names")
    group.add_argument("--mode", choices=("node", "benchmark", "all"), default="node")
    group.add_argument("--shard", metavar="I/N")
    group.add_argument("--thorough", action="store_true")
    group.add_argument("--generate", type=int, metavar="N")
    group.add_argument("--seed", type=int, metavar="S")
    add_sources(parser)


def selected_cases(options: argparse.Namespace) -> list[TestCase]:
    try:
        search = re.compile(name_as_text(options.name or "")).search
    except re.error as error:
        raise ConfigurationError(f"{options.name!r} is not a regular expression: {error}") from None
    selection = Selection.by_options(lambda name: getattr(options, name.replace("-", "_")))
    generated = generated_by_options(options.generate, options.seed)
    generated += generated_named_in([options.name or ""])
    modes = reversed(TestMode) if options.mode == "all" else [TestMode(options.mode)]
    known = [cases_with_folders(mode, options.thorough, options.cases, generated) for mode in modes]
    selected = [case for found in known for case in selection.apply(found)]
    cases = {case.name: case for case in selected if search(case.name)}
    if not (kept := [moved for case in cases.values() if (moved := _moved(case, options))]):
        advice = "" if selected else selection.advice(known[-1], "--")
        raise ConfigurationError(f"no case meets the selection{advice}")
    return kept


def _moved(case: TestCase, options: argparse.Namespace) -> TestCase | None:
    return case if options.at_opset is None else at_one_of(case, [checked_opset(options.at_opset)])


def named_case(options: argparse.Namespace) -> TestCase | None:
    """By its name, its pytest id or its folder. None if the target is the path of a model."""
    if (case := _named(options)) and not (case := _moved(case, options)):
        raise ConfigurationError(f"{options.target} cannot be run at opset {options.at_opset}")
    return case


def _named(options: argparse.Namespace) -> TestCase | None:
    text, folders = options.target, options.cases
    path = Path(text)
    if path.is_file():
        if options.form != "given" or options.at_opset:
            raise ConfigurationError(
                "--form or --at-opset needs a case, with its inputs, not a bare model"
            )
        return None
    if path.is_dir():
        if len(found := folder_cases(path)) > 1:
            raise ConfigurationError(f"{path} holds {len(found)} cases: name one of them")
        return found[0]
    name = case_name_in(name_as_text(text))
    for case in (case for folder in folders for case in folder_cases(folder)):
        if case.name == name:
            return case
    if path.suffix == ".onnx":
        raise ConfigurationError(f"{path} does not exist")
    try:
        return get_test_case(name)
    except KeyError as error:
        raise ConfigurationError(error.args[0]) from None
