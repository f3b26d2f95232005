"""The scenarios of RNN, GRU and LSTM, most of which the three share."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    CONVENTION,
    FLOATS,
    FUNCTION,
    IEEE,
    SINGLE,
    WIDE_FLOATS,
    Computed,
    Context,
    Data,
    Scenario,
    operator,
)
from .activations import ACTIVATIONS, choose
from .cells import gru, lstm, rnn

Layer: TypeAlias = Callable[..., Scenario]

BOTH_WAYS: dict[str, Any] = {"direction": "bidirectional"}
DIRECTIONS = ("forward", "reverse", "bidirectional")
LENGTHS = [2, 4, 1]


def layer(
    gates: int,
    name: str,
    size: tuple[int, int, int, int] = (4, 3, 6, 5),
    given: str = "bhc",
    constant: bool = False,
    **more: Any,
) -> Scenario:
    """`size` is steps, batch, input and hidden size. `given` has a letter for each of B,
    initial_h, initial_c and P that is present.

    Weights shrink with their fan-in, so that gates do not saturate and errors do not grow.
    """
    steps, batch, width, hidden = size
    directions = 2 if more.get("direction") == "bidirectional" else 1

    def weights(*shape: int, reach: float) -> Data:
        return Data(directions, *shape, low=-reach, high=reach, constant=constant)

    sequence = (batch, steps) if more.get("layout") else (steps, batch)
    carried = (batch, directions) if more.get("layout") else (directions, batch)
    state = Data(*carried, hidden, low=-0.75, high=0.75)
    # A cell beyond the clip is not judged, so it starts well within.
    cell = Data(*carried, hidden, low=-0.125, high=0.125) if "clip" in more else state
    named: dict[str, Any] = {
        "X": Data(*sequence, width, low=-1.5, high=1.5),
        "W": weights(gates * hidden, width, reach=1.5 / math.sqrt(width)),
        "R": weights(gates * hidden, hidden, reach=1 / math.sqrt(hidden)),
        "B": weights(2 * gates * hidden, reach=0.5) if "b" in given else None,
        "initial_h": state if "h" in given else None,
        "initial_c": cell if "c" in given and gates == 4 else None,
        "P": weights(3 * hidden, reach=0.75) if "p" in given else None,
        "hidden_size": hidden,
        "outputs": 3 if gates == 4 else 2,
    }
    return Scenario(name, **named | more)


def nan_from(steps: Sequence[int]) -> Computed:
    """An X of the usual size, each of whose sequences is NaN from the given step on."""

    def make(context: Context) -> Array:
        late = np.arange(4)[:, None, None] >= np.array(steps)[:, None]
        return np.where(late, np.nan, context.draws.uniform((4, 3, 6), -1.5, 1.5))

    return Computed(make)


def structure(case: Layer) -> list[Scenario]:
    return [
        case(""),
        case("no_optional_inputs", given=""),
        case("bias_only", given="b"),
        case("initial_h_only", given="h"),
        case("y_only", outputs=[0]),
        case("y_h_only", outputs=[1]),
        case("y_h_only_bidirectional_lengths", outputs=[1], sequence_lens=LENGTHS, **BOTH_WAYS),
        case("hidden_size_omitted", hidden_size=None),
        case("reverse", direction="reverse"),
        case("bidirectional", types=FLOATS, **BOTH_WAYS),
        case("bidirectional_no_optional_inputs", given="", **BOTH_WAYS),
        *(case(f"lengths_{d}", direction=d, sequence_lens=LENGTHS) for d in DIRECTIONS),
        case("lengths_all_full", sequence_lens=[4, 4, 4], **BOTH_WAYS),
        case("lengths_all_short", sequence_lens=[2, 3, 2], **BOTH_WAYS),
        case(
            "lengths_nan_padding",
            X=nan_from(LENGTHS),
            sequence_lens=LENGTHS,
            tags=IEEE,
            **BOTH_WAYS,
        ),
        case("lengths_leave_zeros", sequence_lens=LENGTHS, tags=CONVENTION, **BOTH_WAYS),
        *(case(f"batch_first_{d}", direction=d, layout=1) for d in DIRECTIONS),
        case("batch_first_lengths", layout=1, sequence_lens=LENGTHS, **BOTH_WAYS),
        case("batch_first_equal_sizes", (2, 2, 2, 2), layout=1, **BOTH_WAYS),
        case("equal_sizes", (2, 2, 2, 2), layout=0, **BOTH_WAYS),
        case("one_step", (1, 3, 6, 5), **BOTH_WAYS),
        case("one_sequence", (4, 1, 6, 5)),
        case("length_1", (1, 1, 1, 1)),
        case("empty_batch", (4, 0, 6, 5)),
        case("odd_tails", (5, 7, 37, 35), **BOTH_WAYS),
        case("wide_input", (2, 2, 1031, 5)),
        case("wide_hidden", (3, 2, 5, 131)),
        case("large_batch", (3, 67, 4, 5), sequence_lens=Data(67, low=1, high=3), **BOTH_WAYS),
        case("long_sequence", (261, 2, 3, 4), sequence_lens=[261, 258]),
        case("constant_weights", (4, 3, 19, 17), constant=True, **BOTH_WAYS),
        case("clip", clip=0.75, types=WIDE_FLOATS),
        case("clip_bidirectional", clip=0.75, **BOTH_WAYS),
        case("clip_no_bias", given="", clip=0.625),
        case("clip_never_reached", clip=50),
        case("nan_stays_in_its_sequence", X=nan_from([4, 2, 4]), tags=IEEE),
        # Both signs far past where exp overflows. One input to each gate: nothing cancels.
        case(
            "saturated",
            (3, 2, 1, 5),
            X=[[[1e6], [-1e6]], [[-1e6], [1e6]], [[1e6], [1e6]]],
            tags=IEEE,
        ),
    ]


def activations(case: Layer, usual: Sequence[str]) -> list[Scenario]:
    """Every function in every role, with its parameters given and left to their defaults."""
    scenarios = []
    # In a narrower type, rounding could carry a value across ThresholdedRelu's step.
    single = partial(case, types=SINGLE, since=14)  # version 7 gets the mixtures below
    for role, standard in enumerate(usual):
        for name, (_, defaults) in ACTIVATIONS.items():
            names = [*usual[:role], name, *usual[role + 1 :]]
            label = f"{'fgh'[role]}_{name.lower()}"
            if name != standard:
                scenarios.append(single(label, **choose(*names)))
            if defaults and None not in defaults.values():
                scenarios.append(single(f"{label}_default", activations=names))
    count = len(usual)
    parametric = ["HardSigmoid", "ScaledTanh", "Affine", "HardSigmoid", "Elu", "LeakyRelu"]
    plain = ["Softsign", "Sigmoid", "Tanh", "Sigmoid", "Relu", "Softsign"]
    mixed = ["Sigmoid", "LeakyRelu", "Softsign", "HardSigmoid", "Tanh", "ScaledTanh"]
    return [
        *scenarios,
        case("usual_activations_named", activations=usual),
        case("activations_per_direction", **choose(*plain[: 2 * count]), **BOTH_WAYS),
        case("parameters_per_direction", **choose(*parametric[: 2 * count]), **BOTH_WAYS),
        case("parameters_skip_plain_functions", **choose(*mixed[: 2 * count]), **BOTH_WAYS),
        case("activations_reverse", direction="reverse", **choose(*parametric[:count])),
        case("activations_with_clip", clip=0.875, **choose(*parametric[:count])),
    ]


def benchmarks(case: Layer, hidden: int) -> list[Scenario]:
    timed = partial(case, given="b", constant=True)
    return [
        timed("", (32, 16, 128, hidden)),
        timed("one_sequence", (192, 1, 128, hidden)),
        timed("bidirectional_odd", (33, 7, 101, hidden - 29), **BOTH_WAYS),
    ]


RNN, GRU, LSTM = (partial(layer, gates) for gates in (1, 3, 4))
LAYERS = {"RNN": RNN, "GRU": GRU, "LSTM": LSTM}
operator(
    "RNN",
    rnn,
    FUNCTION,
    [
        *structure(RNN),
        *activations(RNN, ["Tanh"]),
        # Unlike the operator of that name, this ThresholdedRelu keeps x equal to alpha.
        RNN(
            "thresholdedrelu_at_alpha",
            (1, 3, 1, 1),
            given="",
            X=[[[0.25], [0.5], [0.75]]],
            W=[[[1]]],
            activations=["ThresholdedRelu"],
            activation_alpha=[0.5],
        ),
        RNN(
            "softplus_large",
            (1, 3, 1, 1),
            given="",
            X=[[[-200], [100], [1000]]],
            W=[[[1]]],
            activations=["Softplus"],
            tags=IEEE,
        ),
    ],
    benchmarks=benchmarks(RNN, 384),
)

LINEAR = partial(GRU, linear_before_reset=1)
operator(
    "GRU",
    gru,
    FUNCTION,
    [
        *structure(GRU),
        *activations(GRU, ["Sigmoid", "Tanh"]),
        LINEAR("linear_before_reset", types=FLOATS),
        LINEAR("linear_before_reset_other_than_1", linear_before_reset=2),
        LINEAR("linear_before_reset_no_bias", given="h"),
        LINEAR("linear_before_reset_no_initial_h", given="b"),
        LINEAR("linear_before_reset_lengths", sequence_lens=LENGTHS, **BOTH_WAYS),
        LINEAR("linear_before_reset_batch_first", layout=1),
        LINEAR("linear_before_reset_clip", clip=0.625),
        LINEAR("linear_before_reset_activations", **choose("HardSigmoid", "Elu")),
        LINEAR("linear_before_reset_odd_tails", (5, 7, 37, 35), constant=True),
    ],
    benchmarks=[
        *benchmarks(GRU, 256),
        LINEAR("linear_before_reset", (32, 16, 128, 256), given="b", constant=True),
    ],
)

PEEPING = partial(LSTM, given="bhcp")
operator(
    "LSTM",
    lstm,
    FUNCTION,
    [
        *structure(LSTM),
        *activations(LSTM, ["Sigmoid", "Tanh", "Tanh"]),
        LSTM("initial_c_only", given="c"),
        LSTM("y_c_only", outputs=[2]),
        LSTM("y_c_only_lengths", outputs=[2], sequence_lens=LENGTHS, **BOTH_WAYS),
        LSTM("y_and_y_c", outputs=[0, 2]),
        LSTM("large_cell", initial_c=Data(1, 3, 5, low=-60, high=60), types=SINGLE),
        PEEPING("peepholes", types=FLOATS),
        PEEPING("peepholes_only", given="p"),
        PEEPING("peepholes_bidirectional", **BOTH_WAYS),
        PEEPING("peepholes_lengths", direction="reverse", sequence_lens=LENGTHS),
        PEEPING("peepholes_batch_first", layout=1, **BOTH_WAYS),
        PEEPING("peepholes_clip", clip=0.75),
        PEEPING("peepholes_odd_tails", (5, 7, 37, 35), constant=True),
        LSTM("input_forget", input_forget=1, types=FLOATS),
        LSTM("input_forget_bidirectional", input_forget=1, **BOTH_WAYS),
        LSTM("input_forget_activations", input_forget=1, **choose("Softsign", "Tanh", "Tanh")),
        PEEPING("input_forget_peepholes", input_forget=1),
    ],
    benchmarks=benchmarks(LSTM, 256),
)
