"""Fifteen real models, each kept as NAME.onnx with its inputs in NAME.npz.

Downloading and exporting them needs `pip install torch transformers onnxscript`, and 1.3 GB.
"""

import shutil
from functools import partial

import numpy as np
import onnx

IMAGE = 1, 3, 224, 224


def _noise(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def _tokens(count, low, high):
    return np.random.default_rng(0).integers(low, high, (1, count))


# ---- Published as ONNX ----


def _download(repository, file, target):
    from huggingface_hub import hf_hub_download

    shutil.copyfile(hf_hub_download(repository, file), target)


def _minilm(file, target):
    _download("Xenova/all-MiniLM-L6-v2", f"onnx/{file}", target)
    ids = _tokens(128, 1000, 20000)
    return {"input_ids": ids, "attention_mask": 0 * ids + 1, "token_type_ids": 0 * ids}


def _piper(target):
    _download("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx", target)
    without_noise = np.float32([0, 1, 0])  # so that two runtimes can be compared
    return {"input": _tokens(50, 1, 100), "input_lengths": np.array([50]), "scales": without_noise}


# ---- Exported from torch ----


def _export(network, forward, inputs, target):
    import torch

    root = type("Root", (torch.nn.Module,), {"forward": lambda self, *xs: forward(self.net, *xs)})()
    root.net = network
    examples = tuple(torch.from_numpy(array) for array in inputs.values())
    with torch.no_grad():
        torch.onnx.export(root.eval(), examples, target, input_names=[*inputs], external_data=False)
    return inputs


def _pretrained(kind, repository):
    import transformers

    return getattr(transformers, kind).from_pretrained(repository)


def _first_output(network, x):
    return network(x)[0]


def _vision(kind, repository, target):
    return _export(_pretrained(kind, repository), _first_output, {"x": _noise(*IMAGE)}, target)


def _whisper(target):
    encoder = _pretrained("WhisperModel", "openai/whisper-tiny").encoder
    return _export(encoder, _first_output, {"x": _noise(1, 80, 3000)}, target)


_gpt2 = partial(_pretrained, "AutoModelForCausalLM", "distilbert/distilgpt2")


def _gpt2_prompt(target):
    inputs = {"ids": _tokens(64, 0, 50000)}
    return _export(_gpt2(), lambda network, ids: network(ids, use_cache=False)[0], inputs, target)


def _gpt2_step(target):
    import transformers

    def step(network, ids, *past):
        cache = transformers.DynamicCache()
        for layer, (keys, values) in enumerate(zip(past[::2], past[1::2], strict=True)):
            cache.update(keys, values, layer)
        results = [network(ids, past_key_values=cache, use_cache=True).logits]
        for layer in cache.layers:
            results += layer.keys, layer.values
        return results

    past = {f"past{number}": array for number, array in enumerate(_noise(12, 1, 12, 127, 64))}
    return _export(_gpt2(), step, {"ids": _tokens(1, 0, 50000)} | past, target)


def _mobilenet(target):
    """Random weights. One batch sets the statistics, which keeps all values of order 1."""
    import torch
    import transformers

    torch.manual_seed(0)
    options = {"num_labels": 1000, "tf_padding": False, "layer_norm_eps": 1e-5}
    network = transformers.MobileNetV2ForImageClassification(
        transformers.MobileNetV2Config(**options)
    )
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
    with torch.no_grad():
        network.train()(torch.randn(2, *IMAGE[1:]))
    return _export(network, _first_output, {"x": _noise(*IMAGE)}, target)


# ---- Converted by onnxruntime's tools ----


def _static_qdq(name, target):
    from onnxruntime import quantization

    source, inputs = fetch(name, target.parent)
    batches = [None, inputs]
    quantization.quantize_static(
        source,
        target,
        type("Reader", (), {"get_next": lambda _: batches.pop()})(),
        activation_type=quantization.QuantType.QUInt8,
        per_channel=True,
        reduce_range=True,  # or onnxruntime's sums saturate on AVX2
    )
    return inputs


def _float16(target):
    from onnxruntime.transformers.onnx_model import OnnxModel

    source, inputs = fetch("minilm", target.parent)
    editor = OnnxModel(onnx.load(source))
    editor.convert_float_to_float16(use_symbolic_shape_infer=False, keep_io_types=True)
    editor.save_model_to_file(str(target))
    return inputs


def _four_bits(target):
    from onnxruntime.quantization import QuantFormat, matmul_nbits_quantizer

    source, inputs = fetch("minilm", target.parent)
    model = onnx.version_converter.convert_version(onnx.load(source), 21)
    model.ir_version = 10  # the first with int4
    tool = matmul_nbits_quantizer.MatMulNBitsQuantizer(
        model, block_size=32, quant_format=QuantFormat.QDQ
    )
    tool.process()
    tool.model.save_model_to_file(str(target))
    return inputs


def _forest(rows, target):
    import skl2onnx
    from sklearn import datasets, ensemble

    x, y = datasets.make_classification(12000, 30, n_informative=15, n_classes=3, random_state=0)
    learned, unseen = np.split(x.astype(np.float32), [2000])
    forest = ensemble.RandomForestClassifier(200, random_state=0).fit(learned, y[:2000])
    onnx.save(skl2onnx.to_onnx(forest, learned[:1], options={"zipmap": False}), target, "protobuf")
    return {"X": unseen[:rows]}


_resnet = partial(_vision, "ResNetForImageClassification", "microsoft/resnet-50")
# name: its title, and a function that writes the model and returns its inputs
MODELS = {
    "minilm": ("all-MiniLM-L6-v2, 128 tokens", partial(_minilm, "model.onnx")),
    "minilm_quantized": (
        "the same, dynamically quantized",
        partial(_minilm, "model_quantized.onnx"),
    ),
    "minilm_fp16": ("the same, float16", _float16),
    "minilm_q4_qdq": ("the same, 4-bit weights as QDQ", _four_bits),
    "dinov2": ("dinov2-small", partial(_vision, "AutoModel", "facebook/dinov2-small")),
    "whisper_encoder": ("whisper-tiny's encoder", _whisper),
    "piper": ("Piper, a medium voice", _piper),
    "resnet50": ("ResNet-50", _resnet),
    "resnet50_qdq": ("the same, static QDQ", partial(_static_qdq, "resnet50")),
    "mobilenet": ("MobileNetV2", _mobilenet),
    "mobilenet_qdq": ("the same, static QDQ", partial(_static_qdq, "mobilenet")),
    "distilgpt2": ("distilgpt2, 64 tokens", _gpt2_prompt),
    "distilgpt2_step": ("the same, one token after 127 cached", _gpt2_step),
    "forest_1": ("a forest of 200 trees, 1 row", partial(_forest, 1)),
    "forest_10000": ("the same, 10,000 rows", partial(_forest, 10000)),
}


def fetch(name, folder):
    """The model's path and its inputs. They are made unless the folder has them."""
    model, inputs = folder / f"{name}.onnx", folder / f"{name}.npz"
    if not inputs.exists():  # which is written last, and whole
        folder.mkdir(parents=True, exist_ok=True)
        np.savez(partial_inputs := folder / f"{name}.part.npz", **MODELS[name][1](model))
        partial_inputs.replace(inputs)
    with np.load(inputs) as arrays:
        return model, dict(arrays)
