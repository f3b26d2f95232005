"""Containers' limits, and the floating-point mode of the calling thread."""

import ctypes
import ctypes.util
import platform
import subprocess
import sys

import pytest

from pytest_onnx_light.reference import native
from pytest_onnx_light.reference.cgroups import cpu_quota, memory_quota
from pytest_onnx_light.reference.native import lib

V1 = "5:memory:/docker/abc\n4:cpu,cpuacct:/docker/abc\n1:name=systemd:/docker/abc\n"


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        (None, {}, (0, 0)),
        ("0::/\n", {"cpu.max": "max 100000\n", "memory.max": "max\n"}, (0, 0)),
        ("0::/\n", {"cpu.max": "150000 100000\n", "memory.max": "4096\n"}, (2, 4096)),
        (
            "0::/pod/job\n",
            {"pod/cpu.max": "50000 100000", "pod/job/cpu.max": "400000 100000"}
            | {"pod/memory.max": "9000", "pod/job/memory.max": "8000", "other/memory.max": "1"},
            (1, 8000),
        ),
        (
            V1,
            {"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}
            | {"memory/memory.limit_in_bytes": "4096"},
            (3, 4096),
        ),
        (V1, {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, (0, 0)),
    ],
)
def test_quotas_are_read_from_the_cgroup(tmp_path, groups, files, expected):
    texts = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (texts | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert (cpu_quota(tmp_path), memory_quota(tmp_path)) == expected


def test_defaults_follow_the_quotas():
    threads, limit = native.get_threads(), lib.ol_get_memory_limit()
    try:
        lib.ol_set_cpu_quota(1)
        lib.ol_set_memory_quota(4 << 20)
        native.set_threads(0)
        assert (native.get_threads(), lib.ol_get_memory_limit()) == (1, 3 << 20)
        native.set_threads(3)
        assert native.get_threads() == 3
    finally:
        lib.ol_set_cpu_quota(cpu_quota())
        lib.ol_set_memory_quota(memory_quota())
        lib.ol_set_memory_limit(limit)
        native.set_threads(threads)


# In a process of its own, where this run is the one that starts the workers.
ROUNDING_UPWARD = """
import ctypes, sys
import numpy as np, onnx
from pytest_onnx_light import ReferenceEvaluator, set_threads

libm, upward = ctypes.CDLL(sys.argv[1]), int(sys.argv[2])
model = onnx.parser.parse_model('<opset_import: ["": 21]> g (a, b) => (y) { y = Add(a, b) }')
run, one, tiny = ReferenceEvaluator(model).run_in_order, np.ones(1 << 22, "f"), np.float32(1e-20)
set_threads(3)
libm.fesetround(upward)
[first] = run(one, tiny)
assert (one + tiny > 1).all(), "the caller's mode was not given back"
libm.fesetround(0)
assert (first == 1).all() and (run(one, tiny)[0] == 1).all()
"""


def test_results_do_not_depend_on_the_callers_rounding():
    upward = {"x86_64": 0x800, "aarch64": 0x400000, "arm64": 0x400000}[platform.machine()]
    command = [
        sys.executable,
        "-P",
        "-c",
        ROUNDING_UPWARD,
        ctypes.util.find_library("m"),
        str(upward),
    ]
    subprocess.run(command, check=True)
