"""What users' programs rely on. Add to these lists; never take from them."""

import dataclasses
import enum
import inspect
import json
from pathlib import Path

import pytest

import pytest_onnx_light
from pytest_onnx_light.cli import make_parser
from pytest_onnx_light.core.outcome import Outcome
from pytest_onnx_light.expectations import reading as expectations
from pytest_onnx_light.explain.pipeline import PipelineStep
from pytest_onnx_light.explain.profiling import Profile
from pytest_onnx_light.registry.casefiles import criteria_files
from pytest_onnx_light.report import results
from pytest_onnx_light.runtimes import spec

SAMPLES = Path(__file__).parent / "samples"
RETURNED = {"PipelineStep": PipelineStep, "Profile": Profile}

# A parameter with a default may be added after these.
SIGNATURES = {
    "collect_test_case": "",
    "collect_test_cases_by_name": "pattern mode=NODE",
    "get_test_case": "name",
    "get_test_cases_for_op": "op_type opset_version=None domain=''",
    "register_case": "name model=None inputs=None outputs=None data_sets=() atol=1e-07 rtol=0.001 "
    "tags=() mode=NODE",
    "case_from_model": "model *inputs name=None",
    "generate_cases": "count seed=0",
    "operator": "name oracle accuracy scenarios=() benchmarks=() domain=''",
    "Result": "value scale=None terms=1 judged=None alternative=None type=None",
    "Accuracy": "wide narrow",
    "make_test_class": "rt include_regex=None exclude_regex=None atols=None rtols=None",
    "get_runtime": "spec",
    "TestCase.assert_allclose": "self rt atol=None rtol=None",
    "DataSet": "inputs outputs",
    "ReferenceEvaluator": "model verbose=0",
    "ReferenceEvaluator.run": "self output_names feeds intermediate=False",
    "set_threads": "count",
    "get_threads": "",
    "set_kernels": "name",
    "pack": "array",
    "unpack": "data elem_type shape",
    "pretty_onnx": "model",
    "to_dot": "model shapes=False",
    "load_ipython_extension": "shell",
    "profile": "model *inputs repeat=5",
    "Profile.plot": "self path=None",
    "cut_model": "model outputs inputs=()",
    "first_divergence": "rt model *inputs",
    "Divergence.save": "self folder",
    "collect_intermediate_steps": "pipeline X runtime='c' **conversion",
    "PipelineStep.register": "self name=None atol=0.0001 rtol=0.0001",
    "BackendFactory": "",
    "BackendFactory.create": "self model backend_type=AUTO_CPU",
    "Backend.__call__": "self inputs=() outputs=None",
}
MEMBERS = {
    "TestCase": "name model_name kind tags model data_sets atol rtol op_type",
    "TestMode": "NODE BENCHMARK",
    "BackendType": "AUTO_CPU AUTO_GPU C ONNXRUNTIME_CPU ONNXRUNTIME_CUDA "
    "ONNXRUNTIME_TENSORRT OPENVINO",
    "Divergence": "kind index node indices outcome differences case",
    "PipelineStep": "name estimator model inputs expected outputs difference",
    "Profile": "nodes operators seconds",
    "Unsupported": "args",
    "Unjudgeable": "args",
    **dict.fromkeys(("EXACT", "ARITHMETIC", "FUNCTION", "SUM"), "wide narrow"),
}
# Of pytest, after "--onnx-". Those with "=" take a value, and those with "=+" can be repeated.
OPTIONS = (
    "runtime=+ only mode=node mode=benchmark mode=all op=+ dtype=+ opset=+ tag=+ skip-tag=+ "
    "cases=+ form=given form=constant form=dynamic thorough expect=f update-expect timeout=1 "
    "generate=1 seed=1 "
    "in-process explain shard=1/2 report=+"
)
SOURCES = "--cases=d --form=constant"
SELECTION = f"{SOURCES} --op=o --dtype=d --opset=1 --tag=t --skip-tag=t --name=n --mode=all "
SELECTION += "--shard=1/2 --thorough --generate=1 --seed=1"
COMMANDS = [
    f"list regex -l --long {SELECTION}",
    f"show case --dot {SOURCES}",
    f"export folder {SELECTION}",
    f"coverage --all {SELECTION}",
    f"explain case --runtime=r --save=d --dim=n=1 --seed=1 --timeout=1 {SOURCES}",
    "explain model --runtime=r --inputs=f --time-limit=1",
    "report a.json b.json -o r.md --output=r.html --diff --all",
]


def find(path):
    first, *rest = path.split(".")
    found = RETURNED.get(first) or getattr(pytest_onnx_light, first)
    for part in rest:
        found = getattr(found, part)
    return found


def written(parameter):
    stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
    default = parameter.default
    if default is parameter.empty:
        return stars + parameter.name
    return f"{parameter.name}={default.name if isinstance(default, enum.Enum) else repr(default)}"


def test_every_public_name_is_pinned():
    pinned = {path.partition(".")[0] for path in (*SIGNATURES, *MEMBERS)}
    assert pinned - RETURNED.keys() == set(pytest_onnx_light.__all__)


@pytest.mark.parametrize("path", SIGNATURES)
def test_signatures(path):
    pinned = SIGNATURES[path].split()
    found = [written(parameter) for parameter in inspect.signature(find(path)).parameters.values()]
    assert found[: len(pinned)] == pinned
    assert all("=" in added or "*" in added for added in found[len(pinned) :])


@pytest.mark.parametrize("name", MEMBERS)
def test_members(name):
    found = find(name)
    fields = dataclasses.fields(found) if dataclasses.is_dataclass(found) else ()
    assert set(MEMBERS[name].split()) <= {*dir(found), *(field.name for field in fields)}


def test_members_of_instances():
    model = pytest_onnx_light.get_test_case("test_abs").model
    backend = pytest_onnx_light.BackendFactory().create(model, pytest_onnx_light.BackendType.C)
    for runner in (pytest_onnx_light.ReferenceEvaluator(model), backend):
        assert (runner.input_names, runner.output_names) == (["x"], ["y"])
    assert (backend.backend_type.name, backend.passed_over) == ("C", {})


def test_options(pytester):
    words = [f"--onnx-{option}" for option in OPTIONS.split()]
    config = pytester.parseconfig(*words, *words, "-o", "onnx_suite=true")
    repeatable = [word.removesuffix("=+") for word in words if word.endswith("=+")]
    assert all(config.getoption(name) == ["+", "+"] for name in repeatable)
    assert config.args == [str(pytester.path)]
    assert config.getini("onnx_suite") is True


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.split()[0])
def test_commands(command):
    assert make_parser().parse_known_args(command.split())[1] == []


def test_the_words_in_users_files():
    assert {"pass", "wrong", "unsupported", "error", "crash", "timeout"} <= set(Outcome)
    assert {"c", "onnxruntime", "openvino", "tract", "onnx-reference", "cmd"} <= set(spec.BUILT_IN)
    assert spec.GROUP == "pytest_onnx_light.runtimes"


@pytest.mark.parametrize(
    ("stem", "module"),
    [("cases", criteria_files), ("expectations", expectations), ("report", results)],
)
def test_each_stored_format_has_a_sample(stem, module):
    wanted = {f"{stem}_format_{number}" for number in range(1, module.FORMAT + 1)}
    assert wanted <= {path.stem for path in SAMPLES.iterdir()}


def test_the_sample_report_has_every_field():
    stored = json.loads((SAMPLES / "report_with_causes.json").read_text())
    assert stored.keys() == json.loads(results.Report().to_json()).keys()
    keys = {key for entry in stored["results"] for key in entry}
    assert keys == {"ground", *(f.name for f in dataclasses.fields(results.Result))}
