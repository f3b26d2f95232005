import json

import pytest
from faulty import BrokenBugError, Trial
from hunting import TESTED, WITNESSES, cases_by_operator, hunt, load_batch, no_bug
from seeding import Bug

BUGS = [bug for batch in TESTED for bug in load_batch(batch)]
LAST_CAUGHT_BY = json.loads(WITNESSES.read_text())
SURVIVORS = {
    "add_6_ignores_axis": "our cases start at opset 7",
    "sin_reduces_by_a_float_pi": "the error is less than a rounding of the angle causes",
}


def marked(bug):
    reason = SURVIVORS.get(bug.name)
    marks = [pytest.mark.xfail(reason=reason, strict=True, raises=AssertionError)] if reason else []
    return pytest.param(bug, id=bug.name, marks=marks)


@pytest.mark.parametrize("bug", [marked(bug) for bug in BUGS])
@pytest.mark.slow
def test_the_default_tier_catches(bug):
    cases = cases_by_operator("ours")[bug.op_type]
    if bug.name in SURVIVORS:  # they meet every case, and size has no part in them
        cases = [case for case in cases if "big" not in case.tags]
    cases = sorted(cases, key=lambda case: case.name != LAST_CAUGHT_BY.get(bug.name))
    witness = next((trial for trial in map(Trial, cases) if trial.catches(bug)), None)
    assert witness
    assert not witness.catches(no_bug(bug.op_type))


@pytest.mark.slow
def test_nothing_catches_a_runtime_without_a_bug():
    """On a spread of each operator's cases; the suite itself holds the C runtime to them all."""
    for op_type in sorted({bug.op_type for bug in BUGS}):
        cases = cases_by_operator("ours")[op_type]
        for case in cases[:: len(cases) // 3 + 1]:
            assert not Trial(case).catches(no_bug(op_type)), case.name


def test_an_exception_is_no_catch():
    broken = Bug("broken", "Not", "none", lambda node: node.inputs[1])
    with pytest.raises(BrokenBugError, match="IndexError"):
        Trial(cases_by_operator("ours")["Not"][0]).catches(broken)
    result = hunt([broken], "official")
    assert not result.caught
    assert list(result.broken) == ["broken"]
