"""Each wrong rewrite of onnxruntime, isolated by switching off one pass of its optimiser."""

import pytest
from experiments import needs_the_recorded_release, session

from pytest_onnx_light import get_test_case

pytestmark = needs_the_recorded_release

# For each pass, a case of each of its findings. In two, three passes each make the same mistake.
CASES = {
    "CommonSubexpressionElimination": "model_twins_differ_in_output_count",
    "DivMulFusion": "model_div_of_1_raising_rank model_integer_div_of_1_then_mul",
    "DoubleQDQPairsRemover": "model_qdq_twice_coarse_then_fine",
    "GatherToSliceFusion": "rewrite_gathers_of_fed_range",
    "LayerNormFusionL1, LayerNormFusionL2, SimplifiedLayerNormFusion": (
        "rewrite_norm_without_keepdims"
    ),
    "LayerNormFusionL2": "model_layer_norm_fourth_power rewrite_layer_norm_numerator_reversed",
    "MatMulIntegerToFloatFusion": "rewrite_integer_product_scales_rows",
    "MatmulTransposeFusion": "rewrite_transposed_matmul_side_with_vector",
    "QDQPropagationTransformer": "rewrite_dequantized_input",
    "QDQPropagationTransformer, TransposeOptimizer, TransposeOptimizer_CPUExecutionProvider": (
        "rewrite_output_before_pair"
    ),
    "QDQSelectorActionTransformer": """model_qdq_conv_per_input_channel rewrite_quantized_weights
        rewrite_qdq_gemm_bias_own_scale rewrite_qdq_gemm_weights_other_axis
        rewrite_qdq_unary_op_softmax rewrite_carried_scale_scale_negative_then_arg_max""",
    "ReluQuantRewrite": "rewrite_bound_before_quantize_sign_m1",
    "SkipLayerNormFusion": "rewrite_skip_layer_norm_norm_two_axes_one_row",
    "WeightBiasQuantization": "rewrite_qdq_float_parameters",
}
AT_FAULT = {f"test_cc_{case}": passes for passes, cases in CASES.items() for case in cases.split()}


def without(*passes):
    def rt(model, *inputs):
        started = session(model, disabled_optimizers=passes)
        names = [info.name for info in started.get_inputs()]
        return started.run(None, dict(zip(names, inputs, strict=True)))

    return rt


@pytest.mark.parametrize("name", AT_FAULT)
def test_one_pass_makes_the_difference(name):
    case = get_test_case(name)
    case.assert_allclose(without(*AT_FAULT[name].split(", ")))
    with pytest.raises(AssertionError, match=name):
        case.assert_allclose(without())
