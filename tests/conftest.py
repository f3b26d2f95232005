import contextlib
import json
import os
import textwrap

import pytest

# pytester forgets the modules that a run imports, so what runs share is imported here.
import pytest_onnx_light.plugin.activation
import pytest_onnx_light.runtimes.c  # noqa: F401
from pytest_onnx_light.cases import import_families
from pytest_onnx_light.cli import main
from pytest_onnx_light.core.cache import cache_folder
from pytest_onnx_light.registry import lookup

import_families()

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# pytester moves the home folder, and each run would build the cache of cases anew.
os.environ["ONNX_LIGHT_CACHE"] = str(cache_folder())

with contextlib.suppress(ImportError):  # running the suite alone needs no test extra
    from hypothesis import HealthCheck, settings

    settings.register_profile(
        "seeded",
        derandomize=True,
        database=None,
        deadline=None,
        max_examples=30,
        suppress_health_check=list(HealthCheck),
    )
    settings.load_profile("seeded")

RUNTIME = """
import ctypes, os, signal, subprocess, sys, time
import numpy as np
from pytest_onnx_light import Unsupported, get_runtime

def rt(model, *inputs):
    case, op = model.graph.name, model.graph.node[0].op_type
    outputs = get_runtime("c")(model, *inputs)
{body}
    return outputs
"""


@pytest.fixture(autouse=True)
def _outside_xdist(request):
    """pytest-benchmark would take an inner run for one of xdist's, and time nothing."""
    if "pytester" in request.fixturenames:
        request.getfixturevalue("monkeypatch").delenv("PYTEST_XDIST_WORKER", raising=False)


@pytest.fixture
def registry(monkeypatch):
    """Lets a test register cases without leaving them behind."""
    monkeypatch.setattr(lookup, "_registered", {})


@pytest.fixture
def suite(pytester, registry):
    """Runs pytest in an empty folder. The result has `report`, and `outcomes` by case."""

    def run(*arguments, subprocess=False):
        path = pytester.path / "last.json"
        path.unlink(missing_ok=True)
        runner = pytester.runpytest_subprocess if subprocess else pytester.runpytest_inprocess
        result = runner(f"--onnx-report={path}", "-p", "no:hypothesispytest", *arguments)
        result.report = json.loads(path.read_text()) if path.exists() else {"results": []}
        result.by_case = {entry["case"]: entry for entry in result.report["results"]}
        result.outcomes = {name: entry["outcome"] for name, entry in result.by_case.items()}
        return result

    return run


@pytest.fixture
def runtime_file(pytester):
    """Writes a runtime that is right, but for a few lines that see `case`, `inputs`, `outputs`."""

    def write(fault="pass", name="myrt"):
        body = textwrap.indent(textwrap.dedent(fault).strip(), "    ")
        return pytester.makepyfile(**{name: RUNTIME.format(body=body)})

    return write


@pytest.fixture
def cli(capsys):
    """Runs `python -m pytest_onnx_light`; gives its status, output and errors."""

    def run(*arguments):
        capsys.readouterr()
        return main([str(argument) for argument in arguments]), *capsys.readouterr()

    return run
