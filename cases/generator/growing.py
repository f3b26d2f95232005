"""A graph grows a step at a time. A step is undone unless its values are defined and judged."""

import itertools
from contextlib import suppress
from functools import cache
from typing import Any

from pytest_onnx_light.core.case import Content
from pytest_onnx_light.core.element_types import ElementType
from pytest_onnx_light.core.graphs import subgraphs

from .. import import_families
from ..drafting.builder import Unfit
from ..drafting.enclosing import ENCLOSURES, enclose
from ..drafting.finishing import finish
from ..drafting.sharing import intermediates, twins
from ..drafting.sketch import Term
from ..evaluator import Estimate, Unjudgeable, power_of
from ..patterns.catalogue import PATTERNS, Entry
from ..sweep.models import LOCAL
from .grower import Grower
from .layers import add_framed, add_layer
from .plan import Plan
from .scenarios import add_operator
from .surroundings import add_everyday

MOST_NODES = 40
LEAST_POWER = 0.8  # the share of an output's elements that must be held to 1%
MOST_ATTEMPTS = 50
_USUAL_PEAKS = 0.05, 60  # beyond these, a value is scaled before the graph goes on
# What a step raises if its shapes or values do not suit. A scenario's recipe fails as numpy does.
_REFUSALS = (ValueError, IndexError)


@cache
def _patterns(type_: ElementType) -> dict[int, float]:
    """The weight of each that takes the type, by position."""
    import_families()
    ordered = sorted(enumerate(PATTERNS), key=lambda pair: pair[1].name)
    return {i: entry.weight for i, entry in ordered if type_ in entry.types and entry.weight}


def _add_pattern(g: Grower) -> Any:
    entry: Entry = PATTERNS[g.dice.weighted(_patterns(g.type))]
    return entry.write(g)


def _is_telling(y: Term) -> bool:
    """Could a wrong answer show in it?"""
    x = y.known
    if not isinstance(x, Estimate) or not x.value.size or x.value.ndim > 6 or x.peak > 1e4:
        return False
    varies = (x.value != x.value.flat[0]).any() if x.value.size > 1 else x.value.any()
    return bool(varies) and power_of(x) >= LEAST_POWER


def _onward(g: Grower, y: Term) -> Term | None:
    """The value that the next step takes: in the graph's type, and of an ordinary size."""
    x = y.known
    if x.value.size < 4:
        return g.current
    if x.type is not g.type:
        if (x.type.is_float and not g.type.is_float) or abs(x.value * 1.0).max() > 2048:
            return g.current
        if g.dice.chance(0.25):
            return y
        y = g.Cast(y, to=g.type)
    if not g.type.is_float:
        return y if abs(y.known.value).max() < 1000 else g.Mod(y, 17.0) - 8.0
    low, high = _USUAL_PEAKS
    return y if low < y.known.peak < high else y * float(f"{3 / max(y.known.peak, 1e-3):.1g}")


def _step(g: Grower, add: Any, last: bool) -> list[Term]:
    """Adds one, and returns those of its values that are to be outputs even if they are read."""
    dice, start = g.dice, len(g.nodes)
    g.begin(dice.choice([0.15, 0.3, 0.3, 0.6]), dice.chance(0.4))
    found = add(g)
    ends = [found] if isinstance(found, Term) else list(found)
    own, taken = g.nodes[start:], g.taken
    if len(g.nodes) > MOST_NODES - 2 or not own or not all(map(_is_telling, ends)):
        raise Unfit("it is too long, or hides its faults")
    g.begin(0, False)
    inner = [y for y in intermediates(g, own) if dice.chance(0.3) and _is_telling(y)]
    extra = []
    if inner and dice.chance(0.25):
        y = dice.choice(inner)
        extra.append(-y if y.known.type is g.type and dice.chance(0.5) else y)
    if dice.chance(0.1):
        extra += filter(_is_telling, twins(g, [dice.choice(own)]))
    current = None if last else _onward(g, dice.choice(ends))
    g.usable += [y for y in (*taken, *ends, *inner) if y.name in g.terms and _is_usual(y)]
    g.current = dice.choice(g.usable) if g.usable and dice.chance(0.12) else current
    return extra


def _is_usual(y: Term) -> bool:
    x = y.known
    return bool(x.peak < _USUAL_PEAKS[1] if x.type.is_float else abs(x.value * 1.0).max() < 1000)


def _grown(g: Grower) -> list[Term]:
    """The outputs: what nothing reads, and a few more."""
    steps, kept = 0, []
    kinds = {_add_pattern: 6, add_operator: 3, add_everyday: 3, add_layer: 2, add_framed: 1.5}
    for _ in range(6 * g.plan.steps + 10):
        if (steps >= g.plan.steps and len(g.nodes) > 1) or len(g.nodes) > MOST_NODES - 6:
            break
        add = g.dice.weighted(kinds)
        for _ in range(3):  # so that a kind that is often refused still gets its share
            mark = g.mark()
            try:
                kept += _step(g, add, steps + 1 >= g.plan.steps and bool(g.nodes))
                steps += 1
                break
            except _REFUSALS:
                g.undo(mark)
    read = {name for node in g.nodes for name in node.input}
    made = (g.terms[name] for node in g.nodes for name in node.output if name)
    leaves = [y for y in made if y.name not in read and isinstance(y.known, Estimate)]
    return g.dice.shuffled([*leaves, *kept])


def _attempt(plan: Plan, attempt: int) -> tuple[Content, Grower]:
    g = Grower(plan, attempt)
    outputs, functions = _grown(g), []
    if len(g.nodes) < 2:
        raise Unfit("it is too short")
    if plan.elements < 20_000 and g.dice.chance(0.15):
        start = g.dice.between(0, len(g.nodes) - 1)
        stop = g.dice.between(start + 1, len(g.nodes))
        with suppress(Unfit):
            functions = enclose(g, g.dice.choice(list(ENCLOSURES)), start, stop, outputs)
    return finish(g, outputs, plan.dress, functions), g


def grow(plan: Plan) -> tuple[Content, tuple[str, ...], tuple[str, ...]]:
    """The case, its operators and its element types."""
    _patterns(plan.type)
    for attempt in range(MOST_ATTEMPTS):
        with suppress(Unfit, Unjudgeable):
            content, g = _attempt(plan, attempt)
            model = content.model
            inner = (body.node for node in model.graph.node for body in subgraphs(node))
            nodes = list(
                itertools.chain(model.graph.node, *inner, *(f.node for f in model.functions))
            )
            operators = (node.op_type for node in nodes if node.domain != LOCAL)
            values = (g.terms.get(name) for node in nodes for name in (*node.input, *node.output))
            types = [y.known.type for y in values if y and isinstance(y.known, Estimate)]
            types.sort(key=lambda type_: type_ is not plan.type)
            return (
                content,
                tuple(dict.fromkeys(operators)),
                tuple(dict.fromkeys(t.name for t in types)),
            )
    raise Unjudgeable(f"{plan.name}: no graph came of {MOST_ATTEMPTS} attempts")
