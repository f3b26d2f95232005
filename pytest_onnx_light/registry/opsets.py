"""A case at another opset, if its operators mean the same there."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial

import onnx

from ..core.case import Content, TestCase
from ..core.contract import copy_model
from ..core.errors import ConfigurationError, Unsupported
from ..core.graphs import canonical_domain, model_nodes, opsets_of
from ..core.schemas import OLDEST_OPSET, find_schema, newest_opset
from ..core.validity import invalidity
from .casefiles.folders import DAMAGED_TAG
from .names import operators_in


def checked_opset(opset: int) -> int:
    if not OLDEST_OPSET <= opset <= newest_opset(""):
        raise ConfigurationError(
            f"cases can be run at opsets {OLDEST_OPSET} to {newest_opset('')}, not at {opset}"
        )
    return opset


def _keeps_meaning(operator: str, before: int, after: int) -> bool:
    """A later version may allow more, but an earlier one need not allow all that a case does."""
    from ..cases import later_means_the_same  # which imports every family

    old, new = find_schema("", operator, before), find_schema("", operator, after)
    return old is new or bool(old and new and after > before and later_means_the_same(old, new))


def _importing(content: Content, opset: int) -> Content:
    model = copy_model(content.model)
    inner = (imported for function in model.functions for imported in function.opset_import)
    for imported in (*model.opset_import, *inner):
        if not canonical_domain(imported.domain):
            imported.version = opset
    # A runtime that stops at this opset may refuse the IR versions that came after it.
    needed = onnx.helper.find_min_ir_version_for(model.opset_import, ignore_unknown=True)
    model.ir_version = max(needed, min(model.ir_version, 8 if model.functions else 4))
    return replace(content, model=model)


def _rebuilt(case: TestCase, opset: int) -> Content:
    return _importing(case.load(), opset)


def _restamped(case: TestCase, opsets: Iterable[int]) -> Iterator[TestCase]:
    """For a case that comes as a finished model."""
    try:
        content = case.load()
    except (ValueError, OSError, Unsupported):
        yield case  # which says what is wrong with it when it runs
        return
    before = opsets_of(content.model).get("")
    used = {n.op_type for n in model_nodes(content.model) if not canonical_domain(n.domain)}
    for opset in opsets:
        if before in (opset, None):
            yield case
            continue
        means_the_same = all(_keeps_meaning(name, before or 0, opset) for name in used)
        if means_the_same and not invalidity(_importing(content, opset).model):
            own = case.opset if case.domain else opset
            build = partial(_rebuilt, case, opset)
            yield replace(case, build=build, opset=own, at_opset=opset, replan=None)


def at_one_of(case: TestCase, opsets: Collection[int]) -> TestCase | None:
    """The case as it is, if it imports one of them, or else at the nearest that it can."""
    if DAMAGED_TAG in case.tags or (not case.domain and case.opset in opsets):
        return case
    usable = [opset for opset in opsets if OLDEST_OPSET <= opset <= newest_opset("")]
    usable.sort(key=lambda opset: (opset < case.opset, abs(opset - case.opset)))
    if case.replan:
        planned = case.replan(usable)
        return planned and replace(planned, at_opset=planned.opset)
    if not case.domain and case.opset:  # most are settled without being built
        names = operators_in(case)
        usable = [n for n in usable if all(_keeps_meaning(name, case.opset, n) for name in names)]
    return next(_restamped(case, usable), None) if usable else None
