"""Products with a remainder on each side of a tile, in each arrangement of batches."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

from pytest_onnx_light.core import element_types as t

from ...quantization import matmul as quantized
from ...quantization.codes import Codes, ZeroPoint
from ...recurrent.activations import choose
from ...recurrent.layers import GRU, LAYERS, LSTM, RNN
from ...sweep import Data, Scenario, fixed, phrase
from ...sweep.covering import pairs
from ...sweep.enlarging import Enlarger, midsize
from ..products import gemm_factors, sized
from ..sizes import summed_exactly

M, K, N = (1, 2, 7, 35), (1, 35, 64, 263), (1, 7, 35, 64)
BATCHES = {
    "heads_share_second": ((2, 3), (2, 1)),
    "heads_share_first": ((2, 1), (2, 3)),
    "samples_share_second": ((2, 3), (1, 3)),
    "samples_share_first": ((3,), (2, 3)),
    "all_share_second": ((2, 3), (1, 1)),
    "all_share_first": ((1,), (3,)),
    "both_ways": ((2, 1), (1, 3)),
    "none_shared": ((2, 3), (2, 3)),
}


@midsize("MatMul")
def matrices(like: Enlarger) -> Iterator[Scenario]:
    for m, k, n in product(M, K, N):
        for constant in (True, False) if m == 1 else ((m + k + n) % 2 == 0,):
            operands = Data(m, k), Data(k, n, constant=constant)
            yield summed_exactly(Scenario(sized(m, k, n, constant), *operands))
    for label, (m, k, n) in product(BATCHES, [(1, 67, 67), (19, 35, 21), (32, 16, 32)]):
        a, b = BATCHES[label]
        operands = Data(*a, m, k), Data(*b, k, n, constant=m == 19)
        yield summed_exactly(Scenario(phrase(label, sized(m, k, n)), *operands))


@midsize("Gemm")
def general_products(like: Enlarger) -> Iterator[Scenario]:
    sizes = [(1, 263, 35), (35, 263, 1), (19, 67, 35), (32, 32, 32)]
    for (m, k, n), flags in product(sizes, ("", "a", "b", "ab")):
        for bias, shape in {"row": (n,), "column": (m, 1), "matrix": (m, n), "one": (1,)}.items():
            a, b, transposes = gemm_factors(m, k, n, flags, constant=bias != "matrix")
            name = phrase(sized(m, k, n), flags and f"trans{flags}", f"c_{bias}")
            scenario = Scenario(name, a, b, Data(*shape), alpha=-0.75, beta=2.5, **transposes)
            yield summed_exactly(scenario)


@midsize("Gemm")
def small_results(like: Enlarger) -> Iterator[Scenario]:
    """With too few outputs to share, threads split the inner axis, and C must come in once."""
    for (m, k, n), flags in product([(1, 4099, 10), (5, 2048, 8)], ("", "b")):
        a, b, transposes = gemm_factors(m, k, n, flags, constant=True)
        name = phrase(sized(m, k, n), flags and f"trans{flags}")
        yield summed_exactly(Scenario(name, a, b, Data(n), **transposes))


@midsize("MatMulInteger QLinearMatMul")
def byte_products(like: Enlarger) -> Iterator[Scenario]:
    """Of `full_range`, pairs of products pass 16 bits, in which some instructions add them."""
    is_linear = like.record.name == "QLinearMatMul"
    signs = list(product((t.UINT8, t.INT8), repeat=2))
    shapes: dict[str, Any] = {"one_row": ((1, 67), (67, 35)), "rows": ((2, 19, 64), (64, 48))}
    shapes |= {"batches": ((2, 3, 7, 35), (2, 1, 35, 19))}
    for label, (a_type, b_type), kind in product(shapes, signs, ("", "per_column", "full_range")):
        (a, b), name = shapes[label], phrase(label, kind)
        if kind == "per_column" and len(b) > 2:
            continue
        columns = b[1:] if kind == "per_column" else ()
        types = dict(zip("ab" if is_linear else "AB", ([a_type], [b_type]), strict=True))
        if is_linear:
            scenario = quantized.qlinear(name, a, b, (), columns, constant=True, types=types)
        else:
            scenario = quantized.integer(name, a, b, (), columns, types=types)
            scenario.inputs[3] = ZeroPoint(*columns, constant=True)
        if kind == "full_range":
            scenario.inputs[3 if is_linear else 1] = Codes(*b, constant=True)
        yield scenario
    for label, (a, b) in shapes.items():  # signed codes about 0 have a kernel of their own
        types = {name: [t.INT8] for name in ("ab" if is_linear else "AB")}
        make: Any = quantized.qlinear if is_linear else quantized.integer
        scenario = make(f"{label}_symmetric", a, b, types=types)
        scenario.inputs = [fixed(0) if isinstance(x, ZeroPoint) else x for x in scenario.inputs]
        yield scenario


@midsize("RNN GRU LSTM")
def wide_layers(like: Enlarger) -> Iterator[Scenario]:
    """A fused cell may lack what the plain one has."""
    make = LAYERS[like.record.name]
    features: dict[str, dict[str, Any]] = {
        "clip": {"clip": 0.75},
        "lengths": {"sequence_lens": [2, 4, 1]},
        "batch_first": {"layout": 1},
        "no_optional_inputs": {"given": ""},
        "y_h_only": {"outputs": [1], "sequence_lens": [2, 4, 1]},
    }
    if make is GRU:
        features["linear_before_reset"] = {"linear_before_reset": 1}
    if make is LSTM:
        features |= {"peepholes": {"given": "bhcp"}, "input_forget": {"input_forget": 1}}
    for feature, hidden, direction in pairs(features, (64, 35), ("bidirectional", "reverse")):
        layer = partial(make, size=(4, 3, 19, hidden), constant=True, direction=direction)
        yield layer(phrase(feature, direction, str(hidden)), **features[feature])
    del features["clip"]  # a cell that passes it is not judged, and here none might be left
    for feature, options in features.items():
        alone = options | {"sequence_lens": [3]} if "sequence_lens" in options else options
        yield make(f"{feature}_one_sequence", (4, 1, 19, 64), constant=True, **alone)
    functions = ["HardSigmoid", "Softsign", "Softsign"][: {RNN: 1, GRU: 2, LSTM: 3}[make]]
    yield make("activations", (4, 3, 19, 64), constant=True, **choose(*functions))
