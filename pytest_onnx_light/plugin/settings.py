"""The options of a run, checked before anything runs."""

from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path

import pytest

from ..core.case import TestCase, TestMode
from ..core.errors import ConfigurationError
from ..core.files import name_as_text
from ..core.ids import PREFIX, pasted_id
from ..expectations.entries import Expectations
from ..expectations.reading import read_expectations
from ..registry.generated import generated_by_options, generated_named_in
from ..registry.opsets import checked_opset
from ..registry.selection import Selection, cases_with_folders, parse_shard
from ..report.writing import check_destination, check_writable
from ..verdict.worker import checked_timeout
from .options import home_of, is_given, option, path_of


@dataclass(frozen=True)
class Settings:
    specs: list[str]
    passes: list[str]
    shapes: list[str]
    homes: dict[str, Path]  # by kind of subject: the ini file's folder, if the specs are from afar
    only: bool
    modes: list[TestMode]
    pasted: list[str]  # ids of the suite's items, given as arguments
    paths: list[str]  # the other arguments
    selection: Selection
    folders: list[Path]
    form: str
    at_opset: int  # 0 for none
    thorough: bool
    generated: list[TestCase]  # by count, and those that a pasted id or -k names
    generation: str  # their count and seed, if there is a count
    expect_file: Path | None
    update: bool
    timeout: float | None  # in a worker
    given_timeout: float | None
    debugging: bool
    in_process: str  # why, if so
    explain: bool
    reports: list[Path]

    def cases(self, mode: TestMode, thorough: bool = False) -> list[TestCase]:
        """All that the run selects from; with `thorough`, of that tier whatever the options."""
        return cases_with_folders(mode, thorough or self.thorough, self.folders, self.generated)

    def users_cases(self) -> list[TestCase]:
        found = (cases_with_folders(mode, False, self.folders) for mode in TestMode)
        return [case for cases in found for case in cases if "user" in case.tags]

    @cached_property
    def expectations(self) -> Expectations | None:
        """Read once the conftests have registered their cases, whose tags the file may name."""
        file = self.expect_file
        return read_expectations(file, self.update, cache(self.users_cases)) if file else None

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

    @property
    def subject_names(self) -> list[str]:
        """One function may be named both as a pass and as a shape inference."""
        shapes = [f"{spec} (shapes)" if spec in self.passes else spec for spec in self.shapes]
        return [*self.passes, *shapes] or self.names

    def kind_of(self, subject_name: str) -> str:
        return "pass" if subject_name in self.passes else "shapes" if self.shapes else "runtime"


def _modes(config: pytest.Config, pasted: list[str]) -> list[TestMode]:
    if pasted:
        return [
            mode for mode in TestMode if any(p.startswith(f"{PREFIX}test_{mode}") for p in pasted)
        ]
    only_benchmarks = config.getoption("benchmark_only", False)
    name = option(config, "mode") or ("benchmark" if only_benchmarks else "node")
    return list(TestMode) if name == "all" else [TestMode(name)]


def read_settings(config: pytest.Config) -> Settings:
    value, path = partial(option, config), partial(path_of, config)
    pasted = [found for word in config.args if (found := pasted_id(name_as_text(word)))]
    by_hand = config.args if config.args_source is pytest.Config.ArgsSource.ARGS else []
    modes = _modes(config, pasted)
    if TestMode.BENCHMARK in modes and not hasattr(config.option, "benchmark_only"):
        raise ConfigurationError("benchmark mode needs the plugin pytest-benchmark, which is off")
    if (shard := value("shard")) is not None:
        parse_shard(shard)
    expect_file = None if value("expect") is None else path("expect", value("expect"))
    if update := bool(value("update-expect")):
        if expect_file is None:
            raise ConfigurationError("--onnx-update-expect needs --onnx-expect FILE")
        check_writable(expect_file)
    reports = [path("report", text) for text in value("report") or ()]
    for report in reports:
        check_destination(report)
        if report.suffix.lower() == ".png" and TestMode.BENCHMARK not in modes:
            raise ConfigurationError(
                f"{report.name} is a plot of timings: add --onnx-mode=benchmark"
            )
    debugging = config.getoption("usepdb", False) or config.getoption("trace", False)
    specs = {kind: list(dict.fromkeys(value(kind) or ())) for kind in ("runtime", "pass", "shapes")}
    if (specs["pass"] or specs["shapes"]) and TestMode.BENCHMARK in modes:
        raise ConfigurationError("passes and shape inferences have no benchmark mode")
    if specs["pass"] and specs["runtime"][1:]:
        raise ConfigurationError("a pass's results run on one runtime: name only one")
    if specs["shapes"] and not specs["pass"] and is_given(config, "runtime"):
        raise ConfigurationError(
            "a run of shape inferences uses no runtime, so --onnx-runtime would not be tested"
        )
    if value("generate") and TestMode.NODE not in modes and is_given(config, "generate"):
        raise ConfigurationError("generated cases have no benchmark mode")
    homes = {kind: home_of(config, kind) for kind in specs if specs[kind]}
    return Settings(
        specs=specs["runtime"],
        passes=specs["pass"],
        shapes=specs["shapes"],
        homes={kind: home for kind, home in homes.items() if home != config.invocation_params.dir},
        only=bool(value("only")) or len(pasted) == len(config.args) > 0,
        modes=modes,
        pasted=pasted,
        paths=[argument for argument in by_hand if not pasted_id(argument)],
        selection=Selection.by_options(value),
        folders=[path("cases", text) for text in value("cases") or ()],
        form=value("form") or "given",
        at_opset=0 if value("at-opset") is None else checked_opset(value("at-opset")),
        thorough=bool(value("thorough")),
        generated=[
            *generated_by_options(value("generate"), value("seed")),
            *generated_named_in([*pasted, config.getoption("keyword")]),
        ],
        generation=f"{value('generate')},{value('seed') or 0}" if value("generate") else "",
        expect_file=expect_file,
        update=update,
        timeout=checked_timeout(value("timeout")),
        given_timeout=value("timeout"),
        debugging=debugging,
        in_process="--pdb" if debugging else "--onnx-in-process" if value("in-process") else "",
        explain=bool(value("explain")),
        reports=reports,
    )
