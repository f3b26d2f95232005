"""The C locale, a home that cannot be written, and spaces and accents in every path."""

import json
import os
import subprocess
import sys

import numpy as np
import onnx
import pytest

from pytest_onnx_light import collect_test_case
from pytest_onnx_light.core.cache import cache_folder

RUNTIME = """
def rt(model, x):
    if model.graph.node[0].op_type == "Abs":
        raise RuntimeError("d\\xe9j\\xe0 vu \\u2603")
    return [x + 1]
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    collect_test_case()
    spare = tmp_path / "tmp é" / f"pytest-onnx-light-{os.geteuid()}"
    spare.mkdir(0o700, parents=True)
    for path in cache_folder().glob("*.bin"):
        (spare / path.name).symlink_to(path)
    (home := tmp_path / "home").write_text("not even root can write beneath a file")
    (work := tmp_path / "mes modèles").mkdir()
    monkeypatch.chdir(work)
    unset = ("ONNX_LIGHT_CACHE", "XDG_CACHE_HOME", "PYTHONIOENCODING", "PYTEST_XDIST_WORKER")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    environment |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    environment |= {"HOME": str(home), "TMPDIR": str(spare.parent)}

    def run(*arguments):
        command = [sys.executable, "-m", *arguments]
        done = subprocess.run(command, env=environment, capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")
        return done.stdout.decode()

    return run


def save_case(folder):
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 13]> g (float[1] x) => (float[1] y) { y = Add(x, w) }'
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32([1]), "w"))
    (data := folder / "test_data_set_0").mkdir(parents=True)
    onnx.save(
        model, folder / "model.onnx", save_as_external_data=True, location="w", size_threshold=0
    )
    for name, value in ("input_0.pb", 2), ("output_0.pb", 3):
        onnx.save_tensor(onnx.numpy_helper.from_array(np.float32([value])), data / name)


@pytest.mark.slow
def test_from_export_to_report(run, tmp_path):
    work = tmp_path / "mes modèles"
    save_case(work / "à moi" / "café crème")
    (work / "mon moteur é.py").write_text(RUNTIME)
    names = "--name=^(test_abs$|caf)"
    assert "2 cases" in run("pytest_onnx_light", "export", "--cases=à moi", names, "copié")
    assert sorted(path.name for path in (work / "copié").iterdir()) == ["café crème", "test_abs"]

    options = ["--onnx-runtime=mon moteur é.py", "--onnx-cases=copié", "--onnx-tag=user"]
    options += ["--onnx-expect=prévu é.toml", "--onnx-update-expect"]
    reports = [work / f"résultat{suffix}" for suffix in (".json", ".md", ".html")]
    run("pytest", *options, *(f"--onnx-report={path.name}" for path in reports))
    results = json.loads(reports[0].read_bytes())["results"]
    assert {r["case"]: r["outcome"] for r in results} == {"café crème": "pass", "test_abs": "error"}
    assert any("déjà vu ☃" in result["message"] for result in results)
    assert "mon moteur é.py" in reports[1].read_text("utf-8")
    assert "test_abs" in reports[2].read_text("utf-8")
    assert "test_abs" in (work / "prévu é.toml").read_text("utf-8")

    assert "1 passed, 1 xfailed" in run("pytest", *options[:-1])
    assert "Add" in run("pytest_onnx_light", "show", "--cases=copié", "café crème")
    assert "mon moteur" in run("pytest_onnx_light", "report", reports[0].name)
