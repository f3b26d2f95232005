"""The pytest plugin. Unless a run asks for the suite, this module is all that loads."""

from typing import TYPE_CHECKING

import pytest

from .options import add_options, is_requested

if TYPE_CHECKING:
    from ..core.contract import Runtime


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser)


def pytest_configure(config: pytest.Config) -> None:
    if is_requested(config):
        from .activation import activate

        activate(config)


@pytest.fixture(scope="session")
def rt(request: pytest.FixtureRequest) -> "Runtime":
    """The ONNX runtime under test. Override it in a conftest to test your own."""
    from ..runtimes.spec import get_runtime

    return get_runtime((request.config.getoption("onnx_runtime") or ["c"])[0])
