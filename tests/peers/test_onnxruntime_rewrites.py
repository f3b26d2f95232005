"""Each wrong rewrite of onnxruntime, isolated by switching off one pass of its optimiser."""

import pytest
from experiments import needs_the_recorded_release, session

from pytest_onnx_light import get_test_case

pytestmark = needs_the_recorded_release

AT_FAULT = {
    f"test_cc_model_{case}": name
    for name, cases in {
        "CommonSubexpressionElimination": "twins_differ_in_output_count",
        "DivMulFusion": "div_of_1_raising_rank integer_div_of_1_then_mul",
        "DoubleQDQPairsRemover": "qdq_twice_coarse_then_fine",
        "LayerNormFusionL2": "layer_norm_fourth_power",
        "QDQSelectorActionTransformer": "qdq_conv_per_input_channel",
    }.items()
    for case in cases.split()
}


def without(*passes):
    def rt(model, *inputs):
        started = session(model, disabled_optimizers=passes)
        names = [info.name for info in started.get_inputs()]
        return started.run(None, dict(zip(names, inputs, strict=True)))

    return rt


@pytest.mark.parametrize("name", AT_FAULT)
def test_one_pass_makes_the_difference(name):
    case = get_test_case(name)
    case.assert_allclose(without(AT_FAULT[name]))
    with pytest.raises(AssertionError, match=name):
        case.assert_allclose(without())
