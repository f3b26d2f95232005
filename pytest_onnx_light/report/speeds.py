"""Benchmarks side by side, with enough of their spread to tell a difference from noise."""

import statistics
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from ..core.pretty import duration
from .results import Report, Result

LEAST_ROUNDS = 4  # for quartiles


@dataclass(frozen=True)
class Timing:
    median: float  # seconds
    rounds: int
    noise: float | None  # half the interquartile range, if there were enough rounds

    @classmethod
    def of(cls, result: Result) -> "Timing | None":
        stats = result.benchmark or {}
        if not stats.get("median"):
            return None
        rounds, iqr = stats.get("rounds", 0), stats.get("iqr")
        noise = iqr / 2 if iqr is not None and rounds >= LEAST_ROUNDS else None
        return cls(stats["median"], rounds, noise)

    @property
    def text(self) -> str:
        return duration(self.median)

    @property
    def spread(self) -> str:
        parts = [] if self.noise is None else [f"+-{self.noise / self.median:.0%}"]
        parts += [f"({self.rounds} round{'s' * (self.rounds != 1)})"] if self.rounds else []
        return " ".join(parts)

    def differs_from(self, other: "Timing") -> bool:
        if self.noise is None or other.noise is None:
            return False
        return abs(self.median - other.median) > self.noise + other.noise


@dataclass(frozen=True)
class Speeds:
    runtimes: list[str]  # the first is the baseline
    timings: dict[str, dict[str, Timing]]  # by case and then runtime

    @cached_property
    def medians(self) -> dict[str, dict[str, float]]:
        return {case: {n: t.median for n, t in row.items()} for case, row in self.timings.items()}

    def ratio(self, case: str, runtime: str) -> float | None:
        """Its time over the baseline's."""
        base, time = (self.timings[case].get(name) for name in (self.runtimes[0], runtime))
        return time.median / base.median if base and time else None

    def geometric_mean(self, runtime: str) -> tuple[float, int] | None:
        ratios = [ratio for case in self.timings if (ratio := self.ratio(case, runtime))]
        return (statistics.geometric_mean(ratios), len(ratios)) if ratios else None

    def _ratio_text(self, case: str, runtime: str) -> str:
        if not (ratio := self.ratio(case, runtime)):
            return "-"
        times = self.timings[case]
        return f"{'' if times[runtime].differs_from(times[self.runtimes[0]]) else '~'}{ratio:.2f}"

    def table(self) -> list[list[str]]:
        """The slowest first, by the second runtime's ratio."""
        base, *others = self.runtimes
        rows = [["case", *self.runtimes, *(f"{name} / {base}" for name in others)]]
        second = (others or [base])[0]
        for case in sorted(self.timings, key=lambda case: -(self.ratio(case, second) or 0)):
            times = [self.timings[case].get(name) for name in self.runtimes]
            cells = [f"{time.text} {time.spread}".strip() if time else "-" for time in times]
            rows.append([case, *cells, *(self._ratio_text(case, name) for name in others)])
        if others:
            means = [f"{m[0]:.2f}" if (m := self.geometric_mean(name)) else "-" for name in others]
            rows.append(["geometric mean", *[""] * len(self.runtimes), *means])
        return rows


LEGEND = "+- is half the interquartile range, and ~ marks a ratio that is within noise"


def speeds(report: Report) -> Speeds | None:
    timings: dict[str, dict[str, Timing]] = defaultdict(dict)
    for result in sorted(report.results, key=lambda result: result.label):
        if time := Timing.of(result):
            timings[result.label][result.runtime] = time
    timed = {name for times in timings.values() for name in times}
    return Speeds([n for n in report.runtimes if n in timed], dict(timings)) if timings else None


def preparation_notes(report: Report) -> list[str]:
    names = {r.runtime for r in report.results if (r.benchmark or {}).get("preparation_timed")}
    return [
        f"{name} has no prepare(), so its times include loading the model" for name in sorted(names)
    ]
