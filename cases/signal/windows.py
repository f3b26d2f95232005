"""The Hann, Hamming and Blackman windows, which are sums of cosines."""

from collections.abc import Callable

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..sweep import FLOATS, INTEGERS, SUM, TRIVIAL, Result, Scenario, TypeOf, fixed, mark, operator


def cosine_sum(size: Array, periodic: int, output_datatype: int, *weights: float) -> Result:
    type_, scale = t.BY_CODE[output_datatype], sum(map(abs, weights))
    angle = 2 * np.pi * np.arange(int(size)) / (size if periodic else size - 1)
    w = sum(weight * np.cos(k * angle) for k, weight in enumerate(weights))
    w = np.round(w, 15)  # so that an end that is 0 is stored as 0
    if type_.is_float:
        # The function bodies compute in float32, whatever the output's type.
        size_of_terms = scale / 2 * min(1, 8 * t.FLOAT32.epsilon / type_.epsilon)
        return Result(w, scale=size_of_terms, accuracy=SUM.through(type_, t.FLOAT32), type=type_)
    # The cast may cut or round, and w may fall on either side of a whole number.
    doubt = 1e-5 * scale
    return Result(np.trunc(w - doubt), alternative=np.rint(w + doubt), type=type_)


def hann(size: Array, *, periodic: int, output_datatype: int) -> Result:
    return cosine_sum(size, periodic, output_datatype, 0.5, -0.5)


def hamming(
    size: Array,
    *,
    periodic: int,
    output_datatype: int,
    alpha: float = 25 / 46,  # version 17 has no attributes for these
    beta: float = 21 / 46,
) -> Result:
    return cosine_sum(size, periodic, output_datatype, alpha, -beta)


def blackman(size: Array, *, periodic: int, output_datatype: int) -> Result:
    return cosine_sum(size, periodic, output_datatype, 0.42, -0.5, 0.08)


OUTPUT = TypeOf("output")


def window(name: str, oracle: Callable[..., Result], *more: Scenario) -> None:
    scenarios = [
        Scenario("", 10, output_datatype=OUTPUT),
        Scenario("defaults", 12),
        Scenario("periodic_odd", 7, periodic=1),
        Scenario("symmetric_even", 8, periodic=0),
        Scenario("symmetric_odd", 9, periodic=0, output_datatype=OUTPUT, types={"output": FLOATS}),
        # The symmetric window of length 1 is 0 / 0.
        Scenario("length_1", 1),
        Scenario("length_2", 2),
        Scenario("symmetric_length_2", 2, periodic=0),
        Scenario("long", 4099),
        Scenario("symmetric_long", 4099, periodic=0, output_datatype=t.FLOAT16.code),
        Scenario("constant_size", fixed(6)),
        *more,
    ]
    operator(
        name, oracle, SUM, scenarios, benchmarks=[Scenario("", 1 << 18, output_datatype=OUTPUT)]
    )


window("HannWindow", hann)
window("BlackmanWindow", blackman)
window(
    "HammingWindow",
    hamming,
    Scenario(
        "default_coefficients", 10, output_datatype=OUTPUT, types={"output": FLOATS}, since=29
    ),
    Scenario("alpha", 10, alpha=0.75),
    Scenario("beta", 10, beta=0.25),
    Scenario("alpha_and_beta_symmetric", 9, alpha=0.375, beta=-1.5, periodic=0),
    Scenario(
        "integer_coefficients",
        11,
        alpha=60.0,
        beta=50.0,
        output_datatype=OUTPUT,
        types={"output": [t.INT32, t.UINT8, t.INT64]},
    ),
)
# Cut to integers, fractions are zeros.
mark("HannWindow BlackmanWindow HammingWindow", TRIVIAL, "", output=INTEGERS)
mark("HannWindow BlackmanWindow", TRIVIAL, "symmetric_length_2")
