"""DFT and STFT. A last axis of length 1 holds real numbers, and one of length 2 complex ones."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    ACCUMULATOR,
    FLOATS,
    HALVES,
    SINGLE,
    SUM,
    TRIVIAL,
    WIDE_FLOATS,
    WIDE_SIGNED,
    Computed,
    Context,
    Data,
    Result,
    Scenario,
    fixed,
    initializer,
    mark,
    operator,
)


def as_complex(x: Array) -> Array:
    if x.shape[-1] not in (1, 2):
        raise ValueError("the last axis must hold a real part, or a real and an imaginary one")
    return x[..., 0] + 1j * (x[..., 1] if x.shape[-1] == 2 else 0)


def transform(signal: Array, n: int, axis: int, inverse: int, onesided: int) -> Result:
    """numpy pads or cuts to n, and scales the inverse by 1/n, as the specification does."""
    if inverse and onesided:
        y = np.fft.irfft(signal, n, axis)[..., None]
        norm = np.sqrt((y**2).mean(axis, keepdims=True))
    else:
        z = np.fft.ifft(signal, n, axis) if inverse else np.fft.fft(signal, n, axis)
        norm = np.sqrt((abs(z) ** 2).mean(axis, keepdims=True))[..., None]
        z = z.take(range(n // 2 + 1), axis) if onesided else z
        y = np.stack([z.real, z.imag], -1)
    # Errors spread evenly over the output. A kernel that rounds an angle of up to 2 pi n before
    # reducing it is off by that many epsilons at each of two or three steps: so allow 16 n.
    return Result(y, scale=norm, terms=(4 * n) ** 2)


def dft(x: Array, dft_length: Any = None, axis: Any = -2, *, inverse: int, onesided: int) -> Result:
    assert x.shape[-1] in (1, 2), "a signal is real or complex"
    axis = int(axis) % x.ndim
    default = 2 * (x.shape[axis] - 1) if inverse and onesided else x.shape[axis]
    n = default if dft_length is None else int(dft_length)
    return transform(as_complex(x), n, axis, inverse, onesided)


def stft(
    signal: Array, frame_step: Array, window: Any = None, frame_length: Any = None, *, onesided: int
) -> Result:
    if window is None:
        window = np.ones(signal.shape[1] if frame_length is None else int(frame_length))
    frames = sliding_window_view(as_complex(signal), len(window), 1)[:, :: int(frame_step)]
    return transform(frames * window, len(window), 2, 0, onesided)


def half_spectrum(*shape: int, axis: int = 1, n: int | None = None) -> Computed:
    """That of a real signal of length n, whose constant and Nyquist terms are real."""
    length = n or 2 * (shape[axis] - 1)
    real_bins = [k for k in range(shape[axis]) if 2 * k in (0, length)]

    def make(context: Context) -> Array:
        x = context.draws.uniform((*shape, 2), -3, 3)
        bins = np.moveaxis(x, axis, 0)
        bins[real_bins, ..., 1] = 0
        # The text differs on whether these are read, so they agree with their mirror images.
        for k in range(length // 2 + 1, min(length, len(bins))):
            bins[k] = bins[length - k] * [1, -1]
        return x

    return Computed(make)


# The width of the input's last axis, and the attributes.
KINDS: dict[str, tuple[int, dict[str, Any]]] = {
    "real": (1, {}),
    "complex": (2, {}),
    "inverse": (2, {"inverse": 1}),
    "inverse_of_real": (1, {"inverse": 1}),
    "onesided": (1, {"onesided": 1}),
}
LENGTHS: list[tuple[str, tuple[int, ...], dict[str, Any]]] = [
    ("power_of_2", (3, 16), {}),
    ("odd_length", (2, 7), {}),
    ("padded", (2, 5), {"dft_length": 12}),
    ("truncated", (2, 12), {"dft_length": 7}),
    ("default_axis", (2, 3, 4, 5), {}),
    ("middle_axis", (2, 3, 6, 5), {"axis": 2}),
    ("long", (1, 1024), {"types": SINGLE}),
]
IRFFT: dict[str, Any] = {"inverse": 1, "onesided": 1, "release": (1, 21)}

operator(
    "DFT",
    dft,
    SUM,
    [
        Scenario("", Data(3, 6, 2)),
        *(
            Scenario(f"{kind}_{label}", Data(*shape, width), **(attributes | options))
            for kind, (width, attributes) in KINDS.items()
            for label, shape, options in LENGTHS
        ),
        Scenario("explicit_defaults", Data(2, 6, 2), inverse=0, onesided=0, axis=1),
        Scenario("padded_to_power_of_2", Data(2, 5, 2), 8, types={"dft_length": WIDE_SIGNED}),
        Scenario("truncated_to_power_of_2", Data(2, 11, 1), 8),
        Scenario("length_given_unchanged", Data(2, 6, 1), 6),
        Scenario("padded_middle_axis", Data(2, 3, 4, 2), 5, axis=1),
        Scenario("first_axis", Data(5, 3, 4, 2), axis=0),
        Scenario("negative_axis", Data(2, 3, 5, 1), axis=-2),
        Scenario("onesided_negative_axis", Data(2, 6, 5, 1), axis=-3, onesided=1),
        Scenario("most_negative_axis", Data(5, 3, 4, 2), axis=-4),
        Scenario("no_batch", Data(6, 2), since=20),
        Scenario("length_1", Data(3, 1, 2)),
        Scenario("length_2", Data(3, 2, 2)),
        Scenario("rank_6", Data(2, 1, 3, 2, 5, 2), axis=2),
        Scenario("empty", Data(0, 4, 2)),
        Scenario("long_prime", Data(2, 257, 2), types=SINGLE),
        Scenario("long_composite", Data(2, 360, 1), types=WIDE_FLOATS),
        Scenario("accumulator", Data(1, 256, 1, low=0), types=HALVES, tags=ACCUMULATOR),
        Scenario("constant_inputs", Data(2, 5, 3, 2), *(fixed(v) for v in (4, 1))),
        Scenario("to_real", half_spectrum(3, 5), **IRFFT, types=FLOATS),
        Scenario("to_real_even_bins", half_spectrum(2, 4), **IRFFT),
        Scenario("to_real_odd_length", half_spectrum(2, 5, n=9), 9, **IRFFT),
        Scenario("to_real_padded", half_spectrum(2, 4, n=12), 12, **IRFFT),
        Scenario("to_real_truncated", half_spectrum(2, 8, n=6), 6, **IRFFT),
        Scenario("to_real_middle_axis", half_spectrum(2, 6, 3), axis=1, **IRFFT),
        Scenario("to_real_long", half_spectrum(1, 513), **IRFFT, types=SINGLE),
    ],
    benchmarks=[Scenario("", Data(128, 1024, 2), tags=ACCUMULATOR)],
)
mark("DFT", TRIVIAL, "length_1")

REAL, COMPLEX = Data(2, 37, 1), Data(2, 37, 2)
operator(
    "STFT",
    stft,
    SUM,
    [
        Scenario("", REAL, 3, Data(8)),
        Scenario("frame_length", REAL, 3, None, 8),
        Scenario("window_and_frame_length", REAL, 5, Data(6), 6),
        Scenario("one_frame_by_default", Data(2, 12, 1), 3),
        Scenario("one_frame_by_default_two_sided", Data(2, 12, 1), 1, onesided=0),
        Scenario("odd_window", REAL, 4, Data(7), onesided=1),
        Scenario("odd_frame_length", REAL, 4, None, 7),
        Scenario("two_sided", REAL, 3, Data(8), onesided=0),
        Scenario("two_sided_frame_length", REAL, 4, None, 5, onesided=0),
        Scenario("complex", COMPLEX, 3, Data(8), onesided=0, types=WIDE_FLOATS),
        Scenario("complex_odd_window", COMPLEX, 4, Data(5), 5, onesided=0),
        Scenario("complex_frame_length", COMPLEX, 3, None, 6, onesided=0),
        Scenario("step_1", Data(3, 11, 1), 1, Data(4)),
        Scenario("step_above_frame_length", REAL, 9, Data(4)),
        Scenario("last_frame_ends_the_signal", Data(2, 20, 1), 4, Data(8)),
        Scenario("last_frame_one_short", Data(2, 19, 1), 4, Data(8)),
        Scenario("window_as_long_as_signal", Data(3, 10, 1), 4, Data(10)),
        Scenario("frame_length_1", Data(2, 5, 1), 2, Data(1)),
        Scenario("batch_1", Data(1, 24, 1), 5, Data(8)),
        Scenario("empty", Data(0, 16, 1), 4, Data(8)),
        Scenario("long", Data(1, 4099, 1), 160, Data(400, low=0, high=1), types=SINGLE),
        # The shape inference of earlier releases takes the default to be two-sided.
        Scenario(
            "constant_inputs",
            REAL,
            fixed(3),
            initializer(8),
            release=(1, 24),
        ),
    ],
    benchmarks=[
        Scenario(
            "",
            Data(1, 48000, 1),
            fixed(160),
            Data(512, low=0, high=1, constant=True),
            tags=ACCUMULATOR,
        )
    ],
)
