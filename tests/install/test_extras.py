"""Without an optional package, its feature says what to install, by that package's own name."""

import sys

import pytest

import pytest_onnx_light as onnx_light


@pytest.fixture
def without(monkeypatch):
    def hide(package):
        for name in {package, *(name for name in sys.modules if name.startswith(f"{package}."))}:
            monkeypatch.setitem(sys.modules, name, None)

    return hide


@pytest.mark.parametrize(
    ("module", "option", "command"),
    [
        ("onnxruntime", "--onnx-runtime=onnxruntime", "pip install onnxruntime"),
        ("openvino", "--onnx-runtime=openvino", "pip install --no-deps openvino"),
        ("tract", "--onnx-runtime=tract", "pip install tract"),
        ("matplotlib", "--onnx-report=plot.png", "pip install matplotlib"),
    ],
)
def test_an_option_stops_the_run_before_it_starts(without, suite, module, option, command):
    without(module)
    result = suite(option, "--onnx-mode=all", "--onnx-op=Abs", "--onnx-in-process")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert command in result.stderr.str()


@pytest.mark.parametrize(
    ("module", "name", "package"),
    [
        ("PIL", "test_image_decoder_decode_png_rgb", "pillow"),
        ("re2", "test_regex_full_match_basic", "google-re2"),
    ],
)
def test_an_operator_is_unsupported(without, module, name, package):
    case = onnx_light.get_test_case(name)
    without(module)
    with pytest.raises(onnx_light.Unsupported, match=f"(?i)pip install {package}$"):
        case.assert_allclose(onnx_light.get_runtime("c"))


def test_a_profile_is_taken_but_not_drawn(without):
    case = onnx_light.get_test_case("test_abs")
    without("matplotlib")
    profile = onnx_light.profile(case.model, *case.data_sets[0].inputs)
    with pytest.raises(ModuleNotFoundError, match="pip install matplotlib"):
        profile.plot()


def test_a_pipeline(without):
    without("skl2onnx")
    with pytest.raises(ModuleNotFoundError, match="pip install skl2onnx"):
        onnx_light.collect_intermediate_steps(None, None)
