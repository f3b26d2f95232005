import numpy as np
import pytest
from onnx import TensorProto, numpy_helper

from pytest_onnx_light import pack, unpack
from pytest_onnx_light.core.draws import Draws
from pytest_onnx_light.core.element_types import BFLOAT16, ELEMENT_TYPES, STRING, widen
from pytest_onnx_light.core.rounding import narrow, round_to

NUMERIC = [type_ for type_ in ELEMENT_TYPES if type_ is not STRING]
SMALL_FLOATS = [t for t in ELEMENT_TYPES if t.is_float and t.bits <= 16 and t.mantissa]


@pytest.mark.parametrize("type_", NUMERIC, ids=repr)
@pytest.mark.parametrize("shape", [(), (0, 2), (1,), (3, 7)])
def test_packing_agrees_with_onnx_and_reverses(type_, shape):
    if type_.code not in TensorProto.DataType.values():
        pytest.skip("the installed onnx does not have this type")
    low, high = max(int(np.ceil(type_.lowest)), -6), min(int(type_.highest), 6)
    array = narrow(Draws("pack").integers(shape, low, high), type_).T
    assert pack(array) == numpy_helper.from_array(array).raw_data
    back = unpack(pack(array), type_.code, array.shape)
    assert (back.dtype, back.shape, back.tobytes()) == (array.dtype, array.shape, array.tobytes())


def test_unpacking_too_few_bytes():
    with pytest.raises(ValueError, match=r"float32\(2,\) takes 8 bytes, but there are 7"):
        unpack(bytes(7), 1, [2])


@pytest.mark.parametrize("type_", SMALL_FLOATS, ids=repr)
def test_rounding_keeps_each_value_and_sends_ties_to_the_even_one(type_):
    values = widen(
        np.arange(1 << type_.bits - 1).astype(f"u{type_.dtype.itemsize}").view(type_.dtype)
    )
    values = values[np.isfinite(values)]
    ties = (values[:-1] + values[1:]) / 2
    assert (round_to(values, type_) == values).all()
    assert (round_to(ties, type_) == values[(np.arange(len(ties)) + 1) // 2 * 2]).all()
    assert (round_to(np.nextafter(ties, np.inf), type_) == values[1:]).all()


def test_rounding_does_not_go_through_float32():
    assert round_to(1 + 2**-8 + 2**-40, BFLOAT16) == 1 + 2**-7
