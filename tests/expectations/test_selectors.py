"""Format 2, and updates that must end and lose nothing."""

import threading
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_onnx_light import collect_test_case, get_test_case
from pytest_onnx_light.core.outcome import Outcome
from pytest_onnx_light.expectations import updating
from pytest_onnx_light.expectations.entries import Facts
from pytest_onnx_light.expectations.reading import parse_expectations, read_expectations
from pytest_onnx_light.expectations.updating import Observation, update_expectations, updated_text

SAMPLE = Path(__file__).parents[1] / "samples" / "expectations_format_2.toml"


def outcome_of(expectations, case):
    entry = expectations.entry_for(case, "rt")
    return entry.outcomes[0] if entry else "pass"


def observed(outcomes):
    return [Observation(name, "rt", Outcome(word), claim="c") for name, word in outcomes.items()]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_format_2_as_people_save_it(tmp_path, encoding):
    text = SAMPLE.read_text().replace('"Conv"', '"conv "').replace("13-17", "13 - 17")
    (path := tmp_path / "known.toml").write_text(text, encoding, newline="\r\n")
    found = read_expectations(path)
    assert (found.scope.opsets, "Conv" in found.scope.ops) == (set(range(13, 18)), True)
    assert outcome_of(found, get_test_case("test_cc_add_int64")) == "wrong"
    assert outcome_of(found, get_test_case("test_cc_abs_int64")) == "pass"
    assert outcome_of(found, get_test_case("test_cc_conv_session_batch")) == "unsupported"
    assert outcome_of(found, get_test_case("test_cc_add_session_batch")) == "pass"
    assert found.tolerance_for(get_test_case("test_cc_conv"), "rt") == (None, None, 500)


def test_each_comment_stays_above_its_table():
    after = updated_text(SAMPLE.read_text(), observed({"test_cc_abs": "crash"}), [])
    for pair in ("to 17.\n[scope]", "cores.\n[[tolerance]]", 'next.\n[[expect]]\noutcome = "uns'):
        assert pair in after
    assert "  # more to come" in after


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[scope]\nops = ["Rellu"]', r"\[scope\]: .*'Rellu'; did you mean Relu"),
        ('[scope]\ndtype = ["float32"]', r"\[scope\]: .*mean 'dtypes'"),
        ('[scope]\nopsets = "17-13"', r"\[scope\]: an opset is"),
        ("[scope]\nops = []", r"\[scope\]: ops is empty"),
        ('[[expect]]\noutcome = "wrong"\ndtypes = ["flaot32"]', "entry 1: .*mean float32"),
        ('[[tolerance]]\nreason = "TF32"\ntags = "iee"\nfactor = 2', r"1 \(TF32\): .*mean ieee"),
        ('[[tolerance]]\nops = "Conv"\nfactor = "2"', "factor must be a number"),
    ],
)
def test_a_typo_gets_the_file_the_entry_and_a_suggestion(tmp_path, text, message):
    (tmp_path / "known.toml").write_text(text)
    with pytest.raises(ValueError, match=rf"known\.toml: .*{message}"):
        read_expectations(tmp_path / "known.toml")


def test_one_fact_is_one_entry_but_format_1_stays():
    cases = collect_test_case()
    wide = {name for name, case in cases.items() if {"float64", "uint64"} & set(case.dtypes)}
    seen = observed({name: "wrong" if name in wide else "pass" for name in cases})
    text = updated_text("", seen, cases.values())
    [entry] = parse_expectations(text).entries
    assert (entry.cases, entry.selectors) == (None, {"dtypes": {"float64", "uint64"}})
    assert "format = 2" in text
    old = updated_text("format = 1", seen[:3000], cases.values())
    assert "format = 1" in old
    assert "dtypes" not in old


CASES = [
    Facts(f"test_{op}_{type_}_{n}", [op], [type_])
    for op in ("Abs", "Add", "Neg")
    for type_ in ("int8", "int64", "float32")
    for n in range(4)
]
WORDS = st.sampled_from(["pass", "wrong", "unsupported"])
RUNS = st.tuples(
    st.fixed_dictionaries(dict.fromkeys(("int8", "int64", "float32"), WORDS)),
    st.dictionaries(st.sampled_from([case.name for case in CASES]), WORDS | st.none(), max_size=4),
)


@given(st.lists(RUNS, max_size=4))
def test_any_series_of_updates_with_selectors(runs):
    text, wanted = "", dict.fromkeys((case.name for case in CASES), "pass")
    for by_type, others in runs:
        ran = {case.name: by_type[case.dtypes[0]] for case in CASES} | others
        ran = {name: word for name, word in ran.items() if word}
        text = updated_text(text, observed(ran), CASES)
        wanted |= ran
        found = parse_expectations(text)
        assert {case.name: outcome_of(found, case) for case in CASES} == wanted
        assert updated_text(text, observed(ran), CASES) == text


ODD = ["a[1]", "a1", "a[", "a*", "a?", "ab", " a", "a[[]1]x", "[!a]", "onnx::test_node[a1]"]


@settings(max_examples=60)
@given(st.lists(st.dictionaries(st.sampled_from(ODD), WORDS), max_size=4))
def test_names_that_look_like_globs(runs):
    text = '[[expect]]\ncases = ["a[1]"]\noutcome = "crash"'
    for ran in runs:
        before = parse_expectations(text)
        after = parse_expectations(text := updated_text(text, observed(ran), ODD))
        for name in ODD:
            assert outcome_of(after, name) == ran.get(name, outcome_of(before, name))


def test_two_updates_at_once_both_count(tmp_path, monkeypatch):
    path, both_have_read = tmp_path / "known.toml", threading.Barrier(2)

    def slowly(*arguments):
        try:
            both_have_read.wait(0.5)
        except threading.BrokenBarrierError:
            both_have_read.abort()
        return updated_text(*arguments)

    monkeypatch.setattr(updating, "updated_text", slowly)
    updates = [
        threading.Thread(target=update_expectations, args=(path, observed({name: "wrong"}), []))
        for name in ("first", "second")
    ]
    for step in (threading.Thread.start, threading.Thread.join):
        for update in updates:
            step(update)
    assert {outcome_of(read_expectations(path), name) for name in ("first", "second")} == {"wrong"}


def test_a_case_named_like_a_wildcard_can_leave_a_selection():
    text = 'format = 2\n[[expect]]\nops = "Abs"\noutcome = "wrong"\nexcept = "[*]"'
    assert outcome_of(parse_expectations(text), Facts("*", ["Abs"])) == "pass"
