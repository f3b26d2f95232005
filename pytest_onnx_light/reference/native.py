"""The compiled extension, and the settings that hold for the whole process."""

import os
from pathlib import Path
from typing import Any

from ..core.errors import ConfigurationError
from .cgroups import cpu_quota, memory_quota

try:
    from . import _native  # type: ignore[attr-defined]
except ImportError as error:
    raise ImportError(
        f"The C runtime is not built in {Path(__file__).parent} ({error}). If that is a source "
        "checkout, it hides the installed package: start Python in another folder, or install "
        "with `pip install -e .`."
    ) from None

ffi: Any = _native.ffi
lib: Any = _native.lib

MAX_RANK: int = lib.OL_MAX_RANK
KERNEL_SETS = ("plain", "baseline", "avx2", "avx512")


def set_threads(count: int) -> None:
    """Set how many threads the C runtime uses; 0 follows the CPU affinity and quota."""
    if count < 0:
        raise ValueError(f"the number of threads cannot be {count}")
    lib.ol_set_threads(min(count, 1 << 16))


def get_threads() -> int:
    return int(lib.ol_get_threads())


def set_kernels(name: str) -> None:
    """Use the best kernels that this CPU runs, up to "plain", "baseline", "avx2" or "avx512"."""
    if name not in KERNEL_SETS:
        raise ConfigurationError(f"kernels must be one of {', '.join(KERNEL_SETS)}, not {name!r}")
    lib.ol_set_isa(KERNEL_SETS.index(name))


def get_kernels() -> str:
    return KERNEL_SETS[int(lib.ol_get_isa())]


def _count_from_environment(name: str) -> int:
    text = os.environ.get(name, "").strip() or "0"
    if not (text.isascii() and text.isdigit()):
        raise ConfigurationError(f"{name} must be a whole number, not {text!r}")
    return int(text)


lib.ol_set_cpu_quota(min(cpu_quota(), 1 << 16))
lib.ol_set_memory_quota(min(memory_quota(), 1 << 62))
set_threads(_count_from_environment("ONNX_LIGHT_THREADS"))
set_kernels(os.environ.get("ONNX_LIGHT_KERNELS", "").strip().lower() or KERNEL_SETS[-1])
lib.ol_set_memory_limit(min(_count_from_environment("ONNX_LIGHT_MEMORY_MB"), 1 << 40) << 20)
