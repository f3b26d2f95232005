"""The options of a run, checked before anything runs."""

import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from ..core.case import TestMode
from ..core.errors import ConfigurationError
from ..core.files import name_as_text
from ..core.ids import PREFIX, pasted_id
from ..expectations.entries import Expectations, read_expectations
from ..registry.selection import Selection, parse_shard
from ..report.writing import check_destination, check_writable
from ..verdict.worker import checked_timeout


@dataclass(frozen=True)
class Settings:
    specs: list[str]
    only: bool
    modes: list[TestMode]
    pasted: list[str]  # ids of the suite's items, given as arguments
    paths: list[str]  # the other arguments
    selection: Selection
    folders: list[Path]
    form: str
    thorough: bool
    expect_file: Path | None
    expectations: Expectations | None
    update: bool
    timeout: float | None  # in a worker
    given_timeout: float | None
    debugging: bool
    in_process: str  # why, if so
    explain: bool
    reports: list[Path]

    @property
    def local_timeout(self) -> float | None:
        """In pytest's own process there is one only if it was asked for."""
        return None if self.debugging else self.given_timeout

    @property
    def names(self) -> list[str]:
        """Of `specs`. A command goes by its program, if that tells it from the others."""
        short = [spec.split(" {")[0] if spec.startswith("cmd:") else spec for spec in self.specs]
        pairs = zip(short, self.specs, strict=True)
        return [name_as_text(name if short.count(name) == 1 else spec) for name, spec in pairs]


def _modes(config: pytest.Config, pasted: list[str]) -> list[TestMode]:
    if pasted:
        return [
            mode for mode in TestMode if any(p.startswith(f"{PREFIX}test_{mode}") for p in pasted)
        ]
    only_benchmarks = config.getoption("benchmark_only", False)
    name = config.getoption("onnx_mode") or ("benchmark" if only_benchmarks else "node")
    return list(TestMode) if name == "all" else [TestMode(name)]


def read_settings(config: pytest.Config) -> Settings:
    option = config.option

    def path(text: str) -> Path:
        return Path(os.path.normpath(config.invocation_params.dir / Path(text).expanduser()))

    pasted = [found for word in config.args if (found := pasted_id(name_as_text(word)))]
    by_hand = config.args if config.args_source is pytest.Config.ArgsSource.ARGS else []
    modes = _modes(config, pasted)
    if TestMode.BENCHMARK in modes and not hasattr(option, "benchmark_only"):
        raise ConfigurationError("benchmark mode needs the plugin pytest-benchmark, which is off")
    if option.onnx_shard is not None:
        parse_shard(option.onnx_shard)
    expect_file = None if option.onnx_expect is None else path(option.onnx_expect)
    if update := bool(option.onnx_update_expect):
        if expect_file is None:
            raise ConfigurationError("--onnx-update-expect needs --onnx-expect FILE")
        check_writable(expect_file)
    reports = [path(text) for text in option.onnx_report or ()]
    for report in reports:
        check_destination(report)
        if report.suffix.lower() == ".png" and TestMode.BENCHMARK not in modes:
            raise ConfigurationError(
                f"{report.name} is a plot of timings: add --onnx-mode=benchmark"
            )
    debugging = config.getoption("usepdb", False) or config.getoption("trace", False)
    filters = (
        option.onnx_op,
        option.onnx_dtype,
        option.onnx_opset,
        option.onnx_tag,
        option.onnx_skip_tag,
    )
    ops, dtypes, opsets, tags, skip_tags = (values or () for values in filters)
    return Settings(
        specs=list(dict.fromkeys(option.onnx_runtime or ())),
        only=bool(option.onnx_only) or len(pasted) == len(config.args) > 0,
        modes=modes,
        pasted=pasted,
        paths=[argument for argument in by_hand if not pasted_id(argument)],
        selection=Selection(ops, dtypes, opsets, tags, skip_tags, option.onnx_shard),
        folders=[path(text) for text in option.onnx_cases or ()],
        form=option.onnx_form or "given",
        thorough=bool(option.onnx_thorough),
        expect_file=expect_file,
        expectations=read_expectations(expect_file, missing_ok=update) if expect_file else None,
        update=update,
        timeout=checked_timeout(option.onnx_timeout),
        given_timeout=option.onnx_timeout,
        debugging=debugging,
        in_process="--pdb" if debugging else "--onnx-in-process" if option.onnx_in_process else "",
        explain=bool(option.onnx_explain),
        reports=reports,
    )
