"""Finding the bugs of a batch, and for each the first case that catches it."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path

from faulty import BrokenBugError, Trial
from seeding import Bug

from pytest_onnx_light import collect_test_case

TESTED = ("seeded", "audited")
MATURE = ("mature", "mature_fresh", "mature_unseen")
SUITES = ("official", "ours")
# The case that last caught each bug of the tested batches, which spares the tests a search.
WITNESSES = Path(__file__).with_name("witnesses.json")


@dataclass
class Hunt:
    caught: dict[str, str] = field(default_factory=dict)  # bug -> case
    broken: dict[str, str] = field(default_factory=dict)  # bug -> its first exception
    unsound: set[str] = field(default_factory=set)  # cases that are wrong without a bug


def load_batch(batch, of_type=Bug):
    paths = sorted(Path(__file__).with_name(batch).glob("[!_]*.py"))
    modules = [import_module(f"{batch}.{path.stem}") for path in paths]
    bugs = {}
    values = (value for module in modules for value in vars(module).values())
    for value in (item for v in values for item in (v if isinstance(v, list) else [v])):
        if isinstance(value, of_type) and bugs.setdefault(value.name, value) is not value:
            raise ValueError(f"two bugs are named {value.name}")
    return list(bugs.values())


def no_bug(op_type):
    return Bug(f"sound_{op_type}", op_type, "none", lambda node: node.run())


@cache
def cases_by_operator(suite):
    """The default tier without the nine real models. Cases of a single node come first."""
    found = defaultdict(list)
    for case in sorted(collect_test_case().values(), key=lambda case: bool(case.operators)):
        if case.kind != "real" and ("official" in case.tags) == (suite == "official"):
            for op_type in case.operators or (case.op_type,):
                found[op_type].append(case)
    return found


def hunt(bugs, suite):
    result, by_operator = Hunt(), defaultdict(list)
    for bug in bugs:
        by_operator[bug.op_type].append(bug)
    for op_type, alive in by_operator.items():
        for case in cases_by_operator(suite)[op_type]:
            _try_case(case, alive, result)
            if not (alive := [bug for bug in alive if bug.name not in result.caught]):
                break
    return result


def _try_case(case, bugs, result):
    trial = Trial(case)
    for bug in bugs:
        try:
            if not trial.catches(bug):
                continue
            if trial.catches(no_bug(bug.op_type)):
                result.unsound.add(case.name)
            else:
                result.caught[bug.name] = case.name
        except BrokenBugError as error:
            result.broken.setdefault(bug.name, f"on {case.name}, {error}")
