"""Models as a half-written exporter leaves them. Each operator's own mistakes are in *_errors."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from pytest_onnx_light import ReferenceEvaluator

X = {"x": np.float32([1])}
HEADER = '<domain: "local", opset_import: ["": 21, "local": 1]>'


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("{ y = Neg(z) z = Neg(y) }", "node 1, Neg.*'y' is not defined.*cycle"),
        ("{ y = Neg(z) }", "node 0.*'z' is not defined"),
        ("{ y = Neg(x) y = Abs(x) }", "node 1.*'y' is defined twice"),
        ("{ z = Neg(x) }", "no node makes its output 'y'"),
        ("{ y = Add(x) }", "node 0, Add.*has 1 inputs, but version 14 takes at least 2"),
        ('{ y = Add(x, "") }', r"input 1 \(B\) cannot be omitted"),
        ("{ y = Neg<axis = 1>(x) }", "has no attribute 'axis'"),
        ("{ y = Flatten<axis = 1.0>(x) }", "'axis' must be INT, but is FLOAT"),
        ("{ y = Concat(x) }", "'axis' is missing"),
        ("{ y = ReduceSum<keepdims = 2>(x) }", "node 0.*keepdims must be 0 or 1, but is 2"),
        ("{ y = Elu<alpha: float = @a>(x) }", "node 0.*'alpha' is a reference outside a function"),
        ("{ y = Swish(x) }", "exists from opset 24"),
        ("{ y = other.Neg(x) }", "imports no opset for the domain 'other'"),
        (f"{{ y = local.f(x) }} {HEADER} f (x) => (y) {{ y = local.f(x) }}", "'f' calls itself"),
        (
            f"{{ y = local.f(x) }} {HEADER} f (x) => (y) {{ y = local.h(x) }}"
            f"{HEADER} h (x) => (y) {{ y = local.f(x) }}",
            "node 0 of function h at node 0 of function f at node 0.*'f' calls itself",
        ),
        (
            f"{{ y = local.f(x) }} {HEADER} f (x) => (y) {{ z = Neg(x) }}",
            "does not make its output",
        ),
        (
            "{ y = If(x) <then_branch = t () => (r) {}, else_branch = e () => (x) {}> }",
            "graph 't' of then_branch of node 0: no node makes its output 'r'",
        ),
    ],
)
def test_a_bad_graph_is_refused_on_loading(parse_model, body, message):
    with pytest.raises(ValueError, match=message):
        ReferenceEvaluator(parse_model(f"g (x) => (y) {body}"))


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("g (x) => (y) { y = Not(x) }", "node 0, Not.*does not allow"),
        ("g (x) => (int64[1] y) { y = Neg(x) }", "node 0, Neg.*0 as int64, but it is float32"),
        ("g (x) => (float y) { y = SequenceConstruct(x) }", "node 0.*but it is no tensor"),
        ("g (x) => (x, double w) <float w = {1}> {}", "output 1 as float64, but it is float32"),
    ],
)
def test_a_wrong_type_is_refused_on_running(parse_model, graph, message):
    with pytest.raises(ValueError, match=message):
        ReferenceEvaluator(parse_model(graph)).run(None, X)


def test_an_attribute_with_its_value_in_another_types_field(parse_model):
    model = parse_model("g (x) => (y) { y = Elu<alpha = 2>(x) }")
    model.graph.node[0].attribute[0].type = onnx.AttributeProto.FLOAT
    with pytest.raises(ValueError, match=r"node 0.*'alpha' has its value in the wrong field, i"):
        ReferenceEvaluator(model)


@pytest.mark.parametrize("name", [b"alpha", b"value"])
def test_a_name_that_is_not_utf8(parse_model, name):
    data = parse_model("g (x) => (value) { value = Elu<alpha = 2.0>(x) }").SerializeToString()
    with pytest.raises(ValueError, match=r"node 0.*is not UTF-8"):
        ReferenceEvaluator(data.replace(name, b"\xff" + name[1:]))


def with_initializer(parse_model, type_, dims, **fields):
    model = parse_model("g () => (y) { y = Identity(w) }")
    model.graph.initializer.add(name="w", data_type=type_, dims=dims, **fields)
    return model


@pytest.mark.parametrize(
    ("type_", "dims", "fields", "message"),
    [
        (TensorProto.FLOAT, [3], {"raw_data": bytes(8)}, "takes 12 bytes, but there are 8"),
        (TensorProto.FLOAT, [3], {"float_data": [1]}, "takes 3 of float_data, but there are 1"),
        (TensorProto.FLOAT, [1 << 40], {}, "but there are 0"),
        (TensorProto.FLOAT, [1], {"int64_data": [1]}, "takes 1 of float_data, but there are 0"),
        (TensorProto.COMPLEX64, [2], {"float_data": [1, 2]}, "takes 4 of float_data"),
        (TensorProto.INT4, [4], {"int32_data": [1, 2, 3, 4]}, "takes 2 of int32_data"),
        (TensorProto.STRING, [2], {"string_data": [b""]}, "takes 2 of string_data"),
        (TensorProto.STRING, [1], {"string_data": [b"\xff"]}, "is not UTF-8"),
        (TensorProto.UINT8, [1], {"int32_data": [300]}, "does not fit uint8"),
        (TensorProto.UINT32, [1], {"uint64_data": [1 << 32]}, "does not fit uint32"),
        (TensorProto.FLOAT, [-1], {}, "negative dimension"),
        (TensorProto.FLOAT, [0, 1 << 62], {}, "too large"),
        (TensorProto.FLOAT, [0], {"segment": {}}, "only a segment"),
        (99, [0], {}, "99 is not an element type"),
    ],
)
def test_a_malformed_tensor(parse_model, type_, dims, fields, message):
    with pytest.raises(ValueError, match=f"initializer 'w': .*{message}"):
        ReferenceEvaluator(with_initializer(parse_model, type_, dims, **fields))


def test_any_byte_but_zero_is_true(parse_model):
    model = with_initializer(parse_model, TensorProto.BOOL, [3], raw_data=b"\0\2\xff")
    assert ReferenceEvaluator(model).run(None, {})[0].tobytes() == b"\0\1\1"


@pytest.mark.parametrize(
    ("indices", "dims", "error", "message"),
    [
        ([1, 6], [2, 3], ValueError, "an index is outside"),
        ([[0, 1], [0, 1]], [2, 3], ValueError, "an index is given twice"),
        ([1], [2, 3], ValueError, "do not match"),
        ([1, 2], [-2, -3], ValueError, "negative dimension"),
        ([1, 2], [1 << 50], MemoryError, "cannot allocate"),
    ],
)
def test_a_malformed_sparse_tensor(parse_model, indices, dims, error, message):
    parts = np.float32([5, 7]), np.int64(indices)
    sparse = helper.make_sparse_tensor(*(numpy_helper.from_array(a, "w") for a in parts), dims)
    model = parse_model("g () => (w) {}")
    model.graph.sparse_initializer.append(sparse)
    with pytest.raises(error, match=f"initializer 'w': .*{message}"):
        ReferenceEvaluator(model)


def test_no_truncation_of_a_file_gives_an_answer(parse_model):
    model = parse_model("g (x) => (y) <float w = {2}> { a = Mul(x, w) y = Neg(a) }")
    del model.opset_import[1:]
    data = model.SerializeToString()
    for length in range(len(data)):
        with pytest.raises(ValueError, match=r"truncated|imports no opset"):
            ReferenceEvaluator(data[:length])


@pytest.mark.parametrize(
    "entries",
    [
        {"location": "../outside"},
        {"location": "{outside}"},
        {"location": "link"},
        {"location": "linked/outside"},
        {"location": "."},
        {"location": ""},
        {"location": "a\0b"},
        {"location": "short"},
        {"location": "inside", "offset": "2"},
        {"location": "inside", "offset": "-4"},
        {"location": "inside", "offset": "many"},
        {"location": "inside", "offset": str(1 << 70)},
        {"location": "inside", "length": str(1 << 50)},
    ],
    ids=lambda entries: ascii(" ".join(entries.values())),
)
def test_external_data_outside_the_folder_or_the_file(parse_model, tmp_path, entries):
    (folder := tmp_path / "model").mkdir()
    for path in (outside := tmp_path / "outside", folder / "inside"):
        path.write_bytes(bytes(4))
    (folder / "short").write_bytes(bytes(3))
    (folder / "link").symlink_to(outside)
    (folder / "linked").symlink_to(tmp_path)
    listed = [{"key": k, "value": value.format(outside=outside)} for k, value in entries.items()]
    model = with_initializer(
        parse_model, TensorProto.FLOAT, [1], data_location="EXTERNAL", external_data=listed
    )
    (folder / "m.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(ValueError, match=r"(initializer|external data for) 'w'"):
        ReferenceEvaluator(folder / "m.onnx")
