"""How the shapes of a node's inputs must agree.

An oracle is numpy, which broadcasts where the specification does not, and so would give values to
an invalid model. A signature has a pattern for each input, as the specification writes its shape:

    N C       a name stands for one size in all the inputs; an attribute's name, for its value
    4*H  _    a product; any size
    S...      several axes, which are the same wherever S... is; without a name, any
    ~ M N     whatever broadcasts to those sizes
    a | b     either
"""

import math
from collections.abc import Callable
from typing import Any

from .calls import Call
from .estimates import Estimate

Sizes = dict[str, Any]


def _size(word: str, sizes: Sizes) -> Any:
    return int(word) if word.isdigit() else sizes.get(word)


def _has_size(word: str, size: Any, sizes: Sizes) -> bool:
    """A name that is new takes its size from here."""
    if word in ("_", "..."):
        return True
    if "*" not in word:
        return bool(size == (int(word) if word.isdigit() else sizes.setdefault(word, size)))
    factors = {name: _size(name, sizes) for name in word.split("*")}
    new = [name for name, factor in factors.items() if factor is None]
    known = math.prod(factor for factor in factors.values() if factor is not None)
    if len(new) == 1 and known:
        sizes[new[0]] = size // known
    return bool(size % known == 0 if new and known else size == known)


def _fits(pattern: str, shape: tuple[int, ...], sizes: Sizes) -> bool:
    words = pattern.split()
    if "~" in words:
        full = [
            n for word in words[1:] for n in (sizes[word] if "." in word else [_size(word, sizes)])
        ]
        pairs = zip(shape[::-1], full[::-1], strict=False)
        return len(shape) <= len(full) and all(m is None or n in (1, m) for n, m in pairs)
    axes: list[Any] = list(shape)
    for start in (i for i, word in enumerate(words) if word.endswith("...")):
        if (end := start + len(shape) + 1 - len(words)) < start:
            return False
        axes[start:end] = [shape[start:end]]
    return len(axes) == len(words) and all(map(_has_size, words, axes, [sizes] * len(axes)))


def _recurrent(gates: int) -> Callable[[Call], str]:
    def signature(call: Call) -> str:
        d, h = 2 if call.keywords.get("direction") == "bidirectional" else 1, "hidden_size"
        x, state = ("B T", f"B {d}") if call.keywords.get("layout") else ("T B", f"{d} B")
        weights = f"{d} {gates}*{h} I, {d} {gates}*{h} {h}, {d} {2 * gates}*{h}"
        return f"{x} I, {weights}, B, {state} {h}, {state} {h}, {d} 3*{h}"

    return signature


def _gemm(call: Call) -> str:
    b = "N K" if call.keywords["transB"] else "K N"
    if call.keywords["transA"] and call.inputs[0].value.ndim > 1:
        return f"S... K M, {b}, ~ S... M N"
    return f"S... K, {b}, ~ S... N"


def _rotary(call: Call) -> str:
    x = "B num_heads L 2*half | B L 2*half*num_heads"
    turned = (call.keywords.get("rotary_embedding_dim") or 0) // 2 or "half"
    cache = f"P {turned}" if len(call.inputs) > 3 else f"B L {turned}"
    return f"{x}, {cache}, {cache}, B L"


def _linear_attention(call: Call) -> str:
    heads = "v_num_heads" if call.keywords.get("v_num_heads") else "kv_num_heads"
    operands = f"B T q_num_heads*K, B T kv_num_heads*K, B T {heads}*V, B {heads} K V"
    return f"{operands}, B T {heads} | B T {heads}*K, B T {heads} | B T 1"


def _batch_normalization(call: Call) -> str:
    x, each = ("_ C ... | _", "C") if call.keywords.get("spatial", 1) else ("_ S...", "S...")
    return ", ".join([x, *[each] * 4])


def _group_normalization(call: Call) -> str:
    each = "num_groups" if call.version < 21 else "num_groups*G"
    return f"_ num_groups*G ..., {each}, {each}"


def _but_for_axis(call: Call, axis: int, word: str) -> str:
    """The shape of the first input, with that word in the place of one size."""
    words = [str(size) for size in call.inputs[0].value.shape]
    words[axis] = word
    return " ".join(words)


def _quantization(call: Call) -> str:
    """A parameter is for the tensor, for each place along the axis, or for each block."""
    x, scale, axis = call.inputs[0].value, call.inputs[1].value, call.keywords.get("axis", 1)
    each = "~ 1"
    if scale.ndim and call.keywords.get("block_size"):
        each = _but_for_axis(call, axis, "blocks")
    elif scale.size != 1 and -x.ndim <= axis < x.ndim:
        each = str(x.shape[axis])
    return f"..., {each}, {each}"


def _scatter_nd(call: Call) -> str:
    x, indices = (x.value.shape for x in call.inputs[:2])
    return "..., ..., " + " ".join(map(str, indices[:-1] + x[indices[-1] :]))


def _causal_convolution(call: Call) -> str:
    past = (call.inputs[1].value.shape[-1] - 1) * call.keywords.get("dilation", 1)
    return f"B C _, C 1 _, C, B C {past}"


def _features(call: Call) -> str:
    """A list has one item, or one for each feature."""
    lists = (value for value in call.keywords.values() if isinstance(value, list))
    return f"... {count}" if (count := max(map(len, lists), default=1)) > 1 else "..."


def _pad(call: Call) -> str:
    return "..., 2*A, ..., A" if len(call.inputs) > 3 else f"..., {2 * call.inputs[0].value.ndim}"


_CONVOLUTION = "_ group*C ...", "group*M C ...", "group*M"
_PRODUCT = "... K", "... K _ | K"
_SIGNATURES: dict[str, str | Callable[[Call], str]] = {
    "Attention": """
        B q_num_heads L E | B L q_num_heads*E,
        B kv_num_heads S E | B S kv_num_heads*E,
        B kv_num_heads S V | B S kv_num_heads*V,
        ~ B q_num_heads L _, B kv_num_heads P E, B kv_num_heads P V, B""",
    "BatchNormalization": _batch_normalization,
    "CausalConvWithState": _causal_convolution,
    "Conv": "{}, {}, {}".format(*_CONVOLUTION),
    "ConvInteger": "{}, {}, ..., ~ 1 | {}".format(*_CONVOLUTION),
    "ConvTranspose": "_ C ..., C M ..., group*M",
    "DeformConv": "{}, {}, ..., {}".format(*_CONVOLUTION),
    "FlexAttention": "B _ _ E, B H S E, B H S _",
    "Gemm": _gemm,
    "GridSample": "N ..., N ...",
    "GroupNormalization": _group_normalization,
    "GroupedMatMul": lambda call: (
        f"M K, {'G N K' if call.keywords.get('transB') else 'G K N'}, M _, G N"
    ),
    "GRU": _recurrent(3),
    "InstanceNormalization": "_ C ..., C, C",
    "LinearAttention": _linear_attention,
    "LSTM": _recurrent(4),
    "NonMaxSuppression": "B S 4, B _ S",
    "OneHot": "..., ..., 2",
    "Pad": _pad,
    "QLinearConv": "{}, ..., ..., {}, ..., ..., ..., ..., {}".format(*_CONVOLUTION),
    "QLinearMatMul": "{}, ..., ..., {}".format(*_PRODUCT),
    "RNN": _recurrent(1),
    "RoiAlign": "..., R 4, R",
    "RotaryEmbedding": _rotary,
    "ScatterND": _scatter_nd,
    "TensorScatter": lambda call: f"B ..., {_but_for_axis(call, call.keywords['axis'], '_')}, B",
    "Tile": lambda call: f"..., {call.inputs[0].value.ndim}",
    **dict.fromkeys(["Imputer", "Scaler"], _features),
    **dict.fromkeys(["DequantizeLinear", "QuantizeLinear"], _quantization),
    **dict.fromkeys(["GeGLU", "MaxUnpool", "SwiGLU"], "S..., S..."),
    **dict.fromkeys(["LayerNormalization", "PRelu", "RMSNormalization"], "S..., ~ S..., ~ S..."),
    **dict.fromkeys(["MatMul", "MatMulInteger"], ", ".join(_PRODUCT)),
    **dict.fromkeys(
        ["Max", "Mean", "Min", "Sum"],
        lambda call: ", ".join(["S..." if call.version < 8 else "..."] * len(call.inputs)),
    ),
    **dict.fromkeys(
        ["NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"], "N C S..., N S..., C"
    ),
    **dict.fromkeys(["Scatter", "ScatterElements"], "..., S..., S..."),
}


def check_shapes(call: Call) -> None:
    if not (signature := _SIGNATURES.get(call.name)):
        return
    patterns = (signature if isinstance(signature, str) else signature(call)).split(",")
    sizes: Sizes = {key: n for key, n in call.keywords.items() if isinstance(n, int) and n}
    for name, x, pattern in zip(call.node.input, call.inputs, patterns, strict=False):
        if not isinstance(x, Estimate):
            continue
        trials = ((choice, dict(sizes)) for choice in pattern.split("|"))
        fitting = next(
            (more for choice, more in trials if _fits(choice, x.value.shape, more)), None
        )
        if fitting is None:
            shapes = ", ".join(str(x.value.shape) for x in call.inputs if isinstance(x, Estimate))
            raise ValueError(f"the shape of {name!r} does not fit; its inputs have {shapes}")
        sizes = fitting
