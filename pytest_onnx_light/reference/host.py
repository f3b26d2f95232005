"""The operators that the C runtime hands back to Python libraries."""

from collections.abc import Callable
from typing import TypeAlias

from ..core.element_types import Array

HostKernel: TypeAlias = Callable[..., Array]

# By (domain, operator, version): a function that takes the node's attributes as keywords and
# returns the kernel, which takes the node's inputs and returns its one output.
HOST_KERNELS: dict[tuple[str, str, int], Callable[..., HostKernel]] = {}
