import shutil
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest

from pytest_onnx_light import ReferenceEvaluator, get_test_case, pretty_onnx, profile, to_dot
from pytest_onnx_light.core.pretty import pretty_value
from pytest_onnx_light.explain.notebook import to_svg

MODEL = onnx.parser.parse_model("""
    <ir_version: 8, opset_import: ["": 17], metadata_props: ["author": "us"]>
    demo (float[N, 2] x, bool flag) => (float[N, 2] y) <float[2] w = {1, 0}> {
        ratio = Div(x, w)
        y = If (flag) <
            then_branch = yes () => (float[N, 2] a) { a = LeakyRelu <alpha = 0.1> (ratio) },
            else_branch = no () => (float[N, 2] b) { b = Sub(ratio, ratio) }
        >
    }""")
FEEDS = {"x": np.float32([[1, 2], [3, 4]]), "flag": np.array(False)}
needs_dot = pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")


def texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def test_pretty_onnx():
    lines = pretty_onnx(MODEL).splitlines()
    assert lines[:7] == [
        "opset: ai.onnx 17",
        "metadata: author=us",
        "graph: demo",
        "input: x float32[N, 2]",
        "input: flag bool[]",
        "constant: w float32(2,) [1.0, 0.0]",
        "0: Div(x, w) -> ratio",
    ]
    assert "        0: LeakyRelu(ratio) -> a  [alpha=0.1]" in lines
    assert lines[-1] == "output: y float32[N, 2]"


def test_big_constants_are_summarised():
    model = onnx.ModelProto()
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.arange(9999), "w"))
    assert "constant: w int64(9999,) in [0, 9998]" in pretty_onnx(model).splitlines()


def test_dot_tells_values_apart_and_infers_shapes():
    plain, shaped = to_dot(MODEL), to_dot(MODEL, shapes=True)
    for name, role in {
        "x": "input",
        "w": "constant",
        "ratio": "intermediate",
        "y": "output",
    }.items():
        assert f'label="{name}" class="{role}"' in plain
    assert r'"ratio\nfloat32[N, 2]"' in shaped


@needs_dot
@pytest.mark.parametrize("name", ['a"]; b -> c [x="', "back\\", "\\N &amp; <b>", "{a|b}", "名前"])
def test_any_name_is_drawn_as_it_is(name):
    graph = onnx.GraphProto(name=name, node=[onnx.helper.make_node("Abs", [name], ["y"])])
    graph.input.add(name=name)
    assert sorted(texts(to_svg(to_dot(onnx.ModelProto(graph=graph))))) == sorted([name, "Abs", "y"])


@needs_dot
def test_the_magic(monkeypatch, tmp_path):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    ipython = pytest.importorskip("IPython")
    shell = ipython.InteractiveShell(user_ns={"model": MODEL})
    shell.run_line_magic("load_ext", "pytest_onnx_light")
    assert "float32[N, 2]" not in texts(shell.run_line_magic("onnxview", "model").data)
    assert "float32[N, 2]" in texts(shell.run_line_magic("onnxview", "model --shapes").data)
    for flags, shown in (("-a 1", True), ("-r 1 -a 0", False)):
        drawn = shell.run_line_magic("onnxview", f"model {flags}")
        assert ("float32[N, 2]" in texts(drawn.data)) is shown
    with pytest.raises(ipython.core.error.UsageError, match="usage"):
        shell.run_line_magic("onnxview", "model --size 3")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ipython.core.error.UsageError, match="install graphviz"):
        shell.run_line_magic("onnxview", "model")


def test_levels_of_tracing(capsys):
    def printed(level):
        ReferenceEvaluator(MODEL, verbose=level).run(None, FEEDS)
        return capsys.readouterr().out.splitlines()

    assert printed(0) == printed(1) == []
    assert printed(2) == ["Div(x, w) -> ratio", "    Sub(ratio, ratio) -> b", "If(flag) -> y"]
    assert printed(3)[:7] == [
        "+C w: float32:(2,) in [0.0, 1.0]",
        "+I x: float32:(2, 2) in [1.0, 4.0]",
        "+I flag: bool:() in [False, False]",
        "Div(x, w) -> ratio",
        "+ ratio: float32:(2, 2) in [1.0, inf]  <-- first infinity",
        "    Sub(ratio, ratio) -> b",
        "    + b: float32:(2, 2) in [0.0, 0.0]  <-- first NaN",
    ]


def test_a_failing_node_reports_its_inputs():
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]>'
        "g (float[N] a, float[M] b) => (float[N] y) { y = Add(a, b) }"
    )
    with pytest.raises(ValueError, match=r"node 0, Add\(a, b\).*float32\(2\), float32\(3\)"):
        ReferenceEvaluator(model).run(None, {"a": np.ones(2, "f4"), "b": np.ones(3, "f4")})


def test_profile(tmp_path):
    result = profile(MODEL, *FEEDS.values())
    times = {node.op_type: node.seconds for node in result.nodes}
    assert times["LeakyRelu"] == 0 < min(times["Div"], times["Sub"])
    assert result.operators == times
    assert all(text in str(result) for text in ("0: Div(x, w) -> ratio", "%", "#", "total"))
    result.plot(tmp_path / "profile.png")
    assert (tmp_path / "profile.png").read_bytes().startswith(b"\x89PNG")


def test_list_and_show(cli):
    assert cli("list", "--op", "Abs", "--tag", "official")[1] == "test_abs\n"
    out = cli("show", "test_cc_cast_FLOAT_to_INT2")[1]
    assert pretty_onnx(get_test_case("test_cc_cast_FLOAT_to_INT2").model) in out
    assert all(text in out for text in ("0: Cast(input) -> output", "3 of 7 elements not judged"))
    assert cli("show", "test_abs", "--dot")[1].startswith("digraph")
    status, _, errors = cli("show", "absent.onnx")
    assert (status, errors) == (2, "error: absent.onnx does not exist\n")


def test_a_vast_empty_array_prints_at_once():
    assert pretty_value(np.empty((2**40, 0), np.float32)) == f"float32({2**40}, 0) []"


def test_a_drawing_ends_although_its_functions_stand_for_a_trillion_nodes():
    bodies = "".join(
        f'<domain: "f", opset_import: ["": 17, "f": 1]> F{n} (a) => (b) '
        + (f"{{ t = f.F{n - 1}(a) b = f.F{n - 1}(t) }}" if n else "{ b = Neg(a) }")
        for n in range(41)
    )
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17, "f": 1]>'
        f"g (float[2] x) => (float[2] y) {{ y = f.F40(x) }} {bodies}"
    )
    assert "F40" in to_dot(model, shapes=True)
