"""Prints docs/benchmarks.md's tables: `python tests/speed/tables.py [kernels] [odd] [harness]`.

Nothing else should be running. Each case's own ratio goes to standard error.
"""

import os
import sys
import tempfile
from pathlib import Path

RATIOS = ["Work", "Cases", "Geometric mean", "Slowest", "Aim"]


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def kernels_table():
    import kernels

    print_table(RATIOS, kernels.rows(kernels.measure_benchmarks()))


def odd_shapes_table():
    import kernels

    print_table(RATIOS, kernels.rows(kernels.measure_odd_shapes()))


def harness_table():
    import harness

    with tempfile.TemporaryDirectory() as folder:
        print_table(["What", "Measured", "Aim"], harness.rows(Path(folder)))


if __name__ == "__main__":
    tables = {"kernels": kernels_table, "odd": odd_shapes_table, "harness": harness_table}
    if not tables.keys() >= set(sys.argv[1:]):
        sys.exit(__doc__)
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each start compiles the sources again
    for name in sys.argv[1:] or tables:
        tables[name]()
