import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from small_models import parsed

from pytest_onnx_light import cut_model, first_divergence, get_runtime, get_test_case
from pytest_onnx_light.core.contract import copy_model
from pytest_onnx_light.core.judging import Direct
from pytest_onnx_light.core.values import is_identical
from pytest_onnx_light.explain.divergence import find_divergence
from pytest_onnx_light.explain.given_inputs import read_inputs
from pytest_onnx_light.explain.seeded import seeded_inputs
from pytest_onnx_light.explain.survey import Gaps
from pytest_onnx_light.registry.casefiles.folders import folder_cases

WIDTH = 32


def transformer(layers=8, round_trip_after=None):
    """About 25 nodes a layer, each named as its output."""
    rng = np.random.default_rng(0)
    nodes, constants = [], []

    def add(op_type, *inputs, **attributes):
        name = f"{op_type.lower()}{len(nodes)}"
        names = []
        for value in inputs:
            if not isinstance(value, str):
                constants.append(numpy_helper.from_array(value, value := f"c{len(constants)}"))
            names.append(value)
        nodes.append(helper.make_node(op_type, names, [name], name, **attributes))
        return name

    def weight(*shape):
        return (rng.standard_normal(shape) / np.sqrt(shape[0])).astype(np.float32)

    def linear(x):
        return add("Add", add("MatMul", x, weight(WIDTH, WIDTH)), weight(WIDTH))

    def heads(x, perm):
        return add("Transpose", add("Reshape", linear(x), np.array([-1, 4, 8])), perm=perm)

    x = "x"
    for layer in range(layers):
        scores = add("MatMul", heads(x, [1, 0, 2]), heads(x, [1, 2, 0]))
        weights = add("Softmax", add("Div", scores, np.array(8**0.5, np.float32)))
        mixed = add("Transpose", add("MatMul", weights, heads(x, [1, 0, 2])), perm=[1, 0, 2])
        x = add("Add", x, linear(add("Reshape", mixed, np.array([-1, WIDTH]))))
        if layer == round_trip_after:
            x = add("Cast", add("Cast", x, to=10), to=1)
        x = add("LayerNormalization", add("Add", x, add("Gelu", linear(x))), 1 + weight(WIDTH))
    ends = [[helper.make_tensor_value_info(name, 1, [8, WIDTH])] for name in ("x", x)]
    graph = helper.make_graph(nodes, "transformer", *ends, constants)
    return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 20)])


MODEL = transformer()
X = seeded_inputs(MODEL)[0]


def nth(op_type, number, model=MODEL):
    return [i for i, node in enumerate(model.graph.node) if node.op_type == op_type][number]


def planted(name, factor, base="c", when=lambda graph: True):
    """A runtime that scales one node's output."""

    def rt(model, *inputs):
        model = copy_model(model)
        graph = model.graph
        for position, node in enumerate(graph.node):
            if node.name == name and when(graph):
                node.output[0] = "unscaled"
                graph.initializer.append(numpy_helper.from_array(np.array(factor, "f4"), "factor"))
                graph.node.insert(
                    position + 1, helper.make_node("Mul", ["unscaled", "factor"], [name])
                )
                break
        return get_runtime(base)(model, *inputs)

    return rt


@pytest.mark.parametrize("spec", ["c", "onnxruntime", "openvino"])
def test_an_honest_runtime_has_none(spec):
    if spec != "c":
        pytest.importorskip(spec)
    assert first_divergence(spec, MODEL, X) is None


@pytest.mark.parametrize(
    ("op_type", "factor"),
    [("Softmax", 1.001), ("MatMul", 1.0002), ("LayerNormalization", -1), ("Gelu", np.nan)],
)
def test_a_planted_fault_is_named_and_its_case_reproduces_it(tmp_path, op_type, factor):
    pytest.importorskip("onnxruntime")
    index = nth(op_type, 7)
    rt = planted(MODEL.graph.node[index].name, factor, "onnxruntime")
    found = first_divergence(rt, MODEL, X)
    assert len(MODEL.graph.node) > 200
    assert (found.kind, found.index, found.node.op_type) == ("kernel", index, op_type)
    [case] = folder_cases(found.save(tmp_path / "bug"))
    onnx.checker.check_model(case.model, full_check=True)
    case.assert_allclose(get_runtime("onnxruntime"))
    with pytest.raises(AssertionError):
        case.assert_allclose(rt)


def test_a_fusion_that_exposing_switches_off():
    index = nth("Softmax", 5)
    divide, softmax = (node.name for node in MODEL.graph.node[index - 1 : index + 1])

    def fused(graph):
        return divide in {n.name for n in graph.node} - {output.name for output in graph.output}

    found = first_divergence(planted(softmax, 1.01, when=fused), MODEL, X)
    assert (found.kind, found.indices) == ("subgraph", [index - 1, index])
    assert "only together" in str(found)


def test_openvino_may_keep_precision_across_a_cast_round_trip():
    pytest.importorskip("openvino")
    assert first_divergence("openvino", transformer(2, round_trip_after=0), X) is None


def test_scaled_attention_is_right_on_onnxruntime():
    pytest.importorskip("onnxruntime")
    q, k = np.random.default_rng(0).normal(0, 3, (2, 257, 64)).astype(np.float32)
    text = "s = Mul(q, by); p = MatMul(s, k); y = Softmax(p)"
    model, inputs = parsed(text, constants={"by": np.array(0.3535, "f4")}, q=q, k=k.T)
    assert first_divergence("onnxruntime", model, *inputs) is None


def test_a_fusion_that_is_longer_than_tight_bounds_reach():
    first, last = (MODEL.graph.node[nth(name, 3)].name for name in ("Softmax", "Gelu"))

    def fused(graph):
        hidden = {n.name for n in graph.node} - {output.name for output in graph.output}
        return first in hidden and is_connected(graph, first, last)

    found = first_divergence(planted(last, 1.05, when=fused), MODEL, X)
    assert (found.kind, found.node.name) == ("subgraph", last)


def is_connected(graph, first, last):
    reached = {first}
    for node in graph.node:
        reached.update(node.output if reached.intersection(node.input) else ())
    return last in reached


def test_an_operator_without_an_oracle_is_judged_by_the_c_runtime_and_that_is_said():
    model, inputs = parsed("r = Relu(x); y = Add<broadcast=1>(r, b)", opset=6, x=X, b=X[0])
    model.graph.node[1].name = "y"
    with pytest.warns(UserWarning, match="judged by the C runtime.*\n  Add node 'y'"):
        assert first_divergence("c", model, *inputs) is None

    def wrong(model, *inputs):
        pairs = zip(model.graph.output, get_runtime("c")(model, *inputs), strict=True)
        return [value * np.float32(1.01) if info.name == "y" else value for info, value in pairs]

    found = first_divergence(wrong, model, *inputs)
    assert (found.index, found.ground) == (1, "c")
    assert "ground: the C runtime" in str(found)


def test_what_nothing_can_judge_is_said_and_the_rest_is_judged(cli, pytester):
    pytest.importorskip("onnxruntime")
    model, _ = parsed("g = com.microsoft.QuickGelu(x); y = Relu(g)", x=X)
    model.graph.output[0].type.CopyFrom(model.graph.input[0].type)
    onnx.save(model, "model.onnx")
    status, out, _ = cli("explain", "model.onnx", "--runtime", "onnxruntime")
    assert status == 2
    assert "not judged:\n  the com.microsoft.QuickGelu node" in out
    assert "Relu" not in out


def test_a_random_node_is_named_and_what_follows_it_is_judged():
    pytest.importorskip("onnxruntime")
    model, inputs = parsed("r = RandomNormalLike(x); a = Add(x, r); y = Tanh(a)", x=X)
    gaps = Gaps()
    assert find_divergence(Direct(get_runtime("onnxruntime")), model, inputs, gaps) is None
    assert (gaps.undefined, gaps.unjudged) == (["the RandomNormalLike node that gives 'r'"], [])
    model.graph.node[2].name = "y"
    assert first_divergence(planted("y", 1.01), model, *inputs).index == 2


def test_inputs_that_the_model_cannot_take_are_not_held_against_the_runtime():
    model, inputs = parsed("y = Gather(x, i)", x=X, i=np.int64([99]))
    with pytest.raises(ValueError, match=r"no result on these inputs: the Gather node"):
        first_divergence("c", model, *inputs)


def test_real_inputs_come_from_a_file_or_a_folder(tmp_path):
    model, inputs = parsed("y = Gather(x, i)", x=X, i=np.int64([3]))
    np.savez(tmp_path / "named.npz", i=inputs[1], x=X)
    np.savez(tmp_path / "in_order.npz", *inputs)
    for folder in ("npy", "pb"):
        (tmp_path / folder).mkdir()
    for position, (name, value) in enumerate(zip("xi", inputs, strict=True)):
        np.save(tmp_path / "npy" / name, value)
        onnx.save_tensor(numpy_helper.from_array(value), tmp_path / f"pb/input_{position}.pb")
    for source in tmp_path.iterdir():
        assert is_identical(read_inputs(model, source), inputs)
    np.savez(tmp_path / "other.npz", img=X)
    with pytest.raises(ValueError, match=r"holds \['img'\], but the model takes \['x'\]"):
        read_inputs(parsed("y = Abs(x)", x=X)[0], tmp_path / "other.npz")
    np.savez(tmp_path / "short.npz", x=X)
    np.savez(tmp_path / "wide.npz", x=X.astype(float), i=inputs[1])
    (tmp_path / "text.npz").write_text("1 2 3")
    for name, message in [("short", "takes"), ("wide", "must be float32"), ("text", "is no .npz")]:
        with pytest.raises(ValueError, match=f"{name}.npz.*{message}"):
            read_inputs(model, tmp_path / f"{name}.npz")


def test_rounding_that_grows_is_not_called_a_fault():
    """The logistic map doubles a difference at each step."""
    step = "r{0} = Sub(one, x{0})  p{0} = Mul(x{0}, r{0})  x{1} = Mul(p{0}, rate)"
    nodes = " ".join(step.format(i, i + 1) for i in range(40))
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> g (float[64] x0) => (float[64] x40) '
        f"<float one = {{1}}, float rate = {{3.9}}> {{ {nodes} }}"
    )
    model.graph.node[1].name = "p0"
    x = np.linspace(0.1, 0.9, 64, dtype=np.float32)
    found = first_divergence(planted("p0", 1 + 2**-23), model, x)
    assert found.kind == "rounding"
    assert found.index > 10


@pytest.mark.parametrize(("fault", "outcome"), [("alters", "wrong"), ("raises", "error")])
def test_faults_that_no_value_shows(fault, outcome):
    def rt(model, *inputs):
        operators = [node.op_type for node in model.graph.node]
        outputs = get_runtime("c")(model, *inputs)
        if fault == "raises" and ("Exp" in operators or not inputs):
            raise KeyError("Exp") if inputs else IndexError("a graph without inputs")
        if "Exp" in operators:
            inputs[0][...] = 7
        return outputs

    case = get_test_case("test_softmax_example_expanded")
    found = first_divergence(rt, case.model, *case.data_sets[0].inputs)
    assert (found.node.op_type, found.kind, found.outcome) == ("Exp", "kernel", outcome)


@pytest.mark.slow
def test_the_command_narrows_a_crash_in_a_worker(cli, runtime_file, suite):
    onnx.save(transformer(2), "model.onnx")
    name = MODEL.graph.node[nth("Gelu", 0)].name
    runtime_file(f"if any(node.name == {name!r} for node in model.graph.node): os.abort()")
    status, out, _ = cli("explain", "model.onnx", "--runtime", "myrt", "--save", "bug")
    assert status == 1
    assert f"node {nth('Gelu', 0)}: Gelu" in out
    assert "SIGABRT" in out
    assert suite("--onnx-cases=bug", "--onnx-tag=user", "--onnx-runtime=myrt").outcomes == {
        "bug": "crash"
    }
    status, out, _ = cli("explain", "model.onnx", "--runtime", "c")
    assert (status, "no divergence" in out) == (0, True)


def test_a_failing_case_of_several_nodes_prints_a_command_that_finds_the_node(
    cli, runtime_file, suite
):
    runtime_file(
        "if any(n.op_type == 'Abs' for n in model.graph.node): outputs[0] = outputs[0] * 2"
    )
    result = suite("onnx::test_node[test_softsign_expanded_ver18]", "--onnx-runtime=myrt")
    command = next(line for line in result.outlines if line.startswith("find the node:"))
    status, out, _ = cli(*command.split()[6:])
    assert (status, ": Abs(" in out) == (1, True)


def test_a_declined_node_is_not_said_to_fail():
    def rt(model, *inputs):
        raise NotImplementedError

    model, inputs = parsed("y = Abs(x)", x=X)
    assert str(first_divergence(rt, model, *inputs)).startswith("declined at node 0: Abs")


def test_cutting():
    name = MODEL.graph.node[nth("Softmax", 0)].name
    piece = cut_model(MODEL, [name])
    assert (len(piece.graph.node), piece.graph.output[0].name) == (nth("Softmax", 0) + 1, name)
    assert np.allclose(get_runtime("c")(piece, X)[0].sum(-1), 1)
    before = MODEL.graph.node[nth("Softmax", 0) - 1].name
    assert [info.name for info in cut_model(MODEL, name, before).graph.input] == [before]
    with pytest.raises(ValueError, match="no value 'absent'"):
        cut_model(MODEL, ["absent"])
