"""Quantized patterns on integer kernels. The scales are powers of two, so even ties must agree."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

BYTES = st.sampled_from([np.int8, np.uint8])
SIZES = st.sampled_from([2, 3, 4, 5, 7, 16, 17, 40, 70])
X = "a = DequantizeLinear(x, x_scale, x_zero)"
Y = "y = QuantizeLinear(r, y_scale, y_zero)"


@pytest.fixture(scope="session")
def codes(whole):
    def make(dtype, *shape, small=False):
        middle = 128 if dtype == np.uint8 else 0
        reach = 64 if small else 128
        return whole(*shape, dtype=dtype, low=middle - reach, high=middle + reach - 1)

    return make


@pytest.fixture(scope="session")
def parameters(whole, codes):
    def make(x_type, w_type, y_type, filters, centred):
        w_zero = np.full(filters, 128 * (w_type == np.uint8), w_type)
        return {
            "x_scale": np.float32(0.5),
            "x_zero": x_type(101),
            "w_scale": np.float32(2) ** whole(filters, low=-2, high=0),
            "w_zero": w_zero if centred else codes(w_type, filters),
            "y_scale": np.float32(64),
            "y_zero": y_type(77),
        }

    return make


@settings(max_examples=60)
@given(BYTES, BYTES, BYTES, SIZES, SIZES, st.tuples(*3 * [st.booleans()]), st.integers(1, 2))
def test_convolution(planned, whole, codes, parameters, x, w, y, channels, filters, flags, step):
    centred, small, depthwise = flags
    groups, filters = (channels, channels) if depthwise else (1, max(filters, 4))
    constants = parameters(x, w, y, filters, centred) | {"b": whole(filters, low=-99, high=99)}
    constants["q"] = codes(w, filters, channels // groups, 2, 3, small=small)
    window = (
        f"group = {groups}, pads = [1, 2, 0, 1], strides = [{step}, 1], dilations = [1, {step}]"
    )
    nodes = f"""{X} w = DequantizeLinear<axis = 0>(q, w_scale, w_zero)
        c = Conv<{window}>(a, w, b) r = Relu(c) {Y}"""
    ops = planned(nodes, {"x": codes(x, 2, channels, 5, 9)}, constants)
    assert ops == ["Transpose", "fused.Depthwise" if depthwise else "fused.Conv", "Transpose"]


@given(
    BYTES,
    BYTES,
    BYTES,
    st.integers(1, 14),
    SIZES.filter(lambda n: n > 3),
    SIZES,
    st.booleans(),
    st.booleans(),
)
def test_product(planned, codes, parameters, x, w, y, m, n, k, centred, small):
    constants = parameters(x, w, y, n, centred) | {"q": codes(w, k, n, small=small)}
    feeds = {"x": codes(x, m, k)}
    floats = f"{X} w = DequantizeLinear(q, w_scale, w_zero) r = MatMul(a, w)"
    linear = "r = QLinearMatMul(x, x_scale, x_zero, q, w_scale, w_zero, y_scale, y_zero)"
    assert planned(f"{floats} {Y}", feeds, constants) == ["fused.Product"]
    assert planned(floats, feeds, constants, outputs="r") == ["fused.Product"]
    for node in (linear, "r = MatMulInteger(x, q, x_zero, w_zero)"):
        assert planned(f"{node} y = Identity(r)", feeds, constants)[0] == "fused.Product"


@pytest.mark.parametrize("weight", [-128, -65, -64, 64, 65, 127])
def test_no_sum_saturates(planned, weight):
    feeds, w = {"x": np.full((7, 4000), 255, np.uint8)}, np.full((4000, 20), weight, np.int8)
    assert planned("y = MatMulInteger(x, w)", feeds, {"w": w}) == ["fused.Product"]


@pytest.mark.parametrize("groups", [1, 8])
def test_operators_on_codes(planned, whole, codes, parameters, groups):
    constants = parameters(np.uint8, np.int8, np.uint8, 8, False)
    constants |= {"q": codes(np.int8, 8, 8 // groups, 3, 3), "b": whole(8, dtype=np.int32) * 99}
    window = f"<group = {groups}, pads = [1, 1, 1, 1]>"
    nodes = f"""c = QLinearConv{window}(x, x_scale, x_zero, q, w_scale, w_zero, y_scale, y_zero, b)
        y = ConvInteger{window}(c, q, y_zero, w_zero)"""
    ops = planned(nodes, {"x": codes(np.uint8, 1, 8, 6, 6)}, constants)
    dense = ["Transpose", "fused.Conv", "fused.Conv", "Transpose"]
    assert ops == (
        dense if groups == 1 else ["Transpose", "fused.Depthwise", "Transpose", "ConvInteger"]
    )


def test_dynamic_quantization(planned, whole, codes, parameters):
    constants = parameters(np.uint8, np.int8, np.uint8, 20, False)
    constants |= {"q": codes(np.int8, 33, 20), "b": whole(20)}
    nodes = """a, scale, zero = DynamicQuantizeLinear(x) both = Mul(scale, w_scale)
        sums = MatMulInteger(a, q, zero, w_zero) wide = Cast<to = 1>(sums) p = Mul(wide, both)
        y = Add(b, p)"""
    ops = planned(nodes, {"x": whole(2, 5, 33, low=-2)}, constants, share=2**-22)
    assert ops == ["DynamicQuantizeLinear", "fused.Product"]


def test_scales_along_the_sum_are_not_those_of_filters(planned, codes, parameters):
    constants = parameters(np.uint8, np.int8, np.uint8, 8, True) | {"q": codes(np.int8, 8, 8)}
    nodes = f"{X} w = DequantizeLinear<axis = 0>(q, w_scale, w_zero) r = MatMul(a, w) {Y}"
    ops = planned(nodes, {"x": codes(np.uint8, 3, 8)}, constants)
    assert ops == ["DequantizeLinear", "fused.Product", "QuantizeLinear"]


@given(BYTES, BYTES, st.sampled_from([(3, 37), (37,), (3, 1), (2, 1, 1)]), st.booleans())
def test_add(planned, codes, x, y, shape, clips):
    constants = {"x_scale": np.float32(0.5), "x_zero": x(101), "z_scale": np.float32(2)}
    constants |= {"z_zero": x(3), "y_scale": np.float32(1), "y_zero": y(77)}
    constants |= {"low": np.float32(-10.5), "high": np.float32(33.5)}
    add = "s = Add(a, b) r = Clip(s, low, high)" if clips else "r = Add(a, b)"
    nodes = f"{X} b = DequantizeLinear(z, z_scale, z_zero) {add} {Y}"
    feeds = {"x": codes(x, 3, 37), "z": codes(x, *shape)[..., ::-1]}
    assert planned(nodes, feeds, constants) == ["fused.AddCodes"]


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
@pytest.mark.parametrize("scale", ["y_scale", "x_scale"])
def test_max_pool_keeps_codes_on_one_grid(planned, codes, parameters, dtype, scale):
    constants = parameters(dtype, np.int8, dtype, 70, True) | {"q": codes(np.int8, 70, 3, 1, 1)}
    nodes = f"""{X} w = DequantizeLinear<axis = 0>(q, w_scale, w_zero) r = Conv(a, w) {Y}
        d = DequantizeLinear(y, y_scale, y_zero)
        p = MaxPool<kernel_shape = [3, 3], pads = [1, 1, 1, 1]>(d)
        z = QuantizeLinear(p, {scale}, y_zero)"""
    ops = planned(nodes, {"x": codes(dtype, 1, 3, 6, 6)}, constants, outputs="z")
    assert "fused.MaxPool" in ops
    assert ("QuantizeLinear" in ops) == (scale == "x_scale")
