"""MelWeightMatrix. The text gives the scale and the triangles; the official case, their corners."""

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    ARITHMETIC,
    CONVENTION,
    Result,
    Scenario,
    TypeOf,
    Values,
    customary,
    fixed,
    mark,
    operator,
)


def triangles(corners: Array, rows: int) -> tuple[Array, Array]:
    """A band for each three corners in a row, and which of them rounding could not move."""
    bins, row = np.floor(corners), np.arange(rows)[:, None]
    left, peak, right = bins[:-2], bins[1:-1], bins[2:]
    slopes = np.where(row < peak, (row - left) / (peak - left), (right - row) / (right - peak))
    firm = np.floor(corners * (1 - 1e-5)) == np.floor(corners * (1 + 1e-5))
    return np.where(row == peak, 1, np.maximum(slopes, 0)), firm[:-2] & firm[1:-1] & firm[2:]


def mel_weight_matrix(
    bands: Array, dft_length: Array, rate: Array, low: Array, high: Array, *, output_datatype: int
) -> Result:
    bottom, top = (2595 * np.log10(1 + hertz / 700) for hertz in (low, high))

    def spaced(steps: Array) -> tuple[Array, Array]:
        mels = bottom + np.arange(int(bands) + 2) * (top - bottom) / steps
        hertz = 700 * (10 ** (mels / 2595) - 1)
        return triangles((dft_length + 1) * hertz / rate, int(dft_length) // 2 + 1)

    # The official case ends the last band a step short of the upper edge; the text ends it there.
    (official, firm), (literal, also_firm) = spaced(bands + 2), spaced(bands + 1)
    type_ = t.BY_CODE[output_datatype]
    if type_.is_integer:  # a slope may be cut or rounded
        firm = firm & (official % 1 < 0.5) & (literal % 1 < 0.5)
        official, literal = np.floor(official), np.floor(literal)
    return customary(Result(official, judged=firm & also_firm, alternative=literal, type=type_))


operator(
    "MelWeightMatrix",
    mel_weight_matrix,
    ARITHMETIC,
    [
        Scenario("", 6, 64, 16000, 320, 7168, output_datatype=TypeOf("output")),
        Scenario("whole_spectrum", 8, 128, 16000, 0, 8000),
        Scenario("narrow_range", 5, 256, 8000, 1000.5, 2500.25),
        Scenario("odd_dft_length", 6, 63, 16000, 100, 7600),
        Scenario("one_band", 1, 32, 8000, 200, 3800),
        Scenario("more_bands_than_bins", 20, 16, 8000, 0, 3900),
        Scenario("speech", 80, 400, 16000, 20, 7600),
        Scenario("music", 64, 2048, 44100, 30, 20000),
        Scenario("constant_inputs", *(fixed(v) for v in (6, 64, 8000, 50, 3500))),
    ],
    benchmarks=[
        Scenario(
            "",
            1024,
            32768,
            48000,
            *(Values(v, type=t.FLOAT32) for v in (20, 20000)),
            output_datatype=TypeOf("output"),
        )
    ],
)
# The text does not put the corners on whole bins.
mark("MelWeightMatrix", CONVENTION)
