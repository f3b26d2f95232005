"""The order of the rewrites."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from ...core.element_types import Array
from ..program import Program
from .attention import fuse_attention
from .codes import keep_codes
from .draft import Draft
from .folding import evaluate, fold_constants, fold_deferred, fold_reshapes
from .followers import take_followers
from .formulas import fuse_gelus, fuse_layer_normalizations
from .layout import cancel_transposes
from .products import Products

_LARGE = 1 << 16  # elements of a constant that is worth packing even for a single node


class Rewritten(NamedTuple):
    """A program with the same outputs, for the same initializers. Its inner values are its own."""

    program: Program
    # The initializers that it holds packed, and that the original program no longer has.
    unpackers: dict[int, Callable[[], Array]]


def rewrite(program: Program, shapes: Mapping[int, tuple[int, ...]]) -> Rewritten | None:
    """None if nothing would change. `shapes` are those of the inputs that can have only one."""
    if len(program.main.steps) < 2 and all(v.size < _LARGE for v in program.constants.values()):
        return None
    draft = Draft(program, dict(program.constants), evaluate)
    products = Products(draft)
    with np.errstate(all="ignore"):  # rewrites test their factors afterwards
        fold_constants(draft, shapes)
        fold_reshapes(draft)
        fuse_gelus(draft)
        fuse_layer_normalizations(draft)
        fuse_attention(draft)
        products.fuse()
        cancel_transposes(draft)
        take_followers(draft)
        keep_codes(draft)
        fold_deferred(draft)
        return Rewritten(draft.finish(), products.unpackers) if draft.changed else None
