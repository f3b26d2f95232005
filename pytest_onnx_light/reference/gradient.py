"""Gradient, as a reverse-mode rewrite into ordinary steps.

The steps between xs, zs and y run again on the node's inputs, unless those are the graph's own
values. A y of several elements counts as their sum.
"""

from collections.abc import Sequence
from dataclasses import replace

from ..core.element_types import BY_CODE
from ..core.errors import Unsupported
from .derivatives import RULES, Emitter, Site, Term
from .program import OMITTED, Block, Program, Step

# Their results are constant wherever they have a derivative.
_FLAT = frozenset({
    "Shape", "Size", "NonZero", "ArgMax", "ArgMin", "Hardmax", "Sign", "Floor", "Ceil", "Round",
    "Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "IsNaN", "IsInf", "EyeLike",
})  # fmt: skip


def differentiate(
    program: Program,
    block: Block,
    emit: Emitter,
    y: int,
    point: dict[int, int],
    wanted: Sequence[int],
) -> list[int]:
    """The slots of dy/dx for each x in `wanted`, whose steps are added to the block.

    `point` maps the slot of each of xs and zs to the slot that holds its value.
    """
    steps = _steps_to(program, y, point)
    moved = {slot: value for slot, value in point.items() if slot != value}
    evaluated = [_evaluate(program, block, step, moved) for step in steps]
    varying = set(wanted)
    for step in steps:
        if varying & _differentiable_reads(step):
            varying.update(slot for slot in step.outputs if slot != OMITTED)

    def value(slot: int) -> Term:
        return Term(emit, moved.get(slot, slot))

    gradients = {y: value(y).filled(1)} if y in varying else {}
    for step, current in zip(reversed(steps), reversed(evaluated), strict=True):
        if gradients.keys().isdisjoint(step.outputs):
            continue
        try:
            if step.schema.domain or step.schema.name not in RULES:
                raise Unsupported("no derivative is known for this operator")
            result = step.outputs[0]
            for position, slot in _differentiable_inputs(step).items():
                if slot in varying:
                    site = Site(current, position, value(result), gradients[result])
                    share = RULES[step.schema.name](site)
                    gradients[slot] = gradients[slot] + share if slot in gradients else share
        except Unsupported as error:
            raise Unsupported(f"y depends on {step.schema.name} at {step.place}: {error}") from None
    # Identity gives each result a slot of its own, so that a later Gradient can tell them apart.
    return [(gradients.get(x) or value(x).filled(0)).apply("Identity").slot for x in wanted]


def _steps_to(program: Program, y: int, point: dict[int, int]) -> list[Step]:
    """The steps that lead from the point to y, in the order in which they run."""
    needed = {y} - point.keys()
    steps = []
    for step in reversed(program.steps):
        if not needed.isdisjoint(step.outputs):
            steps.append(step)
            needed |= step.reads() - point.keys() - {OMITTED} - _inner_slots(step)
    # A step may also make a value of the point, beside the one that it is needed for.
    return [
        replace(step, outputs=[OMITTED if slot in point else slot for slot in step.outputs])
        for step in reversed(steps)
    ]


def _subgraphs(step: Step) -> list[Block]:
    return [value for value in step.attributes.values() if isinstance(value, Block)]


def _inner_slots(step: Step) -> set[int]:
    """The values made within a step's subgraphs."""
    inner = (inner for block in _subgraphs(step) for inner in block.steps)
    return {slot for each in inner for slot in (*each.outputs, *_inner_slots(each))}


def _evaluate(program: Program, block: Block, step: Step, moved: dict[int, int]) -> Step:
    """The step itself, or if it reads a value that has moved, a copy whose outputs have too."""
    if moved.keys().isdisjoint(step.reads()):
        return step
    if _subgraphs(step):
        raise Unsupported(f"{step.schema.name} at {step.place} cannot run again at another point")
    for slot in step.outputs:
        if slot != OMITTED:
            moved[slot] = len(program.slot_names)
            program.slot_names.append(f"{program.slot_names[slot]} at the point of a Gradient")
    copy = replace(
        step,
        id=len(program.steps),
        place=f"{step.place} at the point of a Gradient",
        inputs=[moved.get(slot, slot) for slot in step.inputs],
        outputs=[moved.get(slot, slot) for slot in step.outputs],
    )
    program.steps.append(copy)
    block.steps.append(copy)
    return copy


def _differentiable_inputs(step: Step) -> dict[int, int]:
    """Slots, by position."""
    name = step.schema.name
    if name in _FLAT or (name == "Cast" and not _casts_to_float(step)):
        return {}
    if name == "CastLike":
        return {0: step.inputs[0]}
    return {
        position: slot
        for position, slot in enumerate(step.inputs)
        if any(type_.is_float for type_ in step.schema.input_at(position).element_types())
    }


def _casts_to_float(step: Step) -> bool:
    to = step.attributes["to"]
    type_ = None if isinstance(to, Block) else BY_CODE.get(to.item())
    return type_ is None or type_.is_float


def _differentiable_reads(step: Step) -> set[int]:
    return step.reads() if _subgraphs(step) else set(_differentiable_inputs(step).values())
