"""Small models from text, and random ones that mix sums, steps and choices."""

import numpy as np
import onnx.parser
from onnx import helper

from pytest_onnx_light.core.element_types import type_of
from pytest_onnx_light.core.tensors import array_to_tensor


def parsed(text, outputs="y", opset=21, constants=None, **inputs):
    """The outputs are declared without types. Returns the model and its inputs."""
    graph = onnx.parser.parse_graph(f"g () => () {{{text.replace(';', ' ')}}}")
    for name, x in inputs.items():
        graph.input.append(helper.make_tensor_value_info(name, type_of(x).code, x.shape))
    graph.initializer.extend(array_to_tensor(x, name) for name, x in (constants or {}).items())
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs.split())
    domains = {node.domain: 1 for node in graph.node} | {"": opset}
    imports = [helper.make_opsetid(*entry) for entry in domains.items()]
    model = onnx.ModelProto(ir_version=10, opset_import=imports, graph=graph)
    return onnx.shape_inference.infer_shapes(model), list(inputs.values())


# Each turns the square matrices $a and $b, and the weights $w and $v, into the matrix $y.
ORDINARY = [
    "$y = MatMul($a, $w)",
    "$y = Gemm<transB=1, alpha=0.75>($a, $w, $v)",
    "$y = Add($a, $v)",
    "$y = Add($a, $b)",
    "$y = Mul($a, $v)",
    "$y = Relu($a)",
    "$y = Tanh($a)",
    "$y = Sigmoid($a)",
    "$y = Gelu($a)",
    "$y = Softmax($a)",
    "$y = LayerNormalization($a, $v, $v)",
    "$y = Transpose($a)",
]
AWKWARD = [
    "$y = Sub($a, $b)",
    "$y = Mul($a, $b)",
    "$y = Div($a, $b)",
    "$y = MatMul($a, $b)",
    "$y = Max($a, $b, $v)",
    *(f"$y = {name}($a)" for name in ("Floor", "Round", "Sign", "Abs", "Sin", "Exp", "Elu")),
    *(f"$y = {name}($a)" for name in ("Hardmax", "LogSoftmax", "LpNormalization", "Softplus")),
    "$y_1 = Abs($a); $y = Sqrt($y_1)",
    "$y_1 = Abs($a); $y = Log($y_1)",
    "$y_1 = Less($a, $b); $y = Where($y_1, $a, $w)",
    "$y_1 = Equal($a, $b); $y = CastLike($y_1, $a)",
    "$y_1 = ArgMax<keepdims=0>($a); $y = Gather($b, $y_1)",
    "$y_1 = ReduceMean($a, one); $y = Sub($b, $y_1)",
    "$y_1 = ReduceMax($a, one); $y = Sub($a, $y_1)",
    "$y_1 = ReduceL2($a, one); $y = Div($a, $y_1)",
    "$y, $y_1 = TopK($a, size)",
    "$y_1, $y_2 = TopK($a, size); $y = GatherElements<axis=1>($b, $y_2)",
    "$y_1 = Cast<to=10>($a); $y = CastLike($y_1, $a)",
    "$y_1 = Cast<to=6>($a); $y = CastLike($y_1, $a)",
    "$y_1 = Cast<to=1>($a); $y_2 = QuantizeLinear($y_1, step, zero);"
    "$y_3 = DequantizeLinear($y_2, step, zero); $y = CastLike($y_3, $a)",
    "$y_1 = Cast<to=1>($a); $y_2, $y_3, $y_4 = DynamicQuantizeLinear($y_1);"
    "$y_5 = MatMulInteger($y_2, codes, $y_4); $y_6 = Cast<to=1>($y_5); $y_7 = Mul($y_6, $y_3);"
    "$y_8 = Mul($y_7, step); $y = CastLike($y_8, $a)",
]


def random_model(seed, count, size=8, dtype=np.float32, steps=(*ORDINARY, *AWKWARD)):
    draws = np.random.default_rng(seed)
    constants = {
        "one": np.int64([1]),
        "size": np.int64([size]),
        "step": np.array(1 / 32, np.float32),
        "zero": np.array(128, np.uint8),
        "codes": draws.integers(-9, 9, (size, size), np.int8),
    }
    text = ""
    for i in range(count):
        step = steps[draws.integers(len(steps))]
        constants[f"w{i}"] = (draws.normal(size=(size, size)) / size**0.5).astype(dtype)
        constants[f"v{i}"] = draws.normal(size=size).astype(dtype)
        names = {"a": f"x{i}", "b": f"x{draws.integers(i + 1)}", "y": f"x{i + 1}"}
        for key, name in (names | {"w": f"w{i}", "v": f"v{i}"}).items():
            step = step.replace(f"${key}", name)
        text += step + ";"
    used = {name: x for name, x in constants.items() if f"{name}," in text or f"{name})" in text}
    x = draws.normal(size=(size, size)).astype(dtype)
    return parsed(text, f"x{count}", constants=used, x0=x)
