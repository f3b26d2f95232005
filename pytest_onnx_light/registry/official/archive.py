"""The format of the official cases' cache: an index, and a record for each case.

A record is lists and bytes, written by `marshal`, so that reading one runs no code. For a case
that this package cannot hold, it is the reason.
"""

import marshal
from collections.abc import Iterator, Sequence
from typing import Any

import onnx

from ...core.case import Content, DataSet
from ...core.errors import Unsupported
from ...core.graphs import fed_inputs
from ..casefiles.value_files import decode_value, encode_value


def write_record(content: Content | str) -> bytes:
    if isinstance(content, str):
        return marshal.dumps(content)
    graph = content.model.graph
    data_sets = [
        (
            [encode_value(*pair) for pair in zip(data.inputs, fed_inputs(graph), strict=True)],
            [encode_value(*pair) for pair in zip(data.outputs, graph.output, strict=True)],
        )
        for data in content.data_sets
    ]
    tolerance = content.criteria[0][0]
    model = content.model.SerializeToString()
    return marshal.dumps((model, data_sets, float(tolerance.atol), float(tolerance.rtol)))


def read_record(record: memoryview) -> Content:
    if isinstance(fields := marshal.loads(record), str):
        raise Unsupported(fields)
    data, data_sets, atol, rtol = fields
    model = onnx.ModelProto.FromString(data)
    infos = fed_inputs(model.graph), model.graph.output

    def values(blobs: list[bytes], side: int) -> list[Any]:
        return [decode_value(b, info.type) for b, info in zip(blobs, infos[side], strict=True)]

    decoded = [DataSet(values(inputs, 0), values(outputs, 1)) for inputs, outputs in data_sets]
    return Content.with_tolerance(model, decoded, atol, rtol)


def pack_archive(records: Sequence[tuple[dict[str, Any], bytes]]) -> bytes:
    index = marshal.dumps([(facts, len(record)) for facts, record in records])
    return b"".join([len(index).to_bytes(8), index, *(record for _, record in records)])


def read_archive(body: memoryview) -> Iterator[tuple[dict[str, Any], memoryview]]:
    """Each case's facts and record."""
    offset = 8 + int.from_bytes(body[:8])
    for facts, size in marshal.loads(body[8:offset]):
        yield facts, body[offset : offset + size]
        offset += size
