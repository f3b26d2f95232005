"""Inputs for a model that comes without any."""

from collections.abc import Mapping

import numpy as np
import onnx

from ..core.draws import Draws
from ..core.graphs import declared_element_type, declared_shape, fed_inputs, inner_type
from ..core.rounding import narrow
from ..core.values import Value

UNKNOWN_SIZE = 3


def _seeded(type_: onnx.TypeProto, name: str, sizes: Mapping[str, int], draws: Draws) -> Value:
    inner, element = inner_type(type_), declared_element_type(type_)
    if element is None or type_.HasField("map_type"):
        raise ValueError(f"input {name!r} has no type from which a value can be made")
    if inner is not None:
        items = [_seeded(inner, name, sizes, draws) for _ in range(2)]
        return items if type_.HasField("sequence_type") else items[0]
    declared = declared_shape(type_)
    dims = [None] if declared is None else declared
    shape = [d if isinstance(d, int) else sizes.get(str(d), UNKNOWN_SIZE) for d in dims]
    if element.kind == "string":
        return draws.choice(shape, np.array(["ash", "elm", "oak"], object))
    if element.is_inexact:
        return narrow(draws.uniform(shape, max(element.lowest, -1), 1), element)
    # Zero and one are valid as indices, masks and token ids alike.
    values = draws.integers(shape, 0, 1) if shape else np.array(1)
    return narrow(values, element)


def seeded_inputs(
    model: onnx.ModelProto, sizes: Mapping[str, int] | None = None, seed: int = 0
) -> list[Value]:
    """`sizes` gives symbolic dimensions by name; the others are 3."""
    return [
        _seeded(info.type, info.name, sizes or {}, Draws(f"{info.name}/{seed}"))
        for info in fed_inputs(model.graph)
    ]
