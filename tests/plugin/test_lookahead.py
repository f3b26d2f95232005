import pytest

from pytest_onnx_light import TestCase, TestMode
from pytest_onnx_light.plugin.lookahead import DEPTH, Lookahead


def cases_that_log(built, count, prefix="test_cc_", **facts):
    def make(number):
        return TestCase(f"{prefix}{number}", lambda: built.append(number) or [number], **facts)

    return [make(number) for number in range(count)]


def fill(lookahead):
    while lookahead.build_one():
        pass


def test_each_case_is_built_once_and_only_so_far_ahead():
    cases = cases_that_log(built := [], 3 * DEPTH)
    lookahead = Lookahead(enumerate(cases))
    for number, case in enumerate(cases):
        assert lookahead.load(number, case) == [number]
        fill(lookahead)
        assert built == list(range(min(number + 1 + DEPTH, len(cases))))


def test_a_test_gets_its_own_case_in_any_order():
    cases = cases_that_log([], 4 * DEPTH)
    lookahead = Lookahead(enumerate(cases))
    for number in (0, 3, 3, 1, 4, 3 * DEPTH, 3 * DEPTH + 1, 5):
        assert lookahead.load(number, cases[number]) == [number]
        fill(lookahead)
    assert lookahead.load("a test that was never announced", cases[-1]) == [len(cases) - 1]


@pytest.mark.parametrize(
    "facts",
    [{"prefix": "test_mine_"}, {"tags": frozenset({"user"})}, {"mode": TestMode.BENCHMARK}],
)
def test_cases_that_may_be_large_wait_for_their_turn(facts):
    fill(Lookahead(enumerate(cases_that_log(built := [], 3, **facts))))
    assert not built


def test_a_case_that_cannot_be_built_fails_in_its_own_test():
    case = TestCase("test_cc_broken", lambda: int("damaged"))
    fill(lookahead := Lookahead([("test", case)]))
    with pytest.raises(ValueError, match="damaged"):
        lookahead.load("test", case)


def test_the_runtime_never_meets_a_case_that_is_skipped(suite, pytester, runtime_file):
    runtime_file('open("met.txt", "a").write(case + "\\n")')
    pytester.makeconftest(
        """
        import pytest

        def pytest_runtest_setup(item):
            if "int" in item.name:
                pytest.skip()
        """
    )
    result = suite("--onnx-op=Abs", "--onnx-runtime=myrt")
    assert set(result.outcomes.values()) == {"pass"}
    assert result.parseoutcomes()["skipped"] > 0
    assert sorted((pytester.path / "met.txt").read_text().split()) == sorted(result.outcomes)
