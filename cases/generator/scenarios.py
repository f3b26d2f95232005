"""A node of any operator that has a record: one of its scenarios, at the sizes of this graph."""

import math
from copy import copy
from functools import cache

import numpy as np
import onnx

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import ElementType
from pytest_onnx_light.core.releases import ONNX_RELEASE
from pytest_onnx_light.core.schemas import TENSOR, find_schema

from ..drafting.builder import Source, Unfit
from ..drafting.sketch import ML, Term
from ..evaluator import Estimate
from ..sweep import Context, Data, Operand, Values
from ..sweep.binding import Binding, Fit, fit
from ..sweep.building import make_attribute, output_positions
from ..sweep.records import RECORDS, USER
from ..sweep.scenario import Record, Scenario
from .grower import Grower

# Random values have no oracle to chain, and the patterns bring their own subgraphs and sequences.
_LEFT_OUT = {"random", "control", "sequence", "training", "text", USER}
# Those that most runtimes can take and give.
_COMMON = {t.FLOAT32, t.FLOAT16, t.INT64, t.INT32, t.INT8, t.UINT8, t.BOOL}
_MOST_DRAWN = 5000  # elements of an operand in a scenario


@cache
def _records() -> list[Record]:
    found = (r for _, r in sorted(RECORDS.items()) if r.domain in ("", ML))
    return [record for record in found if record.family not in _LEFT_OUT]


def _is_ordinary(scenario: Scenario) -> bool:
    """Is the record's own oracle all that it rests on?"""
    special = scenario.oracle or scenario.accuracy or scenario.captured or scenario.tags
    return not special and scenario.known_shapes and scenario.release <= ONNX_RELEASE


def _suits(operand: Operand | None) -> bool:
    small = not isinstance(operand, Data) or 0 < math.prod(operand.shape) <= _MOST_DRAWN
    return operand is None or (operand.form == TENSOR and small)


@cache
def _fits(domain: str, name: str, opset: int) -> list[Fit]:
    record, schema = RECORDS[domain, name], find_schema(domain, name, opset)
    if not schema or schema.native.deprecated:
        return []
    scenarios = (s for s in record.scenarios if _is_ordinary(s) and s.opset <= opset)
    fits = filter(None, (fit(record, scenario, schema) for scenario in scenarios))
    return [fitted for fitted in fits if all(map(_suits, fitted.inputs))]


def _binding(g: Grower, fitted: Fit) -> Binding:
    """With the type of the current value, if the scenario can have it."""
    bindings = [
        binding
        for binding in (*fitted.requested(), *fitted.swept())
        if _COMMON.union([g.type]).issuperset(binding.values())
        and not fitted.scenario.tags_in(binding, fitted.schema.version)
    ]
    if not bindings:
        raise Unfit("it has no ordinary types")
    wanted = g.current.known.type if g.current else g.type
    alike = [binding for binding in bindings if next(iter(binding.values()), None) is wanted]
    if alike and g.dice.chance(0.9):
        return alike[0] if g.dice.chance(0.7) else g.dice.choice(alike)
    return g.dice.choice(bindings)


def _resized(g: Grower, fitted: Fit) -> list[Operand | None]:
    """Its operands, with other sizes for those of the first. Sizes that were equal stay so."""
    operands = list(fitted.inputs)
    drawn = {i: x for i, x in enumerate(operands) if type(x) is Data}
    # A recipe of another kind may be made for the sizes that the scenario has.
    if 0 not in drawn or any(isinstance(x, Data) and type(x) is not Data for x in operands):
        return operands
    old = drawn[0].shape
    if not old or g.dice.chance(0.15):
        return operands
    new = g.sizes(len(old))
    any_rank = len(operands) == 1 and fitted.record.family == "math"
    if g.current and any_rank:
        new = g.current.shape
    # An oracle would broadcast a size of 1 against lists and constants made for another.
    scalars = all(isinstance(value, int | float | str) for value in fitted.attributes.values())
    least = 1 if scalars and len(drawn) == len(operands) else 2
    pairs = zip(old, new, strict=False)
    sizes = {before: after for before, after in pairs if before > 1 and after >= least}
    listed = [x.values for x in operands if isinstance(x, Values)] + [*fitted.attributes.values()]
    for values in listed:
        if isinstance(values, list | tuple):  # it may have an item for each place
            sizes.pop(len(values), None)
    for position, operand in drawn.items():
        operands[position] = resized = copy(operand)
        resized.shape = tuple(sizes.get(size, size) for size in operand.shape)
        if any_rank:
            resized.shape = new
    return operands


def _operand(g: Grower, operand: Operand, type_: ElementType, context: Context) -> Term:
    first = not context.inputs
    if operand.tags(type_):
        raise Unfit("its values are not ordinary")
    if type(operand) is not Data:
        fed = not operand.constant and (first or g.dice.chance(0.1))
        return g.source(Source(np.asarray(operand.make(type_, context)), fed))
    may_vary = first or g.dice.chance(0.4)
    if may_vary and operand.shape and (x := g.existing(operand, type_)):
        return x
    return g.drawn(operand, type_, fed=may_vary)


def add_operator(g: Grower) -> list[Term]:
    record = g.dice.choice(_records())
    if not (fits := _fits(record.domain, record.name, g.opsets[record.domain])):
        raise Unfit("the opset lacks it")
    fitted = g.dice.choice(fits)
    schema, binding = fitted.schema, _binding(g, fitted)
    context = Context(g.draws, schema.version, g.opsets[schema.domain], binding, [])
    node = onnx.NodeProto(op_type=schema.name, domain=schema.domain or None)
    for position, operand in enumerate(_resized(g, fitted)):
        x = None
        if operand:
            x = _operand(
                g, operand, operand.type or binding[schema.input_at(position).name], context
            )
        node.input.append(x.name if x else "")
        context.inputs.append(x.known.value if x else None)
    for key, value in sorted(fitted.attributes.items()):
        node.attribute.append(make_attribute(key, schema.attribute_types[key], value, context))
    outputs = g.add(node, output_positions(fitted))
    for y, shape in zip(outputs, g.inferred(node), strict=True):
        if not isinstance(y.known, Estimate) or y.known.type not in {*_COMMON, g.type}:
            raise Unfit("it gives something unusual")
        if shape is not None and any(
            n not in (None, m) for n, m in zip(shape, y.shape, strict=True)
        ):
            raise Unfit("onnx infers another shape")
    # Only the scenario knows how the sizes of its operands must agree.
    if record.family not in ("math", "reduce") and (len(node.input) > 1 or schema.domain):
        g.rigid.update(filter(None, node.input))
    return outputs
