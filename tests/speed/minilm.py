"""all-MiniLM-L6-v2 on 128 tokens, as a folder for --onnx-cases. It downloads 90 MB."""

import json
import shutil

import numpy as np
import onnx
from huggingface_hub import hf_hub_download

from pytest_onnx_light import get_runtime

NAME, TOKENS = "minilm_benchmark", 128


def write_case(root):
    data = root / NAME / "test_data_set_0"
    data.mkdir(parents=True)
    path = data.parent / "model.onnx"
    shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), path)
    ids = np.random.default_rng(0).integers(1000, 30000, (1, TOKENS))
    inputs = [ids, np.ones_like(ids), np.zeros_like(ids)]
    outputs = get_runtime("onnxruntime")(onnx.load(path), *inputs)
    for role, values in (("input", inputs), ("output", outputs)):
        for position, value in enumerate(values):
            onnx.save_tensor(onnx.numpy_helper.from_array(value), data / f"{role}_{position}.pb")
    # Normalised values of order 1, after six layers of float32 sums of up to 1,536 terms.
    (data.parent / "data.json").write_text(json.dumps({"atol": 2e-5, "rtol": 0}))
