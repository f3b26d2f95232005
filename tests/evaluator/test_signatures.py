"""The evaluator gives no values to a node whose shapes only numpy would accept."""

import numpy as np
import pytest

from pytest_onnx_light import get_runtime, get_test_case
from pytest_onnx_light.cases.evaluator import Unjudgeable, content_for
from pytest_onnx_light.core.contract import copy_model

SCENARIOS = """attention_float_mask_per_head batchnormalization conv convtranspose deformconv
    dequantizelinear_blocked gemm gridsample groupnormalization gru imputer instancenormalization
    layernormalization lstm_peepholes matmul max_opset7 maxunpool negativeloglikelihoodloss prelu
    qlinearconv quantizelinear_per_axis roialign rotaryembedding scatterelements scatternd
    tensorscatter_heads tile"""


def others(inputs):
    """With one axis of one input cut to length 1, or doubled."""
    for position, x in enumerate(inputs):
        for axis in range(x.ndim):
            for y in (x.take([0], axis), np.concatenate([x, x], axis)):
                yield [*inputs[:position], y, *inputs[position + 1 :]]


@pytest.mark.parametrize("scenario", SCENARIOS.split())
def test_it_refuses_the_shapes_that_the_c_runtime_refuses(scenario):
    case = get_test_case(f"test_cc_{scenario}")
    model, refused = copy_model(case.model), 0
    for info in (*model.graph.input, *model.graph.output):
        info.type.tensor_type.ClearField("shape")
    for inputs in others(case.data_sets[0].inputs):
        try:
            get_runtime("c")(model, *inputs)
        except ValueError as error:
            if "kernel is larger" not in str(error):  # the evaluator gives no windows
                refused += 1
                with pytest.raises(Unjudgeable):
                    content_for(model, [inputs])
    assert refused
