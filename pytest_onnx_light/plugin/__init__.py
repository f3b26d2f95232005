"""The pytest plugin. Unless a run asks for the suite, nothing heavy loads."""

from typing import TYPE_CHECKING

import pytest

from .options import add_options, idle_note, is_requested, refuse_misspelt_keys
from .rootdir import is_misleading, start_again
from .startup import lasting, start_a_worker

if TYPE_CHECKING:
    from ..core.contract import Runtime


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> None:
    if is_misleading(early_config):  # conftests and their options are left to the new start
        early_config.known_args_namespace.noconftest = True
        args.clear()


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> int | None:
    return start_again(config) if is_misleading(config) else None


def pytest_configure(config: pytest.Config) -> None:
    refuse_misspelt_keys(config)
    if is_requested(config):
        from ..core.arithmetic import ieee_arithmetic

        start_a_worker(config)
        with lasting("modules"), ieee_arithmetic():
            from .activation import activate

        activate(config)


def pytest_report_header(config: pytest.Config) -> str | None:
    return idle_note(config)


@pytest.fixture(scope="session")
def rt(request: pytest.FixtureRequest) -> "Runtime":
    """The ONNX runtime under test. Override it in a conftest to test your own."""
    from .conftests import runtime_for_own_tests

    return runtime_for_own_tests(request)
