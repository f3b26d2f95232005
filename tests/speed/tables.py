"""Prints docs/benchmarks.md's tables: `tests/speed/tables.py [models] [kernels] [odd] [harness]`.

Nothing else should be running. The models are kept in ONNX_LIGHT_MODELS, or else in build/models.
Each case's own ratio goes to standard error.
"""

import os
import sys
import tempfile
from contextlib import redirect_stdout
from itertools import chain
from pathlib import Path

RATIOS = ["Work", "Cases", "Geometric mean", "Slowest"]


def print_table(header, rows):
    for row in chain([header, ["---"] * len(header)], rows):
        print(f"| {' | '.join(row)} |", flush=True)
    print(flush=True)


def models_table():
    import model_zoo
    import whole_models

    folder = Path(os.environ.get("ONNX_LIGHT_MODELS") or Path(__file__).parents[2] / "build/models")
    with redirect_stdout(sys.stderr):  # the exporters print as they go
        for name in model_zoo.MODELS:
            model_zoo.fetch(name, folder)
    print_table(whole_models.HEADER, whole_models.rows(folder))


def kernels_table():
    import single_nodes

    print_table(RATIOS, single_nodes.rows(single_nodes.measure_benchmarks()))


def odd_shapes_table():
    import single_nodes

    print_table(RATIOS, single_nodes.rows(single_nodes.measure_odd_shapes()))


def harness_table():
    import harness

    with tempfile.TemporaryDirectory() as folder:
        print_table(["What", "Measured"], harness.rows(Path(folder)))


if __name__ == "__main__":
    tables = {
        "models": models_table,
        "kernels": kernels_table,
        "odd": odd_shapes_table,
        "harness": harness_table,
    }
    if not tables.keys() >= set(sys.argv[1:]):
        sys.exit(__doc__)
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each start compiles the sources again
    for name in sys.argv[1:] or tables:
        tables[name]()
