"""Whether a model can stand in for another: the same inputs and outputs, of the same types."""

from collections.abc import Iterator, Sequence

import onnx

from ..core.graphs import declared_shape, fed_inputs, inner_type
from ..core.pretty import pretty_type


def _same_kind(before: onnx.TypeProto, after: onnx.TypeProto, is_input: bool) -> bool:
    """A pass may say more or less of an output's shape, but an input must take all that it did."""
    if before.WhichOneof("value") != after.WhichOneof("value"):
        return before.WhichOneof("value") is None
    if (inner := inner_type(before)) is not None:
        return before.map_type.key_type == after.map_type.key_type and _same_kind(
            inner, inner_type(after) or onnx.TypeProto(), is_input
        )
    if before.tensor_type.elem_type not in (after.tensor_type.elem_type, 0):
        return False
    old, new = declared_shape(before), declared_shape(after)
    if old is None or new is None:
        return new is None or not is_input
    return len(old) == len(new) and all(
        was == now or not isinstance(now, int) or not (is_input or isinstance(was, int))
        for was, now in zip(old, new, strict=True)
    )


def _changes(
    role: str, before: Sequence[onnx.ValueInfoProto], after: Sequence[onnx.ValueInfoProto]
) -> Iterator[str]:
    old, new = ([info.name for info in infos] for infos in (before, after))
    if old != new:
        yield f"the {role}s were {old}, and are {new}"
        return
    for was, now in zip(before, after, strict=True):
        if not _same_kind(was.type, now.type, role == "input"):
            yield f"{role} {was.name!r} was {pretty_type(was.type)}, and is {pretty_type(now.type)}"


def interface_change(before: onnx.ModelProto, after: onnx.ModelProto) -> str | None:
    changes = [
        *_changes("input", fed_inputs(before.graph), fed_inputs(after.graph)),
        *_changes("output", before.graph.output, after.graph.output),
    ]
    if before.ir_version >= 4:  # before that, every initializer had to be listed as an input
        kept = {info.name for info in after.graph.input}
        lost = (info.name for info in before.graph.input if info.name not in kept)
        changes += [f"the initializer {name!r} can no longer be overridden" for name in lost]
    return changes[0] if changes else None
