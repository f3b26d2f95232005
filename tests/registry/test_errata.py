import re

import numpy as np
import pytest

from pytest_onnx_light import collect_test_case, get_test_case
from pytest_onnx_light.core.releases import ONNX_RELEASE
from pytest_onnx_light.registry.official import cases as official
from pytest_onnx_light.registry.official.errata import ERRATA
from pytest_onnx_light.registry.official.tags import TAGGINGS


@pytest.fixture(scope="module")
def as_written():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(official, "find_erratum", lambda _: None)
        return {case.name: case for case in official.official_cases()}


def answering(*outputs):
    return lambda *_: outputs


def passes(case, *outputs):
    try:
        case.assert_allclose(answering(*outputs))
    except AssertionError:
        return False
    return True


@pytest.mark.parametrize("erratum", ERRATA, ids=lambda erratum: erratum.pattern)
def test_a_case_with_an_erratum_is_still_judged(erratum, as_written):
    names = [name for name in as_written if re.fullmatch(erratum.pattern, name)]
    if not names and ONNX_RELEASE < (1, 24) and not erratum.mended_in:
        pytest.skip("this release of onnx does not have these cases yet")
    assert names
    if erratum.amend is None:
        assert collect_test_case().keys().isdisjoint(names)
        return
    for case in map(get_test_case, names):
        outputs = case.data_sets[0].outputs
        assert "errata" in case.tags
        assert passes(case, *outputs)
        assert not passes(case, *(np.full(y.shape, -2).astype(y.dtype) for y in outputs))


@pytest.mark.parametrize("name", ["test_dft", "test_dft_inverse"])
def test_a_dft_passes_in_float32_but_not_in_float16(name, as_written):
    case, inverse = get_test_case(name), "inverse" in name
    x = case.data_sets[0].inputs[0]
    signal = x[..., 0] + 1j * x[..., 1] if inverse else x[..., 0]
    angles = (2j if inverse else -2j) * np.pi * (np.outer(range(10), range(10)) % 10) / 10
    z = np.exp(angles.astype(np.complex64)) @ signal / (10 if inverse else 1)
    y = np.stack([z.real, z.imag], axis=-1)
    assert passes(case, y)
    assert not passes(as_written[name], y)
    assert not passes(case, y + np.abs(y).max() * np.float32(2**-11))


@pytest.mark.skipif(ONNX_RELEASE < (1, 24), reason="older releases have other cases in float16")
def test_attention_in_correctly_rounded_steps_needs_its_erratum(as_written):
    def rounded(x):
        return x.astype(np.float16).astype(np.float64)

    name = "test_attention_4d_causal_fp16"
    q, k, v = map(rounded, as_written[name].data_sets[0].inputs)
    root = rounded(np.float64(q.shape[-1]) ** -0.25)
    scores = rounded(rounded(q * root) @ rounded(k * root).swapaxes(-1, -2))
    weights = np.exp(scores) * np.tri(*scores.shape[-2:])
    y = (rounded(weights / weights.sum(-1, keepdims=True)) @ v).astype(np.float16)
    assert passes(get_test_case(name), y)
    assert not passes(as_written[name], y)


def test_an_average_pool_may_count_its_overhang_or_not():
    name = "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"
    case = get_test_case(name)
    x = np.pad(case.data_sets[0].inputs[0][0, 0], (0, 1), constant_values=np.nan).astype(float)
    windows = np.lib.stride_tricks.sliding_window_view(x, (9, 9, 9))[::3, ::3, ::3, ::2, ::2, ::2]
    sums = np.nansum(windows, axis=(3, 4, 5))[None, None]
    assert passes(case, np.float32(sums / 125))
    assert passes(case, np.float32(sums / np.isfinite(windows).sum(axis=(3, 4, 5))))
    assert not passes(case, np.float32(sums / 124))


def test_a_roi_align_may_pool_its_interpolated_samples(as_written):
    case = get_test_case("test_roialign_mode_max")
    x, rois, _ = case.data_sets[0].inputs

    def samples(image, start, end):
        places = start + (np.arange(10) + 0.5) * (end - start) / 10
        return np.array([np.interp(places, range(10), row) for row in image]).T

    grids = [samples(samples(x[0, 0], x1, x2), y1, y2) for x1, y1, x2, y2 in rois]
    bins = np.float32(grids).reshape(3, 1, 5, 2, 5, 2)
    assert passes(case, bins.max((3, 5)))
    assert not passes(as_written[case.name], bins.max((3, 5)))
    assert not passes(case, bins.mean((3, 5)))


@pytest.mark.skipif(ONNX_RELEASE != (1, 24), reason="the names are those of one onnx")
@pytest.mark.parametrize("tagging", TAGGINGS, ids=lambda tagging: tagging.pattern.pattern[:40])
def test_a_tagging_reaches_its_cases(tagging, as_written):
    names = list(filter(tagging.pattern.fullmatch, as_written))
    assert names
    assert all(tagging.tag in get_test_case(name).tags for name in names)
