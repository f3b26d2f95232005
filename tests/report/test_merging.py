import contextlib
import json
import os

import pytest

from pytest_onnx_light.cli import main
from pytest_onnx_light.registry.selection import shard_of
from pytest_onnx_light.report.html import to_html
from pytest_onnx_light.report.markdown import to_markdown
from pytest_onnx_light.report.reading import read_report
from pytest_onnx_light.report.results import Part, Report, Result
from pytest_onnx_light.report.terminal import summary_lines

NAMES = [f"test_{number}" for number in range(45)]


def passes(names, **fields):
    return [Result(name, "rt", "node", "Abs", "pass", **fields) for name in names]


def saved(path, results, **fields):
    path.write_text(Report(results, {r.runtime: {} for r in results}, **fields).to_json())
    return path


@pytest.fixture(params=["recorded", "inferred"])
def shards(request, tmp_path):
    """Three shards, with their parts or, as the first release wrote them, without."""
    return [
        saved(
            tmp_path / f"{index}.json",
            passes(name for name in NAMES if shard_of(name, 3) == index),
            parts=[Part("rt", "mode=node", index, 3)] if request.param == "recorded" else [],
        )
        for index in (1, 2, 3)
    ]


def test_a_missing_shard_is_red_until_it_comes(cli, shards, tmp_path):
    whole, some = tmp_path / "whole.json", tmp_path / "some.json"
    assert cli("report", *shards, "-o", whole)[0] == 0
    status, out, _ = cli("report", shards[0], shards[2], "-o", some)
    assert (status, out.splitlines()[-1]) == (1, "shard 2/3 of rt is missing")
    assert (read_report(whole).complete, read_report(some).complete) == (True, False)
    assert cli("report", "--diff", whole, some)[0] == 1
    assert cli("report", some, shards[1], "-o", some)[0] == 0
    assert cli("report", "--diff", whole, some)[0] == 0
    assert cli("report", whole, some)[0] == 0  # two whole runs stand side by side


def test_one_shard_alone_gets_a_note(cli, shards):
    status, out, _ = cli("report", shards[0])
    assert (status, out.splitlines()[-1]) == (0, "shards 2/3, 3/3 of rt are missing")
    assert cli("report", "--diff", shards[0], shards[0])[0] == 0


def test_a_shard_given_twice_is_refused(cli, shards, tmp_path):
    copy, output = tmp_path / "copy.json", tmp_path / "all.json"
    copy.write_bytes(shards[1].read_bytes())
    status, _, errors = cli("report", *shards, copy, "-o", output)
    assert (status, "both hold shard 2/3" in errors, output.exists()) == (2, True, False)
    status, _, errors = cli("report", *shards, shards[0])
    assert (status, "1.json is given twice" in errors) == (2, True)


def test_runs_record_their_shards_even_without_cases(suite, cli, pytester):
    paths = [pytester.path / f"{index}.json" for index in (1, 2)]
    for index, path in enumerate(paths, 1):
        suite("-k", "test_cc_abs_int8]", f"--onnx-shard={index}/2", f"--onnx-report={path}")
    empty, full = sorted(paths, key=lambda path: len(read_report(path).results))
    assert (len(read_report(empty).results), len(read_report(full).results)) == (0, 1)
    assert "is missing" in cli("report", full)[1]
    assert cli("report", empty, full)[0] == 0


def test_shards_of_different_selections_do_not_complete_each_other(cli, tmp_path):
    first = saved(tmp_path / "1.json", passes("a"), parts=[Part("rt", "ops=Abs", 1, 2)])
    second = saved(tmp_path / "2.json", passes("b"), parts=[Part("rt", "ops=Neg", 2, 2)])
    status, out, _ = cli("report", first, second)
    assert (status, "shard 2/2 of rt is missing (ops=Abs)" in out) == (1, True)


def test_a_case_that_is_gone_matters_unless_it_failed(cli, tmp_path):
    wrong = Result("c", "rt", "node", "Abs", "wrong")
    old = saved(tmp_path / "old.json", [*passes("ab"), wrong])
    assert cli("report", "--diff", old, saved(tmp_path / "new.json", passes("ab")))[0] == 0
    status, out, _ = cli("report", "--diff", old, saved(tmp_path / "new.json", passes("a")))
    assert (status, "lacks 1 case " in out) == (1, True)


def test_incidents_come_first_and_fail_a_comparison(cli, tmp_path):
    old = saved(tmp_path / "old.json", passes("a"))
    new = saved(tmp_path / "new.json", passes("a"), incidents=["the worker aborted"])
    status, out, _ = cli("report", "--diff", old, new, "-o", tmp_path / "both.json")
    assert (status, out.splitlines()[0]) == (1, "incident: the worker aborted")
    both = read_report(tmp_path / "both.json")
    assert next(summary_lines(both)) == "incident: the worker aborted"
    assert "the worker aborted" in to_markdown(both).splitlines()[2]


def test_passes_shapes_and_scopes_survive_a_merge(cli, tmp_path):
    results = [
        *passes("ab"),
        *passes("a", at_opset=17),
        *passes("a", subject="pass", changed=True),
        *passes("b", subject="pass", changed=False),
        *passes("a", subject="shapes", complete=True),
    ]
    facts = {"rt": {"options": {"use_tf32": 0}}}
    for number, result in enumerate(results):
        report = Report([result], facts, out_of_scope={"rt": 2})
        (tmp_path / f"{number}.json").write_text(report.to_json())
    cli("report", *tmp_path.glob("?.json"), "-o", tmp_path / "all.json")
    merged = read_report(tmp_path / "all.json")
    assert {r.key: (r.changed, r.complete) for r in merged.results} == {
        r.key: (r.changed, r.complete) for r in results
    }
    entries = json.loads(merged.to_json())["results"]
    assert [sum(key in entry for entry in entries) for key in ("changed", "complete")] == [2, 1]
    for text in ("\n".join(summary_lines(merged)), to_markdown(merged), to_html(merged)):
        for words in ("changed 1 of 2", "1 of 1 right", "not run: 12 cases", "use_tf32=0"):
            assert words in text


def test_a_shard_that_was_cut_short_is_red(cli, tmp_path):
    first = saved(tmp_path / "1.json", passes(NAMES[:2]), parts=[Part("rt", "", 1, 2)])
    short = Part("rt", "", 2, 2, complete=False)
    second = saved(tmp_path / "2.json", passes(NAMES[2:]), parts=[short], complete=False)
    assert cli("report", first, second)[0] == 1


def test_a_closed_pipe_does_not_hide_a_regression(tmp_path):
    before = saved(tmp_path / "before.json", passes(NAMES))
    after = saved(tmp_path / "after.json", passes(NAMES[1:]))
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe, contextlib.redirect_stdout(pipe):
        assert main(["report", "--diff", str(before), str(after)]) != 0
