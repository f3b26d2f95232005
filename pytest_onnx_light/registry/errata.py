"""The official cases that no conforming runtime can be held to as written."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..core.case import Content, DataSet
from ..core.criterion import Criterion
from ..core.element_types import type_of, widen


@dataclass(frozen=True)
class Erratum:
    pattern: str
    reason: str
    instead: str
    criteria: Callable[[DataSet, list[Criterion]], list[Criterion]]

    def amend(self, content: Content) -> Content:
        pairs = zip(content.data_sets, content.criteria, strict=True)
        return replace(content, criteria=[self.criteria(*pair) for pair in pairs])


def _bernoulli(_: DataSet, __: list[Criterion]) -> list[Criterion]:
    return [Criterion(property="bernoulli")]


def _dropout(data: DataSet, _: list[Criterion]) -> list[Criterion]:
    output = Criterion(property="dropout", arguments={"ratio": float(data.inputs[1])})
    # The property holds the mask to the output.
    mask = Criterion(judged=np.zeros(data.outputs[0].shape, bool))
    return [output, mask][: len(data.outputs)]


def _in_range(data: DataSet, criteria: list[Criterion]) -> list[Criterion]:
    x, target = widen(data.inputs[0]), type_of(data.outputs[0])
    return [replace(criteria[0], judged=(x >= target.lowest) & (x <= target.highest))]


def _rounding_of_one(data: DataSet, criteria: list[Criterion]) -> list[Criterion]:
    return [replace(criteria[0], atol=type_of(data.outputs[0]).epsilon)]


def _rounding_of_an_fft(data: DataSet, criteria: list[Criterion]) -> list[Criterion]:
    x = data.inputs[0]
    error = type_of(x).epsilon * np.log2(x.shape[1]) * np.abs(x).max()
    return [replace(criteria[0], atol=float(error))]


def _two_steps(data: DataSet, criteria: list[Criterion]) -> list[Criterion]:
    return [replace(criteria[0], rtol=2 * type_of(data.outputs[0]).epsilon)]


ERRATA = (
    Erratum(
        r"test_bernoulli(_double|_seed)?(_expanded(_ver\d+)?)?",
        "The expected values are numpy's random stream.",
        "Zeros and ones, in plausible numbers.",
        _bernoulli,
    ),
    Erratum(
        r"test_training_dropout(_default)?(_mask)?",
        "The expected mask is numpy's random stream.",
        "Each element is zero or scaled, as the mask says, and plausibly many are kept.",
        _dropout,
    ),
    Erratum(
        r"test_cast(like)?_FLOAT(16)?_to_U?INT[24](_expanded)?",
        "Cast leaves out-of-range floats undefined, and these expected values change with the "
        "version of ml_dtypes.",
        "The elements that are in range.",
        _in_range,
    ),
    Erratum(
        r"test_logsoftmax_small_log_probability_.*_expanded(_ver\d+)?",
        "The expansion takes the logarithm of a sum that rounds to 1, so it cannot reach a "
        "relative tolerance near 0.",
        "The same values, within one rounding of 1 besides.",
        _rounding_of_one,
    ),
    Erratum(
        r"test_dft_inverse(_opset19)?",
        "Where the exact result is 0, the expected values hold the rounding error of one float32 "
        "FFT, 1.9e-7, which is more than the tolerance.",
        "The same values, within one rounding of the largest input for each of log2(n) passes.",
        _rounding_of_an_fft,
    ),
    Erratum(
        r"test_attention_4d_causal_fp16(_expanded)?",
        "The tolerance is one to two steps of float16. With every operator of the expansion "
        "correctly rounded, two elements miss it.",
        "The same values, within twice float16's epsilon.",
        _two_steps,
    ),
)
_ANY = re.compile("|".join(erratum.pattern for erratum in ERRATA))


def find_erratum(name: str) -> Erratum | None:
    if not _ANY.fullmatch(name):
        return None
    return next(erratum for erratum in ERRATA if re.fullmatch(erratum.pattern, name))
