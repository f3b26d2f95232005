"""The official cases of the installed onnx, through a cache."""

import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx

from ...core import element_types
from ...core.cache import cached_bytes, digest
from ...core.case import Content, TestCase
from ...core.element_types import BFLOAT16
from ...core.errors import describe_exit
from .archive import read_archive, read_record
from .errata import Erratum, find_erratum
from .tags import find_taggings

BFLOAT16_RTOL = 2**-6  # the least that ONNX's own runner allows for that type
_WRITERS = (
    "official/upstream.py",
    "official/archive.py",
    "casefiles/facts.py",
    "casefiles/value_files.py",
)


def cache_name() -> str:
    # The expected values are computed on import, with these packages.
    versions = onnx.__version__, np.__version__, ml_dtypes.__version__, bool(find_spec("PIL"))
    return f"official-{onnx.__version__}-{digest(versions)}"


def _cache_key() -> str:
    sources = [(Path(__file__).parents[1] / name).read_bytes() for name in _WRITERS]
    return digest(sources, element_types.ELEMENT_TYPES)


def _generate() -> bytes:
    # With our own search path, the child imports the same packages as this process.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    command = [sys.executable, "-P", "-m", f"{__package__}.upstream"]
    child = subprocess.run(command, env=environment, capture_output=True, check=False)
    if child.returncode:
        raise RuntimeError(
            f"the process that loads the official cases of onnx {onnx.__version__} "
            f"{describe_exit(child.returncode)}\n{child.stderr.decode(errors='replace')[-2000:]}"
        )
    return child.stdout


def _build(record: memoryview, erratum: Erratum | None) -> Content:
    content = read_record(record)
    for data, row in zip(content.data_sets, content.criteria, strict=True):
        for position, output in enumerate(data.outputs):
            if isinstance(output, np.ndarray) and output.dtype == BFLOAT16.dtype:
                row[position] = replace(row[position], rtol=max(row[position].rtol, BFLOAT16_RTOL))
    return erratum.amend(content) if erratum and erratum.amend else content


def official_cases() -> Iterator[TestCase]:
    for facts, record in read_archive(cached_bytes(cache_name(), _cache_key(), _generate)):
        erratum = find_erratum(facts["name"])
        if erratum and not erratum.amend:
            continue
        marks = {"official": True, "expanded": "_expanded" in facts["name"], "errata": erratum}
        tags = frozenset(tag for tag, applies in marks.items() if applies)
        tags |= {tagging.tag for tagging in find_taggings(facts["name"])}
        yield TestCase(build=partial(_build, record, erratum), tags=tags, **facts)
