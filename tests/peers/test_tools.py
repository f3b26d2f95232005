"""Each fault that the manual lists for an optimiser or a shape inference is still there."""

from pathlib import Path

import pytest

from pytest_onnx_light.expectations.reading import read_expectations

FILES = sorted(Path(__file__).with_name("tools").glob("*.toml"))


@pytest.mark.slow
@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_a_tools_known_faults(suite, file):
    pytest.importorskip(file.stem.partition("-")[0])
    names = [name for entry in read_expectations(file).entries for name in entry.cases]
    ids = [f"onnx::test_node[{name}]" for name in names if "*" not in name]
    subject = f"--onnx-{'shapes' if file.stem == 'onnx' else 'pass'}={file.stem}"
    result = suite(*ids, subject, f"--onnx-expect={file}")
    assert (result.ret, len(result.outcomes)) == (0, len(ids))
    assert "pass" not in result.outcomes.values()
