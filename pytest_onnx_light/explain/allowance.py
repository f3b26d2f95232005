"""How far an honest runtime may be from the C runtime, on a model that has no oracle.

The model's own sensitivity is measured: its inputs are moved by an ulp or so, a few times, and a
multiple of what that does to each output is allowed on top of a plain relative tolerance.
"""

import contextlib
from collections.abc import Sequence

import numpy as np
import onnx

from ..core.criterion import Criterion
from ..core.draws import Draws
from ..core.element_types import FLOAT32, Array, ElementType, type_of, widen
from ..core.graphs import all_nodes
from ..core.rounding import narrow
from ..core.values import Value
from ..reference.evaluator import ReferenceEvaluator

TRIALS = 3
# These round nothing before they decide, so a tie is theirs to get right, and not noise.
_EXACT = frozenset(
    {
        *("ArgMax", "ArgMin", "Cast", "CastLike", "Ceil", "Equal", "Floor", "Greater", "Hardmax"),
        *("GreaterOrEqual", "Less", "LessOrEqual", "MaxPool", "Mod", "Round", "Shrink", "Sign"),
        *("ThresholdedRelu", "TopK", "Unique", "Identity", "Reshape", "Transpose", "Constant"),
    }
)
# Vector kernels compute these from terms near 1, so their error is absolute.
_SATURATING = frozenset(
    {
        *("Celu", "Cos", "Elu", "Erf", "GRU", "Gelu", "LSTM", "Log", "LogSoftmax", "Mish", "RNN"),
        *("Selu", "Sigmoid", "Sin", "Softplus", "SoftmaxCrossEntropyLoss", "Swish", "Tanh"),
    }
)


def _is_float(value: Value) -> bool:
    return isinstance(value, np.ndarray) and type_of(value).is_float and type_of(value).bits >= 16


def typical_size(values: Array) -> float:
    """A median, which the huge values of a mask do not move."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    return float(np.median(sizes)) if sizes.size else 0.0


def _epsilons(type_: ElementType) -> float:
    return (32 if type_.bits >= 32 else 2) * type_.epsilon


def plain_criterion(value: Value) -> Criterion:
    """Without regard to sensitivity: what is within this needs no closer look."""
    if not _is_float(value):
        return Criterion(_epsilons(FLOAT32), _epsilons(FLOAT32))
    type_ = type_of(value)
    return Criterion(
        _epsilons(type_) / 2 * typical_size(widen(value)) + type_.least_normal, _epsilons(type_)
    )


def _nudged(value: Value, draws: Draws) -> Value:
    if not _is_float(value):
        return value
    type_, wide = type_of(value), widen(value)
    with np.errstate(all="ignore"):
        moved = wide * (1 + draws.uniform(value.shape, -1.5, 1.5) * type_.epsilon)
        return narrow(np.where(np.abs(moved) <= type_.highest, moved, wide), type_)


def _criterion(expected: Value, trials: list[Value], saturating: bool) -> Criterion:
    plain = plain_criterion(expected)
    if not isinstance(expected, np.ndarray) or expected.dtype == object:
        return plain
    wide = widen(expected)
    others = [widen(trial) for trial in trials if trial.shape == expected.shape]
    if not _is_float(expected):
        steady = np.asarray(np.all([other == wide for other in (wide, *others)], axis=0))
        return Criterion(plain.atol, plain.rtol, None if steady.all() else steady)
    with np.errstate(all="ignore"):
        noise = np.nan_to_num(np.max([np.abs(o - wide) for o in (wide, *others)], axis=0), posinf=0)
        factor = 16 if type_of(expected).bits >= 32 else 2
        atol = plain.atol + factor * np.maximum(noise, np.median(noise) if noise.size else 0)
    return Criterion(np.asarray(atol + saturating * plain.rtol / 8), plain.rtol)


def allowances(
    model: onnx.ModelProto, inputs: Sequence[Value]
) -> tuple[list[Value], list[Criterion]]:
    """The C runtime's outputs, and how to judge another runtime's against them."""
    run = ReferenceEvaluator(model).run_in_order
    outputs = run(*inputs)
    operators = {node.op_type for node in all_nodes(model.graph)}
    draws, trials = Draws("allowance"), []
    for _ in range(0 if operators <= _EXACT else TRIALS):
        with contextlib.suppress(ValueError):  # a moved scale or bound may no longer fit
            trials.append(run(*(_nudged(value, draws) for value in inputs)))
    saturating = not operators.isdisjoint(_SATURATING)
    criteria = [
        _criterion(value, [trial[i] for trial in trials], saturating)
        for i, value in enumerate(outputs)
    ]
    return outputs, criteria
