"""The manual's examples run, page by page, in an empty folder.

A block with `file=NAME` is saved, and any other `python` block is executed. In a `console` block
each `$` line is run, and must print the lines that follow it, in which "..." stands for more lines,
or for a part of one. It must succeed unless those name a failure.
"""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"^```(python|js|toml|ini|console)(?: file=(\S+))?\n(.*?)^```", re.MULTILINE | re.DOTALL
)


def is_in(line, out):
    return re.search(".*".join(map(re.escape, line.split("..."))), out)


def run_console(text, pytester):
    for entry in text.split("$ ")[1:]:
        command, *printed = entry.splitlines()
        program, *words = shlex.split(command.replace("cmd:python", f"cmd:{sys.executable}"))
        if "serve:node" in command and not shutil.which("node"):
            continue
        if program == "pytest":
            result = pytester.runpytest_inprocess(*words)
            status, out = result.ret, result.stdout.str()
        else:
            words.insert(0, sys.executable if program == "python" else program)
            done = subprocess.run(words, capture_output=True, text=True)
            status, out = done.returncode, done.stdout
        missing = [line for line in printed if not is_in(line, out)]
        assert not missing, f"{command} did not print {missing}, but:\n{out[-5000:]}"
        is_red = re.search(r"\bfailed|^wrong: |most important first", "\n".join(printed), re.M)
        assert status == bool(is_red), command


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
@pytest.mark.slow
def test_examples(page, pytester, registry):
    names = {}
    for language, file, text in BLOCK.findall(page.read_text()):
        if file:
            Path(file).write_text(text)
        elif language == "python":
            exec(compile(text, page.name, "exec"), names)
        elif language == "console":
            run_console(text, pytester)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], anchor
