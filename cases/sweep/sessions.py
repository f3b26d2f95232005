"""Cases that prepare a model once and run it several times, from each operator's own scenarios.

A record does not say which sizes are free, so each kind of session tries changes until the oracle
and onnx's shape inference accept one. An operator that allows none has no session of that kind.
"""

import contextlib
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from copy import deepcopy
from functools import partial
from itertools import combinations, islice

import numpy as np

from pytest_onnx_light.core.case import Content, TestCase, TestMode

from .operands import Data, Operand, Values
from .plan import fits_of, planned_case, schemas_in_force
from .scenario import Record, phrase
from .variations import Base, Reshaping, Unfit, but_for_sizes, joined, with_default, with_weights

MOST_ELEMENTS = 4096  # of an input: sessions are about state, and other cases about size
MOST_TRIES = 6  # scenarios, for each kind
MOST_RUNS = 6

# A session, and the scenarios whose tags it inherits; the first gives its types and opset.
Found = tuple[Content, Sequence[Base]]


def _shape(operand: Operand | None) -> tuple[int, ...] | None:
    if isinstance(operand, Values) and not callable(operand.values):
        return np.shape(np.array(operand.values, object))
    return operand.shape if isinstance(operand, Data) else None


def _bases(record: Record) -> list[Base]:
    """The small scenarios at home that demand no more than the first does."""
    schemas, bases = schemas_in_force(record.domain, record.name), list[Base]()
    for scenario in (scenario for scenario in record.scenarios if not scenario.thorough):
        fits = (found for schema in schemas for found in fits_of(record, scenario, [schema]))
        for fitted, opset in islice(fits, 1):
            binding = next(fitted.requested(), None)
            sizes = (math.prod(_shape(operand) or ()) for operand in fitted.inputs)
            if binding is not None and max(sizes, default=0) <= MOST_ELEMENTS:
                tags = planned_case("", fitted, binding, opset, TestMode.NODE).tags
                if not bases or tags <= bases[0].tags | {"trivial"}:
                    bases.append(Base(fitted, binding, opset, tags))
    return bases


def _fed(base: Base) -> dict[int, Operand]:
    inputs = enumerate(base.fitted.inputs)
    return {position: operand for position, operand in inputs if operand and not operand.constant}


def _leading_shape(base: Base) -> tuple[int, tuple[int, ...]]:
    """The position and shape of the first fed input that can be given another."""
    for position, operand in _fed(base).items():
        if isinstance(operand, Data) and operand.shape and all(operand.shape):
            return position, operand.shape
    raise Unfit


def _reshapings(base: Base, axes: Sequence[int], sizes: Sequence[int]) -> list[Reshaping]:
    """Ways to give those axes of the leading input those sizes, with the inputs that share them."""
    leader, before = _leading_shape(base)
    changes = {before[axis]: size for axis, size in zip(axes, sizes, strict=True)}
    after = tuple(sizes[axes.index(a)] if a in axes else n for a, n in enumerate(before))

    def of_the_same_shape(position: int, shape: tuple[int, ...]) -> tuple[int, ...]:
        return after if shape == before else shape

    def of_the_same_sizes(position: int, shape: tuple[int, ...]) -> tuple[int, ...]:
        return after if position == leader else tuple(changes.get(n, n) for n in shape)

    return [of_the_same_shape, of_the_same_sizes]


def _is_empty(run: Content) -> bool:
    return any(isinstance(y, np.ndarray) and y.size == 0 for y in run.data_sets[0].outputs)


def _reshaped(
    name: str, base: Base, axes: Sequence[int], steps: Sequence[Sequence[int]], weights: bool
) -> Iterator[tuple[list[Content], Callable[[Sequence[int]], Content], list[int]]]:
    """For each way that works: the runs, how to make one more, and the inputs that they share."""
    first = base.run(name)
    for way in range(2):
        changing = _reshapings(base, axes, steps[0])[way]
        still = [
            position
            for position, operand in _fed(base).items()
            if weights
            and isinstance(operand, Data | Values)
            and (isinstance(operand, Values) or changing(position, operand.shape) == operand.shape)
        ]

        def another(sizes: Sequence[int], way: int = way, still: list[int] = still) -> Content:
            return base.varied(first, f"{name} {sizes}", _reshapings(base, axes, sizes)[way], still)

        with contextlib.suppress(Unfit):
            runs = [first, *map(another, steps)]
            if not any(map(_is_empty, runs)):
                yield runs, another, still


def _new_values(name: str, base: Base, _: Sequence[Base]) -> Found:
    first = base.run(name)
    return joined(
        name, [first, base.varied(first, f"{name} 1"), base.varied(first, f"{name} 2")]
    ), [base]


def _other_batch(name: str, base: Base, _: Sequence[Base]) -> Found:
    """As in an export, what does not have the batch's axis is an initializer."""
    shape = _leading_shape(base)[1]
    axis = 1 if base.fitted.record.family == "recurrent" and len(shape) > 1 else 0
    size = shape[axis]
    for runs, another, still in _reshaped(name, base, [axis], [[size + 3], [size + 1]], True):
        with contextlib.suppress(Unfit):  # any free size may be 1, unless something indexes it
            if size > 1 and not _is_empty(single := another([1])):
                runs[2] = single
        session = joined(name, [*runs, another([size])])
        node = session.model.graph.node[0]
        return with_weights(session, [node.input[position] for position in still]), [base]
    raise Unfit


def _same_count(name: str, base: Base, _: Sequence[Base]) -> Found:
    """Two axes exchange their lengths."""
    shape = _leading_shape(base)[1]
    for a, b in reversed(list(combinations(range(len(shape)), 2))):
        if shape[a] != shape[b] and min(shape[a], shape[b]) > 1:
            for runs, another, _still in _reshaped(
                name, base, [a, b], [[shape[b], shape[a]]], False
            ):
                return joined(name, [*runs, another([shape[a], shape[b]])]), [base]
    raise Unfit


def _empty_twin(base: Base, axis: int, bases: Sequence[Base]) -> Base | None:
    """A scenario that shows the specification to allow such an empty input."""
    leader, shape = _leading_shape(base)
    for other in bases:
        theirs = _shape(_fed(other).get(leader)) or ()
        is_elementwise = base.fitted.record.family == "math"
        if 0 in theirs and (is_elementwise or (len(theirs) == len(shape) and theirs[axis] == 0)):
            return other
    return None


def _other_sizes(name: str, base: Base, bases: Sequence[Base]) -> Found:
    """One axis grows and shrinks, is empty if it can be, and is as at first."""
    shape = _leading_shape(base)[1]
    # Those that can be empty first, and then from the last.
    for axis in sorted(range(len(shape)), key=lambda a: (not _empty_twin(base, a, bases), -a)):
        size = shape[axis]
        for runs, another, _ in _reshaped(name, base, [axis], [[3 * size + 17], [size + 1]], False):
            with contextlib.suppress(Unfit):
                if _empty_twin(base, axis, bases) and _is_empty(empty := another([0])):
                    runs.append(empty)
            return joined(name, [*runs, another([size])]), [base]
    raise Unfit


def _outline(base: Base) -> Hashable:
    """Equal for scenarios that may turn out to have one model."""
    fitted = base.fitted
    inputs = [
        operand and (operand.form, operand.constant, (shape := _shape(operand)) and len(shape))
        for operand in fitted.inputs
    ]
    attributes = [
        (key, None if isinstance(value, Operand) else repr(value))
        for key, value in sorted(fitted.attributes.items())
    ]
    scenario = fitted.scenario
    return repr(
        (inputs, attributes, scenario.outputs, [*scenario.captured], base.opset, base.binding)
    )


def _families(name: str, bases: Sequence[Base]) -> Iterator[list[tuple[Base, Content]]]:
    """Scenarios that differ only in what is fed to one model, the largest such set first."""
    outlines = defaultdict(list)
    for base in bases:
        outlines[_outline(base)].append(base)
    for alike in sorted(outlines.values(), key=len, reverse=True)[:MOST_TRIES]:
        models = defaultdict(list)
        for base in alike[:: math.ceil(len(alike) / MOST_RUNS)] if alike[1:] else ():
            run = base.run(f"{name} {base.fitted.scenario.name}")
            models[but_for_sizes(run)].append((base, run))
        if len(largest := max(models.values(), key=len, default=[])) > 1:
            yield largest


def _other_arguments(name: str, family: Sequence[tuple[Base, Content]]) -> Found:
    """Other indices, axes, shapes, broadcasts or trip counts, and then the first again."""
    (base, first), *_ = family
    runs = [*(run for _, run in family), base.varied(first, name)]
    return joined(name, runs), [base for base, _ in family]


def _overridden(name: str, base: Base, first: Content, other: Content) -> Content:
    """An input's default is used twice, overridden with its value in `other`, and used again."""
    graph, leader = first.model.graph, min(_fed(base), default=0)
    tensors = {info.name for info in graph.input if info.type.HasField("tensor_type")}
    for position in sorted(_fed(base), key=lambda position: position == leader):
        if (value := graph.node[0].input[position]) in tensors and len(graph.input) > 1:
            with contextlib.suppress(Unfit):
                again = [base.varied(first, f"{name} {run}", kept=[position]) for run in (1, 3)]
                return with_default(joined(name, [first, again[0], other, again[1]]), value, 2)
    raise Unfit


def _other_weights(name: str, base: Base, _: Sequence[Base]) -> Found:
    first = base.run(name)
    if not any(isinstance(operand, Data) for operand in list(_fed(base).values())[1:]):
        raise Unfit
    return _overridden(name, base, first, base.varied(first, f"{name} 2")), [base]


def _other_default(name: str, family: Sequence[tuple[Base, Content]]) -> Found:
    """As `_other_weights`, for a shape or the like, which an optimiser would love to fold."""
    (base, first), *others = family
    if any(isinstance(operand, Values) for operand in _fed(base).values()):
        for other, run in others:
            with contextlib.suppress(Unfit):
                return _overridden(name, base, first, run), [base, other]
    raise Unfit


_FROM_ONE = {
    "values": _new_values,
    "batch": _other_batch,
    "same_count": _same_count,
    "sizes": _other_sizes,
    "override": _other_weights,
}


def _first(attempts: Iterator[Callable[[], Found]]) -> Found | None:
    for attempt in attempts:
        with contextlib.suppress(Unfit):
            return attempt()
    return None


def _sessions(record: Record) -> Iterator[tuple[str, Found | None]]:
    stem, bases = phrase("test_cc", record.name.lower(), "session"), _bases(record)
    for kind, make in _FROM_ONE.items():
        name = phrase(stem, kind)
        yield name, _first(partial(make, name, base, bases) for base in bases[:MOST_TRIES])
    families = list(islice(_families(stem, bases), 2))
    for kind, family in zip(("arguments", "other_arguments"), families, strict=False):
        name = phrase(stem, kind)
        yield name, _first(iter([partial(_other_arguments, name, family)]))
    name = phrase(stem, "override_argument")
    yield name, _first(partial(_other_default, name, family) for family in families)


def session_cases(record: Record, thorough: bool) -> Iterator[TestCase]:
    for name, found in _sessions(record):
        if found:
            content, (base, *others) = found
            case = planned_case(name, base.fitted, base.binding, base.opset, TestMode.NODE)
            demands = (other.tags - {"trivial"} for other in others)
            case.tags = base.tags.union(*demands, ["session"])
            case.build, case.replan = partial(deepcopy, content), None
            yield case
