"""The page, in a browser, by the questions that its readers bring."""

import os
import shlex
import shutil
from dataclasses import replace

import pytest

from pytest_onnx_light.report.reading import read_report
from pytest_onnx_light.report.results import Report, Result
from pytest_onnx_light.report.writing import write_report

HOSTILE = '</script><img src=x onerror="document.title=1"> | [a](b) & #case=x'
FAULTS = """
if case.endswith("abs_large"):
    outputs[0].flat[-7] += 1
if case.endswith("abs_int8"):
    outputs[0] = outputs[0].ravel()
if case.endswith("abs_empty"):
    print("thread 'main' panicked at src/abs.rs:7:9:\\nno elements", *range(500), sep="\\n")
    os.abort()
"""


def result(case, outcome="pass", op_type="Abs", runtime="rt", **fields):
    fields = {"version": 13, "opset": 13, "dtypes": ["float32"], "expected": ["pass"]} | fields
    return Result(f"test_{case}", runtime, "node", op_type, outcome, **fields)


def timed(case, runtime, median, iqr=1e-5, rounds=50):
    benchmark = {"median": median, "iqr": iqr, "rounds": rounds}
    return replace(result(case, runtime=runtime, benchmark=benchmark), mode="benchmark")


OURS = [
    *(result(f"abs_{number:03}") for number in range(300)),
    result("new", "wrong", "Conv", version=11, opset=11, cause="value"),
    result("mended", "pass", "Conv", version=22, opset=22, expected=["wrong"]),
    result("conv_11_by_11", "pass", "ConvTranspose", version=22),
    result("known", "wrong", "Neg", expected=["wrong"], reason="no sign", tags=["ieee"]),
    result("lost", "unsupported", "Neg", dtypes=["int8"], message="an error of judgement"),
    result("cast", "error", "Cast", dtypes=["int8", "float16"], expected=["error"]),
    result("dies", "crash", "Pad", expected=["crash"]),
]
THEIRS = [
    replace(
        r, runtime="other", outcome="wrong" if r.case == "test_mended" else "pass", expected=None
    )
    for r in OURS
]
SPEEDS = [
    *(timed(case, "other", 1e-3) for case in ("fast", "same", "slow")),
    timed("fast", "rt", 5e-4),
    timed("same", "rt", 1.1e-3, iqr=4e-4),
    timed("slow", "rt", 3e-3, rounds=17),
]


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        assert not os.environ.get("CI")
        pytest.skip("needs Chromium on the PATH")
    with api.sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        launched = playwright.chromium.launch(executable_path=chromium, args=quiet)
        yield launched.new_context(permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report's page. No script may fail, and nothing else may be fetched."""
    page, path, problems = browser.new_page(), tmp_path / "report.html", []
    page.on("pageerror", problems.append)
    page.on("request", lambda r: r.url == path.as_uri() or problems.append(r.url))

    def open_page(report=None, address="", width=1400):
        write_report(report or Report([*OURS, *THEIRS, *SPEEDS], {"rt": {}, "other": {}}), path)
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(f"{path.as_uri()}#{address}")
        return page

    yield open_page
    page.close()
    assert problems == []


def texts(page, selector):
    return page.locator(selector).all_inner_texts()


def listed(page, where="#view"):
    return [name.removeprefix("test_") for name in texts(page, f"{where} .case .name")]


def focused(page):
    return page.evaluate("document.activeElement.innerText")


def test_why_the_run_is_red(show):
    page = show()
    assert page.inner_text("#verdict h2") == "3 unexpected outcomes"
    assert texts(page, "#surprises h3") == [
        "New failure: 1",
        "Lost support: 1",
        "Unexpected pass: 1",
    ]
    assert listed(page, "#surprises") == ["new", "lost", "mended"]
    assert all("--onnx-update-expect" in text for text in texts(page, ".surprises"))
    assert texts(page, "#causes .sentence") == ["Version 11 of Conv gives wrong values: 1 case"]
    assert len(texts(page, "#backlog .sentence")) == 3
    page.click("#views >> text=Matrix")
    colours = {
        page.locator(f"#matrix [title^='{cell}']").evaluate("a => getComputedStyle(a).background")
        for cell in ("Conv-22, float32", "Neg-13, float32", "Abs-13, float32")
    }
    assert len(colours) == 3  # an unexpected pass, a known failure, and a pass


def test_what_went_wrong_and_the_command_for_it(show, suite, runtime_file, pytester):
    runtime_file(FAULTS)
    chosen = "abs_large] or cc_abs_int8] or abs_empty]"
    suite("--onnx-runtime=myrt", "--onnx-op=Abs", "-k", chosen)
    page = show(read_report(pytester.path / "last.json"), "view=cases")

    page.click("text=test_cc_abs_int8")
    page.wait_for_selector("#model")
    assert "Abs(X) -> Y" in page.inner_text("#model")
    expected = texts(page, ".expected tr + tr td")
    assert len(expected) == 60
    assert [text.split()[1] for text in texts(page, ".actual .vector > span")] == expected
    assert [text.lstrip("-") for text in texts(page, ".input tr + tr td")][:5] == expected[:5]

    page.click("text=test_cc_abs_empty")
    page.wait_for_selector("#details")
    assert "panicked at src/abs.rs" in page.inner_text("#details")
    assert "499" in page.inner_text("#details")
    assert "no elements" in page.inner_text("#pane dl")

    page.click("text=test_cc_abs_large")
    page.wait_for_selector("canvas")
    [right], [wrong] = texts(page, ".expected .bad"), texts(page, ".actual .bad")
    assert float(wrong.split()[-1]) - float(right.split()[-1]) == pytest.approx(1, abs=1e-5)
    alphas = page.locator("canvas").evaluate(
        "c => [...c.getContext('2d').getImageData(0, 0, c.width, c.height).data]"
    )[3::4]
    [spot] = [place for place, alpha in enumerate(alphas) if alpha]
    assert spot > 0.9 * len(alphas)

    page.click("#pane .copy")
    page.wait_for_selector("text=Copied")
    program, *words = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    assert (program, suite(*words).outcomes) == ("pytest", {"test_cc_abs_large": "wrong"})


def test_links_reload_and_back(show):
    page = show(address="view=matrix")
    page.select_option("#choose-op", "Conv")
    page.click("#matrix [title^='Conv-11']")
    page.click("#runtimes >> text=other")
    assert (page.inner_text("#pane-title"), texts(page, "#pane .badge")) == (
        "Conv-11, float32",
        ["pass"],
    )
    page.click("#pane .case")
    before = page.inner_text("body")
    page.reload()
    assert page.inner_text("body") == before
    assert page.input_value("#choose-op") == "Conv"
    page.go_back()
    page.go_back()
    assert texts(page, "#pane .badge")[0] == "wrong"
    page.go_back()
    page.go_back()
    assert (page.input_value("#choose-op"), page.is_visible("#pane")) == ("", False)


def test_where_two_runtimes_differ(show):
    page = show(address="view=compare")
    assert texts(page, "#differences a") == [
        "4 fails on rt, passes on other",
        "1 passes on rt, fails on other",
        "1 only rt declines",
    ]
    assert sorted(listed(page)) == ["cast", "dies", "known", "new"]
    page.click("text=passes on rt")
    assert listed(page) == ["mended"]


def test_search_and_filters(show):
    page = show(address="view=cases")
    for query, cases in {
        "Conv-22": ["mended"],
        "Conv 11": ["new"],
        "error": ["cast"],
        '"error"': ["lost"],
        "float16": ["cast"],
        "11_BY": ["conv_11_by_11"],
    }.items():
        page.fill("#search", query)
        assert listed(page) == cases, query
    page.click("#clear")
    page.select_option("#choose-type", "int8")
    assert listed(page) == ["lost", "cast"]
    page.click("#views >> text=Matrix")
    assert page.locator("#matrix [title^='Cast-13']").count() == 2
    page.click("#views >> text=Overview")
    page.click(".total.wrong .part >> text=ieee")
    assert listed(page) == ["known"]
    assert [page.input_value(f"#choose-{key}") for key in ("outcome", "ground", "type")] == [
        "wrong",
        "ieee",
        "",
    ]


def test_slower_or_noise(show):
    page = show(address="view=speed", width=390)
    assert texts(page, ".speed .ratio") == ["3.00 slower", "1.10 within noise", "0.50 faster"]
    assert "17 rounds" in page.inner_text(".speed")
    assert "18%" in page.inner_text(".speed.noisy")
    boxes = [item.bounding_box() for item in page.locator(".ratio, .track").all()]
    assert all(box["x"] + box["width"] <= 390 for box in boxes)


def test_the_keyboard(show):
    page = show()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert focused(page) == "test_new"
    page.keyboard.press("j")
    assert focused(page) == "test_lost"
    page.keyboard.press("Escape")
    assert (page.is_visible("#pane"), "test_lost" in focused(page)) == (False, True)
    page.click("#runtimes >> text=other")
    assert focused(page).startswith("other")
    page.keyboard.press("/")
    page.keyboard.type("neg")
    assert (page.input_value("#search"), len(listed(page))) == ("neg", 2)
    page.click("#views >> text=Matrix")
    assert page.locator("#matrix a[tabindex='0']").count() == 1
    page.focus("#matrix tbody th a")
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert focused(page) == "Neg-13, int8"


def test_a_new_list_starts_at_its_top(show):
    page = show(address="view=matrix&row=Abs-13")
    page.click("#pane .more")
    assert page.evaluate("pane.scrollTop") > 1000
    page.click("#matrix [title^='Abs-13']")
    assert page.evaluate("pane.scrollTop") == 0


def test_on_a_phone(show):
    page = show(width=390)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.click(".total.crash .all")
    page.click(".case")
    box = page.locator("#pane-title").bounding_box()
    assert 0 <= box["y"] < 100
    assert page.inner_text("#pane-title") == "test_dies"
    page.click("#close")
    assert "test_dies" in focused(page)


def test_text_stays_text(show):
    excerpt = {"role": "input", "name": HOSTILE, "what": HOSTILE, "shape": [1], "origin": [0, 0]}
    fields = dict.fromkeys(("message", "cause", "reason"), HOSTILE) | {
        "details": f"{HOSTILE}\n\nreproduce: {HOSTILE}",
        "dtypes": [HOSTILE, "__proto__"],
        "evidence": [excerpt | {"cells": [[HOSTILE]]}],
    }
    results = [result(HOSTILE, "error", HOSTILE, HOSTILE, **fields), timed(HOSTILE, "__proto__", 1)]
    runtimes = {HOSTILE: {"version": HOSTILE, "options": {HOSTILE: 1}}, "__proto__": {}}
    page = show(Report(results, runtimes, {HOSTILE: HOSTILE}, stale=[HOSTILE], incidents=[HOSTILE]))
    page.click(".case")
    page.wait_for_selector(".vector")
    assert page.inner_text("#pane-title") == f"test_{HOSTILE}"
    assert texts(page, "#message, #details, #pane .command code") == [HOSTILE] * 3
    for view in page.locator("#views a").all():
        view.click()
        assert (page.title(), page.locator("img").count()) == ("ONNX runtime report", 0)


def test_a_run_that_was_cut_short_before_any_case(show):
    page = show(Report(complete=False))
    assert "cut short" in page.inner_text("#notices")
    assert page.locator("#verdict.green").count() == 0
