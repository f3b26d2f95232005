"""If, Loop, Scan and SequenceMap."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import onnx

from pytest_onnx_light.core.element_types import BOOL, INT64, Array, widen
from pytest_onnx_light.core.graphs import declared_element_type, declared_shape

from .estimates import Estimate, Known, estimates_in, exactly
from .nodes import pin


@dataclass
class Flow:
    """A node with subgraphs."""

    inputs: list[Known]
    attributes: dict[str, Any]
    version: int
    run: Callable[[onnx.GraphProto, Sequence[Known]], list[Known]]
    most_trips: int
    grounds: frozenset[str] = frozenset()  # of what it decided on

    def decide(self, x: Known, what: str) -> Any:
        if not (x := pin(x)).exact:
            raise ValueError(f"honest runtimes may differ on its {what}")
        self.grounds |= x.grounds
        return x.value


def rearranged(xs: Sequence[Estimate], arrange: Callable[[list[Array]], Any]) -> Estimate:
    def of(parts: list[Array]) -> Array:
        return np.asarray(arrange(parts), parts[0].dtype)

    value = low = high = of([x.value for x in xs])
    if not all(x.exact for x in xs):
        low, high = of([x.low for x in xs]), of([x.high for x in xs])
    judged = of([x.mask for x in xs]) if any(x.judged is not None for x in xs) else None
    grounds = frozenset[str]().union(*(x.grounds for x in xs))
    given, pinned = all(x.given for x in xs), all(x.pinned for x in xs)
    return Estimate(xs[0].type, value, low, high, judged, grounds, given=given, pinned=pinned)


def _row(x: Estimate, index: int, axis: int = 0) -> Estimate:
    return rearranged([x], lambda parts: parts[0].take(index, axis))


def _stacked(rows: Sequence[Estimate], declared: onnx.ValueInfoProto, axis: int = 0) -> Estimate:
    if rows:
        return rearranged(rows, lambda parts: np.stack(parts, axis))
    type_, shape = declared_element_type(declared.type), declared_shape(declared.type)
    sizes = [size for size in shape or () if isinstance(size, int)]
    if type_ is None or shape is None or len(sizes) < len(shape):
        raise ValueError(f"its body never runs, and declares no shape for {declared.name!r}")
    return exactly(np.moveaxis(widen(np.zeros((0, *sizes), type_.dtype)), 0, axis), type_)


def _if(flow: Flow) -> list[Known]:
    taken = flow.decide(flow.inputs[0], "condition").item()
    return flow.run(flow.attributes["then_branch" if taken else "else_branch"], [])


def _loop(flow: Flow) -> list[Known]:
    body, (count, condition, *carried) = flow.attributes["body"], flow.inputs
    trips = None if count is None else flow.decide(count, "trip count").item()
    going = condition or exactly(np.array(True), BOOL)
    rows: list[list[Known]] = []
    # Without a condition among its inputs, the body's own is ignored.
    while (trips is None or len(rows) < trips) and (
        condition is None or flow.decide(going, "condition").item()
    ):
        if len(rows) == flow.most_trips:
            raise ValueError(f"it has not ended after {flow.most_trips:,} trips")
        trip = exactly(np.array(len(rows), np.int64), INT64)
        going, *outputs = flow.run(body, [trip, going, *carried])
        carried, row = outputs[: len(carried)], outputs[len(carried) :]
        rows.append(row)
    declared = body.output[1 + len(carried) :]
    return carried + [_stacked([row[i] for row in rows], info) for i, info in enumerate(declared)]


def _scanned(
    flow: Flow, inputs: list[Known], backwards: Sequence[int], length: int | None = None
) -> list[Known]:
    given, body = flow.attributes, flow.attributes["body"]
    held = len(inputs) - given["num_scan_inputs"]
    state, scanned, declared = inputs[:held], inputs[held:], body.output[held:]
    axes = given.get("scan_input_axes") or [0] * len(scanned)
    lengths = {x.value.shape[axis] for x, axis in zip(scanned, axes, strict=True)}
    if len(lengths) != 1:
        raise ValueError(f"its inputs have the lengths {sorted(lengths)}")
    length, rows = lengths.pop() if length is None else length, []
    for trip in range(length):
        layout = zip(scanned, axes, backwards or [0] * len(scanned), strict=True)
        row = [_row(x, length - 1 - trip if back else trip, axis) for x, axis, back in layout]
        outputs = flow.run(body, state + row)
        state = outputs[:held]
        rows.append(outputs[held:])
    none = [0] * len(declared)
    places = given.get("scan_output_axes") or none, given.get("scan_output_directions") or none
    return state + [
        _stacked([row[i] for row in rows][:: -1 if back else 1], info, axis)
        for i, (info, axis, back) in enumerate(zip(declared, *places, strict=True))
    ]


def _padded(x: Estimate, length: int) -> Estimate:
    """Rows past a sequence's end hold undefined values."""
    missing = (length - len(x.value), *x.value.shape[1:])
    filler = np.full(missing, "" if x.value.dtype == object else 0, x.value.dtype)
    rest = Estimate(x.type, filler, filler, filler, np.zeros(missing, bool))
    return rearranged([x, rest], np.concatenate) if missing[0] else x


def _scan(flow: Flow) -> list[Known]:
    given = flow.attributes
    if flow.version >= 9:
        return _scanned(flow, flow.inputs, given.get("scan_input_directions", ()))
    lengths, *inputs = flow.inputs
    batches, longest = inputs[-1].value.shape[:2]
    lengths = [longest] * batches if lengths is None else flow.decide(lengths, "lengths").tolist()
    held, rows = len(inputs) - given["num_scan_inputs"], []
    for batch, length in enumerate(lengths):
        found = _scanned(
            flow, [_row(x, batch) for x in inputs], given.get("directions", ()), length
        )
        rows.append(found[:held] + [_padded(x, longest) for x in found[held:]])
    if not rows:
        raise ValueError("its batch is empty, so the shapes of its outputs are not known")
    return [rearranged(column, np.stack) for column in zip(*rows, strict=True)]


def _sequence_map(flow: Flow) -> list[Known]:
    body = flow.attributes["body"]
    rows = [
        flow.run(body, [x[position] if isinstance(x, list) else x for x in flow.inputs])
        for position in range(len(flow.inputs[0]))
    ]
    return [[row[i] for row in rows] for i in range(len(body.output))]


CONTROL = {"If": _if, "Loop": _loop, "Scan": _scan, "SequenceMap": _sequence_map}


def follow(op_type: str, flow: Flow) -> list[Known]:
    def grounded(x: Known) -> Known:
        if isinstance(x, list):
            return [grounded(item) for item in x]
        return replace(x, grounds=x.grounds | flow.grounds) if isinstance(x, Estimate) else x

    outputs = CONTROL[op_type](flow)
    return grounded(outputs) if flow.grounds and any(estimates_in(outputs)) else outputs
