"""Sessions at sizes where a runtime packs operands, builds tables and keeps scratch memory."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t

from ...attention import attention
from ...image import resize
from ...normalization.channels import batch, scaled
from ...normalization.layers import layer, rms
from ...quantization import matmul as quantized
from ...quantization.codes import Codes, ZeroPoint
from ...quantization.granularity import scales
from ...quantization.quantize import reals
from ...recurrent.layers import LAYERS
from ...sweep import Data, Scenario, Values, fixed, whole_terms
from ...sweep.enlarging import Enlarger, in_turn, walked
from ...tensor.indices import along
from ...tensor.moving import INT64_MAX
from ...window import quantized as quantized_windows
from ...window.convolution import convolution
from ...window.layouts import layout
from ...window.pooling import pool
from ..moving import varied
from ..sizes import summed_exactly

IMAGES, ROWS, CUBE = (2, 16, 9, 19), (5, 67), (17, 17, 17)
WINDOWS = {
    "1x1": layout(IMAGES[2:], (1, 1)),
    "3x3": layout(IMAGES[2:], (3, 3), pads=(1, 1, 1, 1)),
    "3x3_same": layout(IMAGES[2:], (3, 3), strides=(2, 2), auto_pad="SAME_UPPER"),
    "2x2_gaps": layout(IMAGES[2:], (2, 2), strides=(3, 3)),
}


@walked("Conv ConvTranspose")
def convolutions(like: Enlarger) -> Iterator[Scenario]:
    transposed = like.record.name == "ConvTranspose"
    for name, window in WINDOWS.items():
        if not (transposed and "same" in name):
            shape = window, 2, 16, 24, 1
            yield summed_exactly(convolution(name, shape, transposed, bias="gaps" not in name))
    yield summed_exactly(convolution("depthwise", (WINDOWS["3x3"], 2, 16, 16, 16), transposed))


@walked("ConvInteger QLinearConv")
def byte_convolutions(like: Enlarger) -> Iterator[Scenario]:
    is_linear = like.record.name == "QLinearConv"
    make: Any = quantized_windows.qlinear if is_linear else quantized_windows.integer
    yield make("3x3", (WINDOWS["3x3"], 2, 16, 24, 1), is_linear)


@walked("MaxPool AveragePool")
def pools(like: Enlarger) -> Iterator[Scenario]:
    yield from (pool(name, WINDOWS[name], Data(*IMAGES)) for name in ("3x3", "3x3_same"))
    halving = layout(IMAGES[2:], (2, 2), strides=(2, 2), ceil_mode=1)
    yield pool("2x2_ceil_mode", halving, Data(*IMAGES))


@walked("MatMul")
def matrices(like: Enlarger) -> Iterator[Scenario]:
    yield summed_exactly(Scenario("matrix", Data(*ROWS), Data(67, 35)))
    yield summed_exactly(Scenario("heads", Data(2, 3, 19, 16), Data(2, 3, 16, 21)))


@walked("Gemm")
def general_products(like: Enlarger) -> Iterator[Scenario]:
    a, c = Data(*ROWS), Data(35)
    yield summed_exactly(Scenario("linear", a, Data(35, 67), c, transB=1))
    yield summed_exactly(Scenario("scaled", a, Data(67, 35), c, alpha=0.5, beta=2))


@walked("MatMulInteger QLinearMatMul")
def byte_products(like: Enlarger) -> Iterator[Scenario]:
    make = quantized.qlinear if like.record.name == "QLinearMatMul" else quantized.integer
    yield make("matrix", ROWS, (67, 35))


@walked("QuantizeLinear DequantizeLinear")
def codes(like: Enlarger) -> Iterator[Scenario]:
    data = reals if like.record.name == "QuantizeLinear" else Codes
    yield Scenario("per_tensor", data(*ROWS), scales(), ZeroPoint())
    yield Scenario("per_channel", data(*IMAGES), scales(16), ZeroPoint(16))


@walked("""GlobalAveragePool GlobalMaxPool DynamicQuantizeLinear Softmax LogSoftmax ArgMax NonZero
    Transpose Relu Sigmoid Gelu""")
def of_one_input(like: Enlarger) -> Iterator[Scenario]:
    named: dict[str, dict[str, Any]] = {
        "ArgMax": {"axis": -1},
        "Transpose": {"perm": [0, 2, 1, 3]},
    }
    x = Data(*IMAGES, step=1 if like.record.name == "NonZero" else None)
    yield Scenario("images", x, **named.get(like.record.name, {}))


@walked("ReduceSum ReduceMean ReduceMax")
def reductions(like: Enlarger) -> Iterator[Scenario]:
    yield Scenario("images", Data(*IMAGES), axes=fixed([1, 3]))
    yield Scenario("columns", Data(9, 67), axes=fixed([0]))
    yield Scenario("rows", Data(9, 67), axes=fixed([-1]))


@walked("Add Mul PRelu")
def by_channel(like: Enlarger) -> Iterator[Scenario]:
    yield Scenario("channels", Data(*IMAGES), Data(16, 1, 1))


@walked("Clip")
def bounds(like: Enlarger) -> Iterator[Scenario]:
    yield Scenario("from_0", Data(*ROWS, low=-9, high=9), 0, 6)


@walked("Pad")
def borders(like: Enlarger) -> Iterator[Scenario]:
    yield Scenario("filled", Data(*ROWS), fixed([1, 2, 2, 1]), 5)


@walked("Softmax LogSoftmax ArgMax")
def over_channels(like: Enlarger) -> Iterator[Scenario]:
    yield Scenario("channels", Data(*IMAGES), axis=1)


@walked("Where")
def masks(like: Enlarger) -> Iterator[Scenario]:
    yield Scenario("mask", Data(*ROWS), Data(*ROWS), Data(), types={"X": [t.FLOAT32]})


@walked("LayerNormalization RMSNormalization")
def rows(like: Enlarger) -> Iterator[Scenario]:
    make = layer if like.record.name == "LayerNormalization" else rms
    yield make("rows", Data(2, *ROWS), ROWS[1:])


@walked("BatchNormalization InstanceNormalization GroupNormalization")
def channels(like: Enlarger) -> Iterator[Scenario]:
    if like.record.name == "BatchNormalization":
        yield batch("images", Data(*IMAGES), (16,))
    else:
        groups = 4 if like.record.name == "GroupNormalization" else None
        yield scaled("images", Data(*IMAGES), 16, num_groups=groups)


@walked("RNN GRU LSTM")
def recurrences(like: Enlarger) -> Iterator[Scenario]:
    make = LAYERS[like.record.name]
    yield make("states", (4, 3, 19, 32), direction="bidirectional")
    yield make("no_states", (4, 3, 19, 32), "b")


@walked("Attention")
def attentions(like: Enlarger) -> Iterator[Scenario]:
    sizes: dict[str, Any] = {"batch": 2, "heads": (4, 2), "lengths": (19, 35), "sizes": (16, 8)}
    yield attention.case("causal", is_causal=1, **sizes)
    yield attention.case("mask", attn_mask=Data(19, 35), **sizes)


@walked("Resize")
def resizings(like: Enlarger) -> Iterator[Scenario]:
    yield resize.scenario("sizes", Data(*IMAGES), mode="linear", axes=[2, 3], sizes=fixed([16, 32]))
    yield resize.scenario("scales", Data(*IMAGES), scales=fixed([1, 1, 2, 2]))


@walked("TopK Gather Slice Pad Tile Trilu CumSum")
def with_constant_arguments(like: Enlarger) -> Iterator[Scenario]:
    """What counts from the end must be resolved again for each size."""
    arguments: dict[str, list[Any]] = {
        "TopK": [[3]],
        "Gather": [[-1, 0, -3]],
        "Slice": [[-2, -19], [INT64_MAX, -1]],
        "Pad": [[1, 2, 0, 3]],
        "Tile": [[2, 2]],
        "Trilu": [1],
        "CumSum": [-1],
    }
    yield Scenario("rows", Data(9, 67), *map(fixed, arguments[like.record.name]))


@walked("OneHot")
def classes(like: Enlarger) -> Iterator[Scenario]:
    yield Scenario("from_the_back", Data(*ROWS, low=-9, high=8), fixed(9), Data(2), since=11)


@walked("Gather GatherElements")
def indices_from_the_back(like: Enlarger) -> Iterator[Scenario]:
    yield Scenario("from_the_back", varied(9, 67), along(0, *ROWS, negative=True))


# What each operator is fed after a cube. The shapes of the outputs often stay the same.
ARGUMENTS: dict[str, list[list[Any]]] = {
    "ReduceSum ReduceMean ReduceMax": [[[0]], [[1]], [[-1]]],
    "CumSum": [[0], [2], [1]],
    "Trilu": [[0], [2], [-3]],
    "TopK": [[[1]], [[9]], [[4]]],
    "Unsqueeze": [[[0]], [[-1]], [[2]]],
    "Reshape": [[[-1, 17]], [[17, -1]], [[0, -1]], [[1, -1]]],
    "Tile": [[[1, 1, 1]], [[2, 1, 1]], [[1, 1, 2]]],
    "Clip": [[-9, 9], [0, 9], [0, 1], [-1, 1]],
    "Pow": [[1], [2], [3], [0]],
    "Mul Div": [[1], [-2], [0.5]],
    "Add": [[0], [1.5], [-2]],
    "Pad": [
        [[0] * 6, 0],
        [[0, 0, 2, 0, 0, 0], 0],
        [[0, 0, 0, 0, 0, 2], 0],
        [[0, 0, 0, 0, 0, 2], 5],
    ],
    "Slice": [
        [[0], [17], [2], [1]],
        [[0], [8], [2], [1]],
        [[5], [13], [2], [1]],
        [[0], [16], [2], [2]],
        [[15], [0], [2], [-2]],
        [[15], [0], [1], [-2]],
    ],
}


@in_turn(" ".join(ARGUMENTS))
def arguments(like: Enlarger) -> Iterator[list[Scenario]]:
    """The first are those that tempt a runtime to choose a simpler kernel for good."""
    runs = next(ARGUMENTS[names] for names in ARGUMENTS if like.record.name in names.split())
    options: dict[str, Any] = {"keepdims": 0} if like.record.name.startswith("Reduce") else {}
    options |= {"since": 18} if like.record.name in ("ReduceMean", "ReduceMax") else {}
    yield [Scenario("cube", Data(*CUBE), *run, **options) for run in runs]


@in_turn("ReduceSum ReduceMean ReduceMax MatMul")
def fewer_terms(like: Enlarger) -> Iterator[list[Scenario]]:
    """The output keeps its shape, while some lanes and threads run out of work."""
    counts = 67, 2, 19, 1, 5
    if like.record.name == "MatMul":
        yield [summed_exactly(Scenario("terms", Data(9, n), Data(n, 35))) for n in counts]
    else:
        yield [Scenario("terms_of_columns", Data(n, 35), axes=fixed([0])) for n in counts]
        yield [Scenario("terms_of_rows", Data(35, n), axes=fixed([1])) for n in counts]


@in_turn("Pad")
def shifted_pads(like: Enlarger) -> Iterator[list[Scenario]]:
    """The output keeps its shape, and its elements have other sources."""
    for mode in ("reflect", "edge", "wrap"):
        run = partial(Scenario, f"shifted_{mode}", varied(9, 19), mode=mode, since=19)
        yield [run(pads) for pads in ([1, 2, 1, 2], [0, 4, 2, 0], [2, 1, 0, 3])]


@in_turn("Split")
def splits(like: Enlarger) -> Iterator[list[Scenario]]:
    parts = [16, 16], [8, 24], [24, 8], [0, 32]
    yield [Scenario("parts", varied(5, 32), sizes, axis=1, outputs=2) for sizes in parts]


@in_turn("Concat")
def caches(like: Enlarger) -> Iterator[list[Scenario]]:
    """A cache that starts empty and grows by a step; and then parts with the same total."""
    lengths = (0, 3), (3, 1), (4, 1), (5, 1), (2, 4), (6, 0)
    yield [Scenario("cache", *(varied(2, 3, n, 16) for n in two), axis=2) for two in lengths]


@in_turn("Expand")
def expansions(like: Enlarger) -> Iterator[list[Scenario]]:
    shapes = (17, 17), (1, 17), (17, 1), (1, 1)
    yield [Scenario("sources", varied(*shape), fixed([17, 17])) for shape in shapes]


@in_turn("MatMul")
def shared_matrices(like: Enlarger) -> Iterator[list[Scenario]]:
    batches = (3, 1), (3, 3), (1, 3)
    yield [Scenario("batches", Data(a, 17, 16), Data(b, 16, 19)) for a, b in batches]


@in_turn("Resize")
def scalings(like: Enlarger) -> Iterator[list[Scenario]]:
    """The first three give one size of output."""
    factors = (2, 2), (2, 2.0625), (2.0625, 2), (1, 1), (0.5, 4)
    for mode in ("linear", "nearest"):
        run = partial(resize.scenario, f"{mode}_factors", Data(1, 2, 8, 12), "asymmetric")
        yield [run(mode=mode, scales=Values([1, 1, *pair])) for pair in factors]


@in_turn("ScatterElements ScatterND")
def updates(like: Enlarger) -> Iterator[list[Scenario]]:
    """No index comes twice in the first run."""
    places = np.array([range(17), [3] * 17, [1, -2] * 8 + [0]])
    places = places if like.record.name == "ScatterElements" else places[..., None]
    terms = whole_terms(17)
    yield [Scenario("repeats", terms, each.tolist(), terms, reduction="add") for each in places]


@in_turn("Gather")
def lookups(like: Enlarger) -> Iterator[list[Scenario]]:
    indices = [Values([list(range(17))]), along(0, 1, 17), along(0, 2, 5, negative=True)]
    yield [Scenario("indices", varied(35, 16), each) for each in indices]
