import fnmatch
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_onnx_light import collect_test_case
from pytest_onnx_light.core.outcome import Outcome
from pytest_onnx_light.expectations.globs import cover
from pytest_onnx_light.expectations.reading import parse_expectations, read_expectations
from pytest_onnx_light.expectations.updating import (
    Observation,
    update_expectations,
    updated_text,
)

SAMPLE = Path(__file__).parents[1] / "samples" / "expectations_format_1.toml"
NAMES = [
    f"test_cc_{op}{kind}"
    for op in ("abs", "add", "addx")
    for kind in ("", "_int8", "_int16", "_empty", "_empty_int8")
]


def expected(text, name, runtime="rt"):
    entry = parse_expectations(text).entry_for(name, runtime)
    return list(entry.outcomes) if entry else ["pass"]


def update(text, outcomes, runtime="rt"):
    seen = [
        Observation(name, runtime, Outcome(word), "Op", "value") for name, word in outcomes.items()
    ]
    return updated_text(text, seen, NAMES)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_format_1_as_people_save_it(tmp_path, encoding, newline):
    path = tmp_path / "known.toml"
    path.write_text(SAMPLE.read_text().replace('"wrong"', '" Wrong"'), encoding, newline=newline)
    found = read_expectations(path)
    assert found.entry_for("test_cc_abs_int8", "rt").reason == "the lowest value wraps"
    assert found.entry_for("test_cc_abs_int8", "rt").outcomes == ("wrong",)
    assert found.entry_for("test_cc_add_int8", "rt").outcomes == ("unsupported",)
    assert found.entry_for("test_cc_addx_int8", "rt") is None
    assert found.entry_for("test_cc_add", "gpu").outcomes == ("pass", "timeout")
    assert found.entry_for("test_cc_add", "rt") is None
    assert found.tolerance_for("test_cc_add_empty", "rt") == (None, 0.01, 1)
    assert update_expectations(path, [Observation("test_cc_abs", "rt", Outcome.CRASH)], NAMES)
    assert read_expectations(path).entry_for("test_cc_abs", "rt").outcomes == ("crash",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[expect]]\ncases = ["a"]\noutcome = "wrnog"', r"entry 1 \(a\): 'wrnog'.*mean 'wrong'"),
        ('[[expect]]\ncases = ["a"]\noutcome = "skip"', "mean 'unsupported'"),
        ('[[expect]]\ncase = ["a"]', "mean 'cases'"),
        ('[[expect]]\ncases = ["a"]', "no `outcome`"),
        ('[[expects]]\ncases = ["a"]', "mean 'expect'"),
        ("[[expect]]\ncases = [1]", "list of strings"),
        ('[[tolerance]]\ncases = "a"\natol = "0,1"', "atol must be a number"),
        ('[[expect]]\ncases="a"\noutcome="wrong"\n[[expect]]\ncases="a"\noutcome="crash"', "two"),
        ("format = 3", "upgrade"),
        ("\n[[expect]\n", "line 2"),
        ("[[expect]]\ncases = “a”", r"line 2.*cases = .u201ca"),
    ],
)
def test_a_typo_names_the_file_and_the_entry(tmp_path, text, message):
    (tmp_path / "known.toml").write_text(text)
    with pytest.raises(ValueError, match=rf"known\.toml: .*{message}"):
        read_expectations(tmp_path / "known.toml")


def test_an_update_keeps_comments_reasons_and_what_did_not_run():
    before = SAMPLE.read_text()
    after = update(before, {"test_cc_abs_int8": "crash", "test_cc_add_int8": "pass"})
    assert all(line[line.index("#") :] in after for line in before.splitlines() if "#" in line)
    assert (
        parse_expectations(after).entry_for("test_cc_abs_int8", "rt").reason
        == "the lowest value wraps"
    )
    assert expected(after, "test_cc_add_int8") == ["pass"]
    for name in {*NAMES, "test_cc_unheard_of_int8"} - {"test_cc_abs_int8", "test_cc_add_int8"}:
        assert expected(after, name) == expected(before, name)


def test_a_pasted_id_stands_for_its_case_and_keeps_its_comment():
    text = '[[expect]]\noutcome = "wrong"\ncases = [\n"../onnx::test_node[test_cc_abs]",  # why\n]'
    after = update(text, {"test_cc_add": "crash"})
    assert expected(text, "test_cc_abs") == expected(after, "test_cc_abs") == ["wrong"]
    assert '"test_cc_abs",  # why' in after


def test_a_mended_case_leaves_the_file():
    text = update("", {"test_cc_abs": "wrong", "test_cc_add": "error"})
    assert "test_cc_abs" not in update(text, {"test_cc_abs": "pass"})


@pytest.mark.parametrize(
    "text",
    [
        'expect = [\n{cases = "test_cc_abs", outcome = "wrong"},  # mine\n]',
        '# mine\nexpect.outcome = "wrong"\nexpect.cases = "a"',
        '# mine\n[[expect]]\noutcome = "wrong"\ncases = []',
    ],
)
def test_comments_in_rare_places_are_kept(text):
    assert "# mine" in update(text, {'odd "name\x7f': "crash"})


def test_inline_tables_and_headers_inside_strings():
    text = 'expect = [{cases = "test_cc_abs", outcome = "wrong", reason = """\n[[expect]]\n# a"""}]'
    after = update(update(text, {"test_cc_add": "crash"}), {"test_cc_addx": "error"})
    assert parse_expectations(after).entry_for("test_cc_abs", "rt").reason == "[[expect]]\n# a"


RUNS = st.dictionaries(st.sampled_from(NAMES), st.sampled_from(["pass", "unsupported", "wrong"]))


@settings(max_examples=60)
@given(st.booleans(), st.lists(st.tuples(st.sampled_from(["rt", "gpu"]), RUNS), max_size=4))
def test_any_series_of_updates(from_sample, runs):
    text = SAMPLE.read_text() if from_sample else ""
    for runtime, outcomes in runs:
        before, text = text, update(text, outcomes, runtime)
        for name in NAMES:
            if name in outcomes:
                assert outcomes[name] in expected(text, name, runtime)
            else:
                assert expected(text, name, runtime) == expected(before, name, runtime)
        assert update(text, outcomes, runtime) == text


@pytest.mark.slow
def test_thousands_of_cases_take_few_lines():
    cases = collect_test_case()
    declined = {n for n, c in cases.items() if "bfloat16" in c.dtypes or c.op_type[:1] in "GS"}
    patterns = cover(declined, cases)
    assert {name for pattern in patterns for name in fnmatch.filter(cases, pattern)} == declined
    seen = [Observation(name, "rt", Outcome.UNSUPPORTED) for name in declined]
    assert len(updated_text("", seen, cases).splitlines()) < len(declined) / 10
