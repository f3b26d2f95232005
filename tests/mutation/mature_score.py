"""The score of a mature batch. Each tier of cases meets the faults that survive those before."""

from collections.abc import Iterable, Iterator

from faults import Fault
from faulty import BrokenBugError, Trial
from hunting import Hunt, no_bug

from pytest_onnx_light import collect_test_case, generate_cases, get_runtime
from pytest_onnx_light.core.case import TestCase
from pytest_onnx_light.core.judging import Direct, judge
from pytest_onnx_light.core.outcome import PASSED

GENERATED = 2000


def tiers() -> Iterator[tuple[str, Iterable[TestCase]]]:
    cases = [case for case in collect_test_case().values() if case.kind != "real"]
    yield "official", [case for case in cases if "official" in case.tags]
    yield "default", [case for case in cases if "official" not in case.tags]
    yield "generated", generate_cases(GENERATED)


def hunt_in_tiers(faults: list[Fault]) -> dict[str, Hunt]:
    """The catches of a tier include those of the tiers before it."""
    hunts, caught = {}, {}
    for tier, cases in tiers():
        result = hunts[tier] = Hunt(dict(caught))
        for case in cases:
            operators = case.operators or (case.op_type,)
            alive = [f for f in faults if f.name not in result.caught and f.may_touch(operators)]
            if alive:
                _try_case(case, alive, result)
        caught = result.caught
    return hunts


def _try_case(case: TestCase, faults: list[Fault], result: Hunt) -> None:
    trial = Trial(case)
    for fault in faults:
        try:
            if not fault.is_wrong_on(trial):
                continue
            if _passes_without(fault, trial):
                result.caught[fault.name] = case.name
            else:
                result.unsound.add(case.name)
        except BrokenBugError as error:
            result.broken.setdefault(fault.name, f"on {case.name}, {error}")


def _passes_without(fault: Fault, trial: Trial) -> bool:
    if fault.kind == "fast path":  # which runs node by node, and not as a session
        return not trial.catches(no_bug(*fault.operators))
    return judge(trial.content, Direct(get_runtime("c"))) is PASSED
