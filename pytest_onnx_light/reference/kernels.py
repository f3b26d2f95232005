"""Which kernel runs which version of which operator."""

from collections import defaultdict
from functools import cache
from typing import Any

from ..core.schemas import Schema
from .host import HOST_KERNELS
from .native import ffi, lib


@cache
def _registered() -> dict[tuple[str, str], list[Any]]:
    kernels = defaultdict(list)
    index = 0
    while kernel := lib.ol_kernel_at(index):
        domain = ffi.string(kernel.domain).decode() if kernel.domain else ""
        kernels[domain, ffi.string(kernel.name).decode()].append(kernel)
        index += 1
    return dict(kernels)


@cache
def find_kernel(schema: Schema) -> Any:
    """The C kernel for a schema, or None."""
    if (schema.domain, schema.name, schema.version) in HOST_KERNELS:
        return lib.ol_host_kernel()
    candidates = _registered().get((schema.domain, schema.name), ())
    return next((k for k in candidates if k.first <= schema.version <= k.last), None)
