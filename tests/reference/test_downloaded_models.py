"""A real transformer. It downloads 90 MB, so it runs only with ONNX_LIGHT_DOWNLOADS=1."""

import os

import numpy as np
import pytest

from pytest_onnx_light import ReferenceEvaluator

pytestmark = pytest.mark.skipif(
    os.environ.get("ONNX_LIGHT_DOWNLOADS") != "1", reason="set ONNX_LIGHT_DOWNLOADS=1 to download"
)


@pytest.mark.parametrize("lengths", [[1], [128], [37, 5, 20]], ids=str)
def test_minilm_agrees_with_onnxruntime(lengths):
    import huggingface_hub
    import onnxruntime

    path = huggingface_hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    mask = (np.arange(max(lengths)) < np.array(lengths)[:, None]).astype(np.int64)
    feeds = {
        "input_ids": np.random.default_rng(0).integers(1000, 30000, mask.shape) * mask,
        "attention_mask": mask,
        "token_type_ids": np.zeros_like(mask),
    }
    (expected,) = onnxruntime.InferenceSession(path).run(None, feeds)
    (actual,) = ReferenceEvaluator(path).run(None, feeds)
    # Normalised values of order 1, after six layers of float32 sums of up to 1,536 terms.
    np.testing.assert_allclose(actual, expected, rtol=0, atol=2e-5, strict=True)
