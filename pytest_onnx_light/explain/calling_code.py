"""For a reproducer: Python that calls a runtime as its adapter does, without this package.

Each text defines `run(inputs)` for the prepared `model`, from a dict by name to a list of outputs.
"""

import os
import re
import shlex
from collections.abc import Mapping
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from ..core.case import Content
from ..core.graphs import declared_element_type, fed_inputs
from ..runtimes.options import parse_options
from ..runtimes.ort_options import LEVELS, SESSION_OPTIONS
from ..runtimes.spec import GROUP, is_built_in, is_entry_point, is_path, split_spec

_ORT_BYTES = """

def to_ort(array):  # numpy has no such types, so they go as ONNX's own bytes
    tensor = onnx.numpy_helper.from_array(array)
    value = ort.OrtValue.ortvalue_from_shape_and_type(list(array.shape), tensor.data_type)
    ctypes.memmove(value.data_ptr(), tensor.raw_data, len(tensor.raw_data))
    return value


def from_ort(value):
    data = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
    tensor = onnx.TensorProto(data_type=value.element_type(), dims=value.shape(), raw_data=data)
    return onnx.numpy_helper.to_array(tensor)


def run(inputs):
    values = {name: to_ort(array) for name, array in inputs.items()}
    return [from_ort(value) for value in session.run_with_ort_values(None, values)]
"""
_OPENVINO = """
core = ov.Core()
graph = core.read_model(model.SerializeToString())
request = core.compile_model(graph, device, properties).create_infer_request()


def run(inputs):
    request.infer([ov.Tensor(np.array(x)) for x in inputs.values()])
    return [np.array(tensor.data) for tensor in request.output_tensors]
"""
_TRACT = """import tempfile

import tract

with tempfile.TemporaryDirectory() as folder:
    onnx.save(model, path := f"{folder}/model.onnx")
    loaded = tract.onnx().load(path)
    for position in range(loaded.output_count()):
        loaded.set_output_fact(position, None)
    runnable = loaded.into_model().into_runnable()


def run(inputs):
    return [tensor.to_numpy() for tensor in runnable.run(list(inputs.values()))]
"""
_REFERENCE = """from onnx.reference import ReferenceEvaluator

evaluator = ReferenceEvaluator(model)


def run(inputs):
    return evaluator.run(None, inputs)
"""
_FILES = """

def run(inputs):
    folders = {name: Path(tempfile.mkdtemp(dir=scratch.name)) for name in ("inputs", "outputs")}
    for position, (name, x) in enumerate(inputs.items()):
        tensor = onnx.numpy_helper.from_array(x, name)
        onnx.save_tensor(tensor, folders["inputs"] / f"input_{position}.pb")
    call(model=path, **{name: str(folder) for name, folder in folders.items()})
    files = (folders["outputs"] / f"output_{i}.pb" for i in range(len(model.graph.output)))
    return [onnx.numpy_helper.to_array(onnx.load_tensor(file)) for file in files]
"""
_SCRATCH = """scratch = tempfile.TemporaryDirectory()
onnx.save(model, path := f"{scratch.name}/model.onnx")
"""
_COMMAND = """

def call(**paths):
    words = [re.sub("{(model|inputs|outputs)}", lambda m: paths[m[1]], word) for word in command]
    subprocess.run(words, check=True, cwd=home)
"""
_SERVED = """program = subprocess.Popen(command, stdin=-1, stdout=-1, text=True, cwd=home)


def ask(**request):
    print(json.dumps({"protocol": 1, **request}), file=program.stdin, flush=True)
    reply = json.loads(next(line for line in program.stdout if '"status"' in line))
    assert reply["status"] == "ok", reply


def call(model, **folders):
    ask(do="run", **folders)


ask(do="prepare", model=path)
"""
_OVERRIDING = """\
fed, overrides = list(inputs.values())[:{count}], dict(list(inputs.items())[{count}:])
    return call(*fed, overrides=overrides) if overrides else call(*fed)"""
_BACKEND = """backend = rt.prepare(model, "CPU")


def run(inputs):
    return backend.run(list(inputs.values()))
"""
_ONE_CALL = """

def run(inputs):
    return rt(model, *inputs.values())
"""
_SESSION = """call = {prepared}


def run(inputs):
    {body}
"""


def _onnxruntime(providers: str, options: dict[str, str], content: Content) -> str:
    names = [re.sub("(?i)executionprovider$", "", name.strip()) for name in providers.split(",")]
    lines = [
        'os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")',
        "import onnxruntime as ort\n",
        "options = ort.SessionOptions()",
    ]
    given = {}
    for key, value in options.items():
        if key == "optimization":
            level = LEVELS[value.lower()]
            lines.append(f"options.graph_optimization_level = ort.GraphOptimizationLevel.{level}")
        elif key == "execution_mode":
            lines.append(f"options.execution_mode = ort.ExecutionMode.ORT_{value.upper()}")
        elif key.endswith("threads"):
            name = "intra_op_num_threads" if key == "threads" else key
            lines.append(f"setattr(options, {name!r}, {int(value)})")
        elif key.startswith(("enable_", "use_deterministic")) and key in SESSION_OPTIONS:
            lines.append(f"options.{key} = {value.lower() in ('1', 'true')}")
        elif key in SESSION_OPTIONS:
            lines.append(f"options.add_session_config_entry({key!r}, {value!r})")
        else:
            given[key] = value
    wanted = [f"{name.lower()}executionprovider" for name in names]
    if wanted == ["cpuexecutionprovider"]:
        lines.append('providers = ["CPUExecutionProvider"]')
    else:
        lines.append("known = {name.lower(): name for name in ort.get_available_providers()}")
        lines.append(f"providers = [known[name] for name in {wanted!r}]")
    lines += [f"providers[0] = providers[0], {given!r}"] * bool(given)
    lines.append("session = ort.InferenceSession(model.SerializeToString(), options, providers)")
    graph = content.model.graph
    types = (declared_element_type(info.type) for info in (*graph.input, *graph.output))
    if all(type_ is None or type_.dtype.isbuiltin == 1 for type_ in types):
        return "\n".join(
            [
                "import os\n",
                *lines,
                "\n\ndef run(inputs):",
                "    return session.run(None, inputs)\n",
            ]
        )
    return "\n".join(["import ctypes\nimport os\n", *lines]) + "\n" + _ORT_BYTES


def _openvino(device: str, options: dict[str, str]) -> str:
    named = {"threads": "INFERENCE_NUM_THREADS"}
    properties = {"INFERENCE_PRECISION_HINT": "f32"}
    properties |= {"DYNAMIC_QUANTIZATION_GROUP_SIZE": "0"} if device.upper() == "CPU" else {}
    properties |= {named.get(key, key.upper()): value for key, value in options.items()}
    head = f"import openvino as ov\n\ndevice, properties = {device.upper()!r}, {properties!r}"
    return head + _OPENVINO


def _from_script(path: Path, folder: Path) -> str:
    """A path as the script finds it, so that it works elsewhere and names no private folder."""
    return (
        f"Path(__file__).resolve().parent / {os.path.relpath(path.resolve(), folder.resolve())!r}"
    )


def _program(kind: str, command: str, folder: Path) -> str:
    modules = "re" if kind == "cmd" else "json"
    program, *arguments = shlex.split(command)
    words = [os.path.expanduser(program), *arguments]  # noqa: PTH111 (Path would drop a "./")
    head = f"import {modules}\nimport subprocess\nimport tempfile\n\n"
    head += f"command = {words!r}\nhome = {_from_script(Path.cwd(), folder)}\n"
    return head + _SCRATCH + (_COMMAND if kind == "cmd" else _SERVED) + _FILES


def _function(content: Content, facts: Mapping[str, Any]) -> str:
    if facts.get("interface") == "onnx.backend":
        return _BACKEND
    if len(content.data_sets) == 1 and not content.overrides:
        return _ONE_CALL
    prepared = "lambda *inputs, **more: rt(model, *inputs, **more)"
    body = "return call(*inputs.values())"
    if content.overrides:
        body = _OVERRIDING.format(count=len(fed_inputs(content.model.graph)))
    return _SESSION.format(
        prepared="rt.prepare(model)" if facts.get("prepare") else prepared, body=body
    )


def finding_code(spec: str, folder: Path, name: str = "rt") -> str:
    """Gives that name to what the user's own spec names."""
    target, attribute = split_spec(
        entry_points(group=GROUP)[spec].value if is_entry_point(spec) else spec
    )
    if is_path(target):
        path = Path(target).expanduser()
        lines = [
            "import runpy\nfrom types import SimpleNamespace\n",
            f"source = {_from_script(path, folder)}",
            "sys.path.append(str(source.parent))",
        ]
        found = "SimpleNamespace(**runpy.run_path(str(source)))"
    else:
        lines, top = ["import importlib\n"], target.partition(".")[0]
        if Path(top).is_dir() or any(Path().glob(f"{top}.*")):
            lines.append(f"sys.path.append(str({_from_script(Path.cwd(), folder)}))")
        found = f"importlib.import_module({target!r})"
    return "\n".join([*lines, f"{name} = {found}{'.' * bool(attribute)}{attribute}\n"])


def calling_code(spec: str, content: Content, folder: Path, facts: Mapping[str, Any]) -> str:
    """`folder` will hold the script, and `facts` are those of the loaded runtime."""
    if not is_built_in(spec):
        finding = finding_code(spec, folder) + 'rt = getattr(rt, "rt", rt)\n'
        return finding + _function(content, facts)
    kind, _, rest = spec.partition(":")
    if kind in ("cmd", "serve"):
        return _program(kind, rest, folder)
    text, mark, query = spec.partition("?")
    (kind, _, argument), options = text.partition(":"), parse_options(query) if mark else {}
    if kind == "onnxruntime":
        return _onnxruntime(argument or "CPU", dict(options), content)
    if kind == "openvino":
        return _openvino(argument or "CPU", dict(options))
    if kind == "c":
        finding = 'from pytest_onnx_light import get_runtime\n\nrt = get_runtime("c")\n'
        return finding + _function(content, facts)
    return {"tract": _TRACT, "onnx-reference": _REFERENCE}[kind]
