"""What a runtime claims, held against every operator, type and opset in a case's model."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

import onnx
import onnx.inliner

from ..core.case import TestCase
from ..core.element_types import BY_CODE
from ..core.errors import Unsupported
from ..core.functions import is_inferable
from ..core.graphs import inner_type, model_graphs, model_nodes
from ..core.validity import REJECTIONS
from .casefiles.folders import DAMAGED_TAG
from .names import operators_in, tags_of
from .opsets import at_one_of


def _codes(type_: onnx.TypeProto) -> Iterator[int]:
    yield from (type_.tensor_type.elem_type, type_.map_type.key_type)
    if (inner := inner_type(type_)) is not None:
        yield from _codes(inner)


def types_in(model: onnx.ModelProto) -> set[str]:
    """Of its inputs, outputs, constants and intermediate values, in subgraphs too."""
    with contextlib.suppress(*REJECTIONS):
        if is_inferable(model):
            model = onnx.inliner.inline_local_functions(model) if model.functions else model
            model = onnx.shape_inference.infer_shapes(model)
    codes: set[int] = set()
    for graph in model_graphs(model):
        infos = (*graph.input, *graph.output, *graph.value_info)
        codes.update(code for info in infos for code in _codes(info.type))
        codes.update(tensor.data_type for tensor in graph.initializer)
        codes.update(sparse.values.data_type for sparse in graph.sparse_initializer)
    return {BY_CODE[code].name for code in codes if code in BY_CODE}


@dataclass(frozen=True)
class Scope:
    """An empty set claims everything."""

    opsets: frozenset[int] = frozenset()
    ops: frozenset[str] = frozenset()
    dtypes: frozenset[str] = frozenset()
    skip_tags: frozenset[str] = frozenset()

    def may_hold(self, case: TestCase) -> bool:
        """As far as can be told without building the case."""
        return DAMAGED_TAG in case.tags or (
            self.skip_tags.isdisjoint(tags_of(case))
            and (not self.dtypes or self.dtypes.issuperset(case.dtypes))
            and (not self.ops or not case.op_type or case.op_type in self.ops)
            and (not self.ops or "user" in case.tags or self.ops.issuperset(operators_in(case)))
        )

    def _holds_model(self, model: onnx.ModelProto) -> bool:
        used = {node.op_type for node in model_nodes(model)}  # a call of a function is one too
        return (not self.ops or used <= self.ops) and (
            not self.dtypes or types_in(model) <= self.dtypes
        )

    def admit(self, case: TestCase) -> TestCase | None:
        """The case, at an opset in the scope if it must move; or None if it is outside."""
        if not self.may_hold(case):
            return None
        moved = at_one_of(case, self.opsets) if self.opsets else case
        if moved is None or not (self.ops or self.dtypes):
            return moved
        try:
            return moved if self._holds_model(moved.load().model) else None
        except (ValueError, OSError, Unsupported):
            return moved  # which says what is wrong with it when it runs

    def keys_against(self, case: TestCase) -> list[str]:
        """Those of which each alone puts the case outside."""
        return [key for key, value in vars(self).items() if not Scope(**{key: value}).admit(case)]
