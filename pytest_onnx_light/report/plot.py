"""Benchmark results as a picture: median times, and their ratios to the baseline's."""

import io
from typing import Any

from ..core.errors import ConfigurationError, import_extra
from .results import Report
from .speeds import speeds

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
MOST_INCHES = 200


def figure_class() -> Any:
    return import_extra("matplotlib.figure", "matplotlib", "A plot").Figure


def to_png(report: Report) -> bytes:
    timed = speeds(report)
    if timed is None:
        raise ConfigurationError("there are no timings to plot: run with --onnx-mode=benchmark")
    cases, runtimes = list(timed.medians), timed.runtimes
    height = min(1.8 + len(cases) * (0.12 + 0.11 * len(runtimes)), MOST_INCHES)
    figure = figure_class()(figsize=(11, height), layout="constrained")
    times, ratios = figure.subplots(1, 2, sharey=True)
    thickness = 0.8 / len(runtimes)
    for number, runtime in enumerate(runtimes):
        colour = COLOURS[number % len(COLOURS)]
        rows = [(i, case) for i, case in enumerate(cases) if runtime in timed.medians[case]]
        shift = (number + 0.5) * thickness - 0.4
        mean = timed.geometric_mean(runtime) if number else None
        label = runtime + (f" (geometric mean {mean[0]:.2f})" if mean else "")
        widths = [1e3 * timed.medians[case][runtime] for _, case in rows]
        times.barh([i + shift for i, _ in rows], widths, thickness, color=colour, label=label)
        compared = [
            (i, ratio) for i, case in rows if number and (ratio := timed.ratio(case, runtime))
        ]
        if compared:
            places, values = zip(*compared, strict=True)
            tall = 0.8 / (len(runtimes) - 1)
            middles = [place + (number - 0.5) * tall - 0.4 for place in places]
            bars = ratios.barh(middles, [v - 1 for v in values], tall, left=1, color=colour)
            ratios.bar_label(bars, [f"{v:.2f}" for v in values], padding=3, fontsize=8)
    labels = [case.removeprefix("test_cc_").replace("_benchmark", "") for case in cases]
    times.set_yticks(range(len(cases)), labels, parse_math=False)
    times.set_ylim(len(cases) - 0.5, -0.5)
    times.set_xlabel("median time (ms)")
    ratios.set_xlabel(f"time over {runtimes[0]}'s (left is faster)", parse_math=False)
    ratios.axvline(1, color="black", linewidth=1)
    _log_axis(times, [1e3 * t for row in timed.medians.values() for t in row.values()])
    _log_axis(ratios, [1, *(r for c in cases for name in runtimes if (r := timed.ratio(c, name)))])
    legend = figure.legend(loc="outside upper center", ncols=min(len(runtimes), 3), frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    return picture.getvalue()


def _log_axis(axes: Any, values: list[float]) -> None:
    low, high = min(values) / 1.6, max(values) * 1.6
    axes.set_xscale("log")
    steps = (1, 2, 5) if high / low < 300 else (1,)
    ticks = [step * 10.0**power for power in range(-6, 7) for step in steps]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set_xticks([], minor=True)
    axes.set_xlim(low, high)
    axes.grid(axis="x", color="0.88")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
