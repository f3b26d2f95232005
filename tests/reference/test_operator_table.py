import subprocess
import sys
from pathlib import Path

import onnx
import pytest

from pytest_onnx_light.core.schemas import find_schema, operators, versions
from pytest_onnx_light.reference.kernels import find_kernel

DOCS = Path(__file__).parents[2] / "docs"


def test_every_version_in_force_from_opset_7_has_a_kernel():
    missing = [
        (name, opset)
        for domain, name in operators()
        for opset in {max(version, 1 if domain else 7) for version in versions(domain, name)}
        if not find_kernel(find_schema(domain, name, opset))
    ]
    # Gradient is rewritten into other nodes before any kernel is chosen.
    assert missing == [("Gradient", 1)]


@pytest.mark.parametrize("page", ["operators.md", "findings.md"])
@pytest.mark.slow
def test_generated_pages_are_current(page):
    if not onnx.__version__.startswith("1.24."):
        pytest.skip("the pages describe onnx 1.24")
    command = [sys.executable, str(DOCS / "generate.py"), page]
    assert subprocess.check_output(command, encoding="utf-8") == (DOCS / page).read_text("utf-8")
