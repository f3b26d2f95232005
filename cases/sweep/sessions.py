"""Cases that prepare a model once and run it several times, from each operator's own scenarios.

An operator that allows no session of some kind has none.
"""

import contextlib
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from copy import copy, deepcopy
from functools import partial
from itertools import combinations, islice

from pytest_onnx_light.core.case import Content, TestCase, TestMode
from pytest_onnx_light.core.element_types import FLOAT16, FLOAT32

from .crossed_sessions import by_feature, large_operands, moving_broadcast
from .operands import Data, Operand, Values
from .plan import case_name, fits_of, planned_case, schemas_in_force
from .resizing import batch_axis, fed_operands, is_empty, leading_shape, resized, shape_of
from .scenario import Record, Scenario, phrase
from .variations import Base, Unfit, but_for_sizes, joined, with_default, with_weights
from .walks import WALKS, Walk, all_fed, further_walks

MOST_ELEMENTS = 4096  # of an input: sessions are about state, and other cases about size
MOST_TRIES = 6  # scenarios, for each kind
MOST_RUNS = 6

# A session, and the scenarios whose tags it inherits; the first gives its types and opset.
Found = tuple[Content, Sequence[Base]]


def at_home(record: Record, scenarios: Iterable[Scenario]) -> Iterator[Base]:
    """Each scenario of the default tier, in the first version and types that it fits."""
    schemas = schemas_in_force(record.domain, record.name)
    for scenario in (scenario for scenario in scenarios if not scenario.thorough):
        fits = (found for schema in schemas for found in fits_of(record, scenario, [schema]))
        for fitted, opset in islice(fits, 1):
            if (binding := next(fitted.requested(), None)) is not None:
                tags = planned_case("", fitted, binding, opset, TestMode.NODE).tags
                yield Base(fitted, binding, opset, tags)


def _is_small(base: Base) -> bool:
    return all(
        math.prod(shape_of(operand) or ()) <= MOST_ELEMENTS for operand in base.fitted.inputs
    )


def _new_values(name: str, base: Base, _: Sequence[Base]) -> Found:
    first = base.run(name)
    later = [base.varied(first, f"{name} {run}") for run in (1, 2)]
    return joined(name, [first, *later]), [base]


def _other_batch(name: str, base: Base, _: Sequence[Base]) -> Found:
    """As in an export, what does not have the batch's axis is an initializer."""
    axis = batch_axis(base)
    size = leading_shape(base)[1][axis]
    for runs, resizer in resized(name, base, [axis], [[size + 3], [size + 1]], keep_weights=True):
        with contextlib.suppress(Unfit):  # any free size may be 1, unless something indexes it
            if size > 1 and not is_empty(single := resizer.run(1)):
                runs[2] = single
        session = joined(name, [*runs, resizer.run(size)])
        node = session.model.graph.node[0]
        return with_weights(session, [node.input[position] for position in resizer.kept]), [base]
    raise Unfit


def _same_count(name: str, base: Base, _: Sequence[Base]) -> Found:
    """Two axes exchange their lengths."""
    shape = leading_shape(base)[1]
    for a, b in reversed(list(combinations(range(len(shape)), 2))):
        if shape[a] != shape[b] and min(shape[a], shape[b]) > 1:
            for runs, resizer in resized(name, base, [a, b], [[shape[b], shape[a]]]):
                return joined(name, [*runs, resizer.run(shape[a], shape[b])]), [base]
    raise Unfit


def _may_be_empty(base: Base, axis: int, bases: Sequence[Base]) -> bool:
    """Does some scenario show that the specification allows such an empty input?"""
    leader, shape = leading_shape(base)
    is_elementwise = base.fitted.record.family == "math"
    for other in bases:
        theirs = shape_of(fed_operands(other).get(leader)) or ()
        if 0 in theirs and (is_elementwise or (len(theirs) == len(shape) and theirs[axis] == 0)):
            return True
    return False


def _other_sizes(name: str, base: Base, bases: Sequence[Base]) -> Found:
    """One axis grows and shrinks, is empty if it can be, and is as at first."""
    shape = leading_shape(base)[1]
    # Those that can be empty first, and then from the last.
    for axis in sorted(range(len(shape)), key=lambda a: (not _may_be_empty(base, a, bases), -a)):
        size = shape[axis]
        for runs, resizer in resized(name, base, [axis], [[3 * size + 17], [size + 1]]):
            with contextlib.suppress(Unfit):
                if _may_be_empty(base, axis, bases) and is_empty(empty := resizer.run(0)):
                    runs.append(empty)
            return joined(name, [*runs, resizer.run(size)]), [base]
    raise Unfit


def _outline(base: Base) -> Hashable:
    """Equal for scenarios that may turn out to have one model."""
    fitted = base.fitted
    inputs = [
        operand and (operand.form, operand.constant, (shape := shape_of(operand)) and len(shape))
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
        if len(alike) < 2:
            break
        models = defaultdict(list)
        for base in alike[:: math.ceil(len(alike) / MOST_RUNS)]:
            run = base.run(f"{name} {base.fitted.scenario.name}")
            models[but_for_sizes(run)].append((base, run))
        if len(largest := max(models.values(), key=len)) > 1:
            yield largest


def _other_arguments(name: str, family: Sequence[tuple[Base, Content]]) -> Found:
    """Other indices, axes, shapes, broadcasts or trip counts, and then the first again."""
    (base, first), *_ = family
    runs = [*(run for _, run in family), base.varied(first, name)]
    return joined(name, runs), [base for base, _ in family]


def _overridden(name: str, base: Base, first: Content, other: Content) -> Content:
    """A default is used twice, overridden with two values in turn and twice with one, and used."""
    graph, leader = first.model.graph, min(fed_operands(base), default=0)
    tensors = {info.name for info in graph.input if info.type.HasField("tensor_type")}
    for position in sorted(fed_operands(base), key=lambda position: position == leader):
        if (value := graph.node[0].input[position]) in tensors and len(graph.input) > 1:
            with contextlib.suppress(Unfit):
                again = [base.varied(first, f"{name} {run}", kept=[position]) for run in (1, 3)]
                runs = [first, again[0], other, first, other, other, again[1]]
                return with_default(joined(name, runs), value, [2, 3, 4, 5])
    raise Unfit


def _other_weights(name: str, base: Base, _: Sequence[Base]) -> Found:
    first = base.run(name)
    if not any(isinstance(operand, Data) for operand in list(fed_operands(base).values())[1:]):
        raise Unfit
    return _overridden(name, base, first, base.varied(first, f"{name} 2")), [base]


def _other_default(name: str, family: Sequence[tuple[Base, Content]]) -> Found:
    """As `_other_weights`, for a shape or the like, which an optimiser would love to fold."""
    (base, first), *others = family
    if any(isinstance(operand, Values) for operand in fed_operands(base).values()):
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


def _first(attempts: Iterable[Callable[[], Found]]) -> Found | None:
    for attempt in attempts:
        with contextlib.suppress(Unfit):
            return attempt()
    return None


def _sessions(stem: str, bases: Sequence[Base]) -> Iterator[tuple[str, Found | None]]:
    for kind, make in _FROM_ONE.items():
        name = phrase(stem, kind)
        yield name, _first(partial(make, name, base, bases) for base in bases[:MOST_TRIES])
    families = list(islice(_families(stem, bases), 2))
    for kind, family in zip(("arguments", "other_arguments"), families, strict=False):
        name = phrase(stem, kind)
        yield name, _first([partial(_other_arguments, name, family)])
    name = phrase(stem, "override_argument")
    yield name, _first(partial(_other_default, name, family) for family in families)


def session_case(name: str, build: Callable[[], Content], base: Base, *others: Base) -> TestCase:
    case = planned_case(name, base.fitted, base.binding, base.opset, TestMode.NODE)
    case.tags = base.tags.union(*(other.tags - {"trivial"} for other in others), ["session"])
    case.build, case.replan = build, None
    return case


def _case(name: str, content: Content, *bases: Base) -> TestCase:
    return session_case(name, partial(deepcopy, content), *bases)


def _follows_its_data(name: str, base: Base) -> bool:
    """Would a runtime that repeats an answer be found out, if only the leading input changes?"""
    with contextlib.suppress(Unfit):
        leader, first = leading_shape(base)[0], base.run(name)
        others = [position for position in fed_operands(base) if position != leader]
        joined(name, [first, base.varied(first, f"{name} 1", kept=others)])
        return True
    return False


def walk_cases(
    stem: str, base: Base, walks: Mapping[str, Walk] | None = None
) -> Iterator[TestCase]:
    """By default, every walk that the scenario allows."""
    if _follows_its_data(stem, base):
        for word, walk in (walks or WALKS | further_walks(base)).items():
            name = phrase(stem, word)
            yield session_case(name, partial(walk, name, base), base)


def _walks(stem: str, small: Sequence[Base]) -> Iterator[TestCase]:
    typical, record = small[0], small[0].fitted.record
    yield from walk_cases(stem, typical)
    for base in by_feature(small):
        yield from walk_cases(phrase(stem, "with", base.fitted.scenario.name), base, WALKS)
    if len(typical.fitted.inputs) > 1 and FLOAT32 in typical.binding.values():
        # Operands in 16 bits are widened, and may be kept so.
        in_halves = copy(typical.fitted.scenario)
        in_halves.types = [FLOAT16]
        for base in at_home(record, [in_halves]):
            yield from walk_cases(phrase(stem, "float16"), base, {"fed": all_fed})


def session_cases(record: Record, thorough: bool) -> Iterator[TestCase]:
    stem = case_name(record, "session")
    every = list(at_home(record, record.scenarios))
    small = list(filter(_is_small, every))
    # Most kinds keep to the scenarios that demand no more than the first does.
    plain = [base for base in small if base.tags <= small[0].tags | {"trivial"}]
    for name, found in _sessions(stem, plain):
        if found:
            yield _case(name, found[0], *found[1])
    if small:
        yield from _walks(stem, small)
    for base in plain:
        if base.fitted.scenario.name == "broadcast_square":
            with contextlib.suppress(Unfit):
                name = phrase(stem, "broadcasts")
                yield _case(name, moving_broadcast(name, base), base)
    with contextlib.suppress(Unfit):
        name = phrase(stem, "large")
        undemanding = [base for base in every if base.tags <= every[0].tags]
        yield _case(name, *large_operands(name, undemanding))
