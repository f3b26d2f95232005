import json
from pathlib import Path

import pytest

from pytest_onnx_light.report.markdown import to_markdown
from pytest_onnx_light.report.reading import read_report
from pytest_onnx_light.report.results import Report, Result
from pytest_onnx_light.report.terminal import summary_lines
from pytest_onnx_light.report.writing import write_report

SAMPLE = Path(__file__).parents[1] / "samples" / "report_format_1.json"
HOSTILE = '</script><img src=x onerror="document.title=1"> | [a](b) \x1b[2J'


def result(case, outcome="pass", op_type="Abs", **fields):
    fields = {"version": 13, "dtypes": ["float32"]} | fields
    return Result(case, "rt", "node", op_type, outcome, **fields)


def saved(path, *results):
    write_report(Report(list(results), {r.runtime: {} for r in results}), path)
    return path


@pytest.mark.parametrize("sample", [SAMPLE, SAMPLE.with_name("report_with_causes.json")])
def test_format_1_opens_whole(sample):
    stored = json.loads(sample.read_text())
    again = json.loads(read_report(sample).to_json())
    kept = stored.keys() - {"results", "causes"}  # which are found afresh
    assert {key: again[key] for key in kept} == {key: stored[key] for key in kept}
    for before, after in zip(stored["results"], again["results"], strict=True):
        assert before.items() <= after.items()


def test_the_summary_of_5000_failures_is_short():
    results = [result(f"case{i}", "wrong", f"Op{i % 200}", cause="value") for i in range(5000)]
    lines = list(summary_lines(Report(results, {"rt": {}})))
    assert len(lines) < 40
    assert "5000" in lines[2]


def test_the_three_grounds_are_counted_apart():
    tags = [[], ["ieee"], ["ieee", "official"], *[["convention", "ieee"]] * 3]
    report = Report([result(f"c{i}", "wrong", tags=t) for i, t in enumerate(tags)], {"rt": {}})
    rows = [line.replace("text (", "(").split()[:3] for line in summary_lines(report)]
    assert rows[2:5] == [["(suite)", "0", "1"], ["ieee", "0", "2"], ["convention", "0", "3"]]
    for text in ("\n".join(summary_lines(report)), to_markdown(report)):
        assert "text 1, ieee 2, convention 3" in text
    stored = json.loads(report.to_json())
    assert [counts["wrong"] for counts in stored["grounds"]["rt"].values()] == [1, 2, 3]
    assert [entry["ground"] for entry in stored["results"][:4]] == [
        *("text", "ieee", "ieee", "convention")
    ]


def test_speeds_are_sorted_by_ratio_and_noise_is_marked():
    def timed(case, runtime, median, iqr=0.01, rounds=9):
        stats = {"median": median, "iqr": iqr, "rounds": rounds}
        return Result(case, runtime, "benchmark", "Abs", "pass", benchmark=stats)

    results = [timed(case, "base", 1) for case in "abcd"]
    results += timed("a", "rt", 0.5), timed("b", "rt", 1.1, iqr=0.4), timed("c", "rt", 2)
    results.append(timed("d", "rt", 3, iqr=0, rounds=1))
    lines = list(summary_lines(Report(results, {"base": {}, "rt": {}})))[-5:-1]
    assert [line.split()[-1] for line in lines] == ["~3.00", "2.00", "~1.10", "0.50"]
    assert "1.10 s +-18% (9 rounds)" in lines[2]


def test_a_runtimes_text_stays_text():
    report = Report([result(HOSTILE, "error", message=HOSTILE, cause=HOSTILE)], {"rt": {}})
    assert not any(bad in to_markdown(report) for bad in ("<img", "> | ", "[a](b)", "\x1b"))
    assert "\x1b" not in "".join(summary_lines(report))


def test_shards_merge_and_repeated_runs_stand_side_by_side(cli, tmp_path):
    first = saved(tmp_path / "1.json", result("a"))
    second = saved(tmp_path / "2.json", result("b", "wrong"))
    again = saved(tmp_path / "again.json", result("a", "crash"))
    assert cli("report", first, second, again, "-o", tmp_path / "all.json")[0] == 0
    merged = read_report(tmp_path / "all.json")
    assert [(r.runtime, r.case) for r in merged.results] == [
        ("rt", "a"),
        ("rt", "b"),
        ("rt (again)", "a"),
    ]


def test_what_changed(cli, tmp_path):
    old = saved(tmp_path / "old.json", result("a"), result("b", "wrong"), result("c"))
    new = saved(tmp_path / "new.json", result("a", "unsupported"), result("b"), result("c"))
    status, out, _ = cli("report", "--diff", old, new)
    assert status == 1
    assert out == "regressed (1):\n  a: pass -> unsupported\nimproved (1):\n  b: wrong -> pass\n"
    assert cli("report", "--diff", old, old)[:2] == (0, "no outcome changed\n")


def test_a_comparison_that_could_hide_a_regression_fails(cli, tmp_path):
    old = saved(tmp_path / "old.json", result("a"), result("a", form="dynamic"), result("b"))
    new = saved(tmp_path / "new.json", result("a", "wrong", form="dynamic"), result("a"))
    status, out, _ = cli("report", "--diff", old, new)
    assert (status, out.splitlines()[1]) == (1, "  a (dynamic): pass -> wrong")
    write_report(Report([result("a")], {"rt": {}}, complete=False), new)
    status, out, _ = cli("report", "--diff", old, new)
    assert (status, "cut short" in out) == (1, True)
    status, _, errors = cli("report", "--diff", old, saved(new, result("c")))
    assert (status, "no case in common" in errors) == (2, True)


@pytest.mark.parametrize(
    "text",
    [
        *("", "[]", '{"format": 1}', '{"format": 9, "results": []}'),
        *(
            json.dumps({"format": 1, "results": [entry and result("a").as_json() | entry]})
            for entry in ({}, {"tags": 5}, {"cause": 3}, {"benchmark": {"median": "1"}})
        ),
    ],
    ids=lambda text: text[-30:],
)
def test_a_bad_report_is_named(cli, tmp_path, text):
    (tmp_path / "bad.json").write_text(text)
    status, _, errors = cli("report", tmp_path / "bad.json")
    assert (status, "bad.json" in errors) == (2, True)
    assert ("only the .json format is read" in errors) == (text == "")
