"""Models as exporters write them."""

import itertools

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from pytest_onnx_light import ReferenceEvaluator, Unsupported
from pytest_onnx_light.core.schemas import newest_opset
from pytest_onnx_light.core.values import is_identical
from pytest_onnx_light.reference import lowering
from pytest_onnx_light.reference.hooks import Hooks
from pytest_onnx_light.reference.native import lib

X = np.array([1, -2, 3], np.float32)
HEADER = '<domain: "local", opset_import: ["": 21, "local": 1]>'


def run(model, **feeds):
    return [y.tolist() for y in ReferenceEvaluator(model).run(None, feeds)]


@pytest.fixture
def weighted(parse_model):
    model = parse_model("g (float[3] x) => (float[3] y) { product = Mul(x, w) y = Neg(product) }")
    model.graph.initializer.append(numpy_helper.from_array(np.float32([10, 20, 30]), "w"))
    return model


def test_model_is_a_proto_bytes_or_a_path(weighted, tmp_path):
    onnx.save(weighted, path := tmp_path / "model.onnx")
    for source in (weighted, path.read_bytes(), path, str(path)):
        assert run(source, x=X) == [[-10, 40, -90]]


@pytest.mark.parametrize("length", [0, 20])
def test_truncated_file_is_named(weighted, tmp_path, length):
    (path := tmp_path / "cut.onnx").write_bytes(weighted.SerializeToString()[:length])
    with pytest.raises(ValueError, match=r"cut\.onnx: not an ONNX model"):
        ReferenceEvaluator(path)


def test_external_data_is_found_beside_the_model(weighted, tmp_path):
    path = tmp_path / "model.onnx"
    onnx.save(weighted, path, save_as_external_data=True, location="weights", size_threshold=0)
    assert run(path, x=X) == [[-10, 40, -90]]
    with pytest.raises(ValueError, match=r"initializer 'w'.*load the model from its path"):
        ReferenceEvaluator(path.read_bytes())
    (tmp_path / "weights").unlink()
    with pytest.raises(ValueError, match="cannot load its external data"):
        ReferenceEvaluator(path)


def test_external_data_of_sparse_tensors_subgraphs_and_functions(parse_model, tmp_path):
    model = parse_model(f"""g (c) => (w, y) {{ y = local.f(c) }} {HEADER} f (c) => (y) {{
        y = If(c) <then_branch = t () => (r) <float r = {{0}}> {{}}, else_branch = e () => (c) {{}}>
    }}""")
    model.graph.sparse_initializer.append(sparse([1, 5]))
    inner = model.functions[0].node[0].attribute[0].g.initializer[0]
    for tensor, data in ((model.graph.sparse_initializer[0].values, X[:2]), (inner, X[2])):
        tensor.ClearField("raw_data")
        tensor.data_location = onnx.TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value=tensor.name)
        (tmp_path / tensor.name).write_bytes(data.tobytes())
    (path := tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    assert run(path, c=np.array(True)) == [[[0, 1, 0], [0, 0, -2]], 3]


def sparse(indices):
    values = numpy_helper.from_array(np.float32([5, 7]), "w")
    return helper.make_sparse_tensor(values, numpy_helper.from_array(np.int64(indices)), [2, 3])


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_initializer_and_constant(parse_model, run_node, indices):
    model = parse_model("g (x) => (y) { y = Add(x, w) }")
    model.graph.sparse_initializer.append(sparse(indices))
    assert run(model, x=X) == [[[1, 3, 3], [1, -2, 10]]]
    assert run_node("Constant", sparse_value=sparse(indices))[0].tolist() == [[0, 5, 0], [0, 0, 7]]


def test_initializer_is_the_default_of_an_input(weighted):
    weighted.graph.input.append(helper.make_tensor_value_info("w", onnx.TensorProto.FLOAT, [3]))
    evaluator = ReferenceEvaluator(weighted)
    assert evaluator.input_names == ["x"]
    assert evaluator.run(None, {"x": X, "w": X})[0].tolist() == [-1, -4, -9]
    assert evaluator.run(None, {"x": X})[0].tolist() == [-10, 40, -90]


def test_symbolic_dimensions_change_between_runs(parse_model):
    evaluator = ReferenceEvaluator(parse_model("g (double[n, ?] x) => (y) { y = Shape(x) }"))
    for shape in ([2, 3], [0, 1], [5, 4]):
        assert evaluator.run(None, {"x": np.zeros(shape)})[0].tolist() == shape


def test_empty_strings_of_a_vast_shape_take_no_time(run_node):
    x = np.empty((1 << 50, 0), object)
    assert is_identical(run_node("StringConcat", x, x)[0], x)


def test_omitted_inputs_and_outputs(parse_model):
    model = parse_model("""g (x) => (y) <float top = {2}> {
        clipped = Clip(x, "", top)
        first, middle, y = Split<num_outputs = 3>(clipped, "")
    }""")
    model.graph.node[1].output[:2] = ["", ""]
    assert run(model, x=X) == [[2]]


def test_function_attributes_are_passed_on_or_defaulted(parse_model):
    model = parse_model(f"""g (x) => (given, default, unset) {{
        given = local.outer<slope = 3.0>(x)
        default = local.outer(x)
        unset = local.inner(x)
    }}
    {HEADER} outer <slope: float = 2.0> (x) => (y) {{ y = local.inner<a: float = @slope>(x) }}
    {HEADER} inner <a> (x) => (y) {{ y = LeakyRelu<alpha: float = @a>(x) }}""")
    assert [y[1] for y in run(model, x=X)] == pytest.approx([-6, -4, -0.02])


def test_function_attribute_reaches_into_a_subgraph(parse_model):
    model = parse_model(f"""g (c) => (a, b) {{ a = local.f<k = 1>(c) b = local.f<k = 2>(c) }}
    {HEADER} f <k> (c) => (y) {{
        y = If(c) <then_branch = t () => (r) {{ r = Constant<value_int: int = @k>() }},
                   else_branch = e () => (r) {{ r = Constant<value_int = 0>() }}>
    }}""")
    assert run(model, c=np.array(True)) == [1, 2]


def test_function_overloads(parse_model):
    model = parse_model(f"""g (x) => (a, b) {{ a = local.f(x) b = local.f(x) }}
    {HEADER} f (x) => (y) {{ y = Neg(x) }}
    {HEADER} f (x) => (y) {{ y = Abs(x) }}""")
    model.graph.node[1].overload = model.functions[1].overload = "size"
    assert run(model, x=X) == [[-1, 2, -3], [1, 2, 3]]


def test_function_call_may_omit_inputs_and_outputs(parse_model):
    model = parse_model(f"""g (x) => (y) {{ y = local.f(x) }}
    {HEADER} f (x, low) => (y, spare) {{ y = Clip(x, low) spare = Neg(x) }}""")
    assert run(model, x=X) == [X.tolist()]


def without_kernel(monkeypatch, op_type):
    find = lowering.find_kernel
    monkeypatch.setattr(lowering, "find_kernel", lambda s: None if s.name == op_type else find(s))


@pytest.mark.parametrize(
    ("op_type", "call", "expected"),
    [("LeakyRelu", "<alpha = 0.5>(x)", [1, -1, 3]), ("Clip", '(x, "", top)', [1, -2, 2])],
)
def test_schema_function_stands_in_for_a_kernel(parse_model, monkeypatch, op_type, call, expected):
    without_kernel(monkeypatch, op_type)
    model = parse_model(f"g (float[3] x) => (y) <float top = {{2}}> {{ y = {op_type}{call} }}")
    assert op_type not in [step.schema.name for step in ReferenceEvaluator(model).program.steps]
    assert run(model, x=X) == [expected]


def test_neither_kernel_nor_function_is_unsupported(weighted, monkeypatch):
    without_kernel(monkeypatch, "Mul")
    with pytest.raises(Unsupported, match=r"node 0.*no kernel for version 14 of Mul"):
        ReferenceEvaluator(weighted)


@pytest.mark.parametrize(
    ("op_type", "opset", "message"),
    [
        ("Mystery", 21, "Mystery is not an operator known in ai.onnx"),
        ("local.Abs", 21, "Abs is not an operator known in local"),
        ("Abs", newest_opset("") + 1, "newer than the installed onnx"),
    ],
)
def test_unknown_operator_or_opset_is_unsupported(parse_model, op_type, opset, message):
    with pytest.raises(Unsupported, match=message):
        ReferenceEvaluator(parse_model(f"g (x) => (y) {{ y = {op_type}(x) }}", opset))


def test_intermediates_by_name_or_all_at_once(weighted):
    evaluator = ReferenceEvaluator(weighted)
    y, product = evaluator.run(["y", "product"], {"x": X})
    assert (y.tolist(), product.tolist()) == ([-10, 40, -90], [10, -40, 90])
    values = evaluator.run(None, {"x": X}, intermediate=True)
    assert {name: value[0] for name, value in values.items()} == {
        "x": 1,
        "w": 10,
        "product": 10,
        "y": -10,
    }
    with pytest.raises(ValueError, match="no value 'prodcut'; did you mean 'product'"):
        evaluator.run(["prodcut"], {"x": X})


def test_intermediates_are_freed_after_their_last_use(parse_model):
    chain = " ".join(f"v{i + 1} = Neg(v{i}) unused{i} = Abs(v{i})" for i in range(20))
    evaluator, x = ReferenceEvaluator(parse_model(f"g (v0) => (v20) {{ {chain} }}")), np.ones(1000)
    before, used = lib.ol_memory_in_use(), []
    hooks = Hooks(evaluator.program, lambda *_: used.append(lib.ol_memory_in_use() - before))
    evaluator.run_in_order(x, hooks=hooks)
    assert len(used) == 40
    assert max(used) < 4 * x.nbytes


def test_failed_run_frees_everything(parse_model):
    model = parse_model("""g (x, n) => (y) { a = Neg(x)
        y = Loop(n, "") <body = b (i, c) => (c, r) { t = Abs(a) r = Gather(t, i) }>
    }""")
    evaluator, before = ReferenceEvaluator(model), lib.ol_memory_in_use()
    with pytest.raises(ValueError, match="index 3 is out of range"):
        evaluator.run(None, {"x": X, "n": np.array(9)})
    assert lib.ol_memory_in_use() <= before


def test_host_kernel_whose_output_is_omitted_keeps_no_memory(parse_model):
    model = parse_model('g (x) => () { y = RegexFullMatch<pattern = "a">(x) }')
    model.graph.node[0].output[0] = ""
    evaluator, before = ReferenceEvaluator(model), lib.ol_memory_in_use()
    assert evaluator.run(None, {"x": np.array(["a"] * 100, object)}) == []
    assert lib.ol_memory_in_use() <= before


@pytest.mark.parametrize("length", [3, 100_000])
def test_outputs_share_no_memory(parse_model, length):
    model = parse_model("""g (x) => (x, same, flat, w, made, made, view, items) {
        same = Identity(x)
        flat = Flatten(x)
        made = Neg(x)
        view = Flatten(made)
        pair = SequenceConstruct(made, w)
        items = SequenceInsert(pair, made)
    }""")
    x = np.ones(length)
    model.graph.initializer.append(numpy_helper.from_array(x, "w"))
    evaluator = ReferenceEvaluator(model)
    *tensors, items = evaluator.run(None, {"x": x})
    for a, b in itertools.combinations([x, *tensors, *items], 2):
        assert not np.shares_memory(a, b)
    for array in (*tensors, *items):
        array[...] = 0
    assert evaluator.run(["w"], {"x": x})[0].all()
