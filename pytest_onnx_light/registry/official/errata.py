"""The official cases that no conforming runtime can be held to as written."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ...core.case import Content
from ...core.releases import ONNX_RELEASE
from . import amendments

EXPANDED = r"_expanded(_ver\d+)?"


@dataclass(frozen=True)
class Erratum:
    pattern: str
    reason: str
    instead: str
    amend: Callable[[Content], Content] | None  # None if nothing can be judged: it is not collected
    mended_in: tuple[int, int] | None = None  # the first release of onnx that does not need it


_ERRATA = (
    Erratum(
        rf"test_bernoulli(_double|_seed)?({EXPANDED})?",
        "The expected values are numpy's random stream.",
        "Zeros and ones, in plausible numbers.",
        amendments.bernoulli,
    ),
    Erratum(
        r"test_training_dropout(_default)?(_mask)?",
        "The expected mask is numpy's random stream.",
        "Each element is zero or scaled, as the mask says, and plausibly many are kept.",
        amendments.dropout,
    ),
    Erratum(
        rf"test_cast(like)?_FLOAT(16)?_to_U?INT[24]({EXPANDED})?",
        "Cast leaves out-of-range floats undefined, and these expected values change with the "
        "version of ml_dtypes.",
        "The elements that are in range.",
        amendments.in_range,
    ),
    Erratum(
        rf"test_logsoftmax_small_log_probability_.*{EXPANDED}",
        "The expansion takes the logarithm of a sum that rounds to 1, so it cannot reach a "
        "relative tolerance near 0.",
        "The same values, within one rounding of 1 besides.",
        amendments.rounding_of_one,
    ),
    Erratum(
        r"test_dft(_axis|_inverse|_i?rfft)?(_opset19)?",
        "Where terms of up to 99 cancel to 0, the tolerance is 1e-7: far less than their rounding "
        "in float32. The inverse's own expected values are off by 1.9e-7 there.",
        "The same values, within one rounding of the largest for each of log2(n) passes.",
        amendments.rounding_of_an_fft,
    ),
    Erratum(
        rf"test_attention_4d_causal_fp16({EXPANDED})?",
        "The tolerance is one to two steps of float16. The function body, with each of its "
        "operators correctly rounded, misses it in two elements.",
        "The same values, within twice float16's epsilon.",
        amendments.two_epsilons,
    ),
    Erratum(
        r"test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True",
        "The text does not say whether the overhang of ceil_mode counts in the divisor. It counts "
        "in the expected values of onnx 1.24, and not in those before.",
        "Either divisor.",
        amendments.either_divisor,
    ),
    Erratum(
        r"test_roialign_mode_max",
        "It expects the greatest weighted corner of a bin's samples. By the text a sample's value "
        "is interpolated, and so is the sum of its four.",
        "Either that, or the greatest interpolated value.",
        amendments.greatest_sample,
    ),
    Erratum(
        r"test_l2normalization_axis_0",
        "It expects NaN where the norm is 0. This release's text is silent, and later ones say 0.",
        "Either NaN or 0 there.",
        amendments.zero_for_nan,
        mended_in=(1, 21),
    ),
    Erratum(
        r"test_adam_multiple",
        "The expected values take epsilon as 0.01, but the node leaves it at its default.",
        "The same values, from a node that sets epsilon.",
        partial(amendments.with_attribute, "epsilon", 0.01),
        mended_in=(1, 22),
    ),
    Erratum(
        r"test_qlinearmatmul_[23]D_int8_float(16|32)",
        "The expected values wrap around, where the text saturates.",
        "The limits of int8 there.",
        amendments.saturated_product,
        mended_in=(1, 22),
    ),
    Erratum(
        r"test_attention_[34]d(_with_past_and_present|_with)_qk_matmul_bias(_[34]d_mask)?(_causal)?",
        "Mode 1 of qk_matmul_output holds the mask in this release's text, and not in later ones.",
        "The same values in mode 2, which without a softcap holds the mask in both texts.",
        partial(amendments.with_attribute, "qk_matmul_output_mode", 2),
        mended_in=(1, 22),
    ),
    Erratum(
        r"test_attention_(3d_with_past_and_present|4d_with)_qk_matmul_softcap",
        "This release's text adds the mask before the softcap, and later ones after it, in the "
        "same version of the operator.",
        "Nothing, since the two texts agree on no computed element.",
        None,
        mended_in=(1, 22),
    ),
    Erratum(
        r"test_maxunpool_export_with_output_shape",
        "The indices count in a 4 by 4 tensor, but by the text they are MaxPool's, which count in "
        "the 5 by 5 one that is to be restored.",
        "The same output, from indices that count in it.",
        amendments.indices_into_the_output,
        mended_in=(1, 24),
    ),
    Erratum(
        r"test_resize_downsample_scales_(linear|cubic)_align_corners",
        "The expected values take length_resized as the length times the scale, 2.4 or 3.2. By the "
        "text it is the length of the resized tensor.",
        "The values at the text's coordinates, which run from corner to corner.",
        amendments.from_corner_to_corner,
        mended_in=(1, 24),
    ),
)
ERRATA = tuple(e for e in _ERRATA if e.mended_in is None or e.mended_in > ONNX_RELEASE)
_ANY = re.compile("|".join(erratum.pattern for erratum in ERRATA))


def find_erratum(name: str) -> Erratum | None:
    if not _ANY.fullmatch(name):
        return None
    return next(erratum for erratum in ERRATA if re.fullmatch(erratum.pattern, name))
