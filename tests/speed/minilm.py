"""all-MiniLM-L6-v2 on 128 tokens, as a case. It downloads 90 MB."""

import numpy as np
import onnx
from huggingface_hub import hf_hub_download

from pytest_onnx_light import TestMode, get_runtime, register_case

NAME, TOKENS = "minilm_benchmark", 128


def register():
    model = onnx.load(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    ids = np.random.default_rng(0).integers(1000, 30000, (1, TOKENS))
    inputs = [ids, np.ones_like(ids), np.zeros_like(ids)]
    outputs = get_runtime("onnxruntime")(model, *inputs)
    # Normalised values of order 1, after six layers of float32 sums of up to 1,536 terms.
    register_case(NAME, model, inputs, outputs, atol=2e-5, rtol=0, mode=TestMode.BENCHMARK)
