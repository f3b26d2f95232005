"""Sends each run of the C runtime to another build of it, which replay.c makes into a program.

Models are still lowered and planned here. As a plugin, this redirects the runs of its process:

    export ONNX_LIGHT_REPLAY="qemu-aarch64 -L /usr/aarch64-linux-gnu build/arm/runtime"
    PYTHONPATH=tests/reference/foreign pytest -p replay --onnx-only --onnx-in-process
"""

import math
import os
import shlex
import struct
import subprocess
import threading

import numpy as np
import pytest

from pytest_onnx_light.core.element_types import BY_CODE, STRING
from pytest_onnx_light.reference import evaluator, execution
from pytest_onnx_light.reference.marshal import from_c, to_c
from pytest_onnx_light.reference.native import ffi, lib


def _numbers(*values):
    return struct.pack(f"{len(values)}q", *values)


def _array(pointer, count, size=None):
    data = ffi.buffer(pointer, count * (size or ffi.sizeof(pointer[0])))[:] if count > 0 else b""
    return _numbers(len(data)) + data


def _text(pointer):
    return _array(pointer, len(ffi.string(pointer)) if pointer else 0, 1)


def _slots(*lists):
    return b"".join(_array(slots.slots, slots.count, ffi.sizeof("int")) for slots in lists)


def _value(pointer):
    if not pointer:
        return _numbers(-1)
    view = lib.ol_describe(pointer)
    if view.kind != lib.OL_TENSOR:
        items = (_value(view.items[i]) for i in range(view.count))
        return _numbers(view.kind, view.count) + b"".join(items)
    head = _numbers(view.kind, view.type) + _array(view.dims, view.rank, 8)
    if view.type != STRING.code:
        return head + _array(view.data, view.count, BY_CODE[view.type].dtype.itemsize)
    strings = ffi.cast("ol_string *", view.data)
    texts = (_array(strings[i].bytes, strings[i].length, 1) for i in range(view.count))
    return head + _numbers(0, view.count) + b"".join(texts)


def _node(node):
    kernel = node.kernel
    yield from (_text(kernel.domain), _text(kernel.name))
    yield _numbers(kernel.first, node.id, node.version)
    yield _array(node.inputs, node.input_count)
    yield _numbers(node.attribute_count)
    for attribute in (node.attributes[i] for i in range(node.attribute_count)):
        yield from (_text(attribute.name), _value(attribute.value))
        yield from _graph(attribute.graph) if attribute.graph else ()
    yield _slots(node.outputs, node.dead)


def _graph(graph):
    yield _numbers(graph.node_count)
    for position in range(graph.node_count):
        yield from _node(graph.nodes[position])
    yield _slots(graph.inputs, graph.outputs, graph.dead)
    for declared in (graph.declared[i] for i in range(graph.outputs.count)):
        yield _numbers(declared.type, declared.rank) + _array(declared.dims, declared.rank, 8)


def _request(plan, values):
    yield _numbers(lib.ol_get_threads(), lib.ol_get_isa())
    yield from _graph(plan.graph)
    yield _numbers(plan.slot_count)
    yield from (_value(plan.constants[slot]) for slot in range(plan.slot_count))
    yield _slots(plan.feeds, plan.results) + _array(plan.kept, plan.slot_count, 1)
    for value in values:
        keep = []
        yield _value(ffi.gc(to_c(value, keep), lib.ol_release))


class Replay:
    def __init__(self, command):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.lock, self.runs = threading.Lock(), 0

    def _read(self, size):
        if len(data := self.process.stdout.read(size)) < size:
            pytest.exit(f"the replay program has ended, with status {self.process.wait()}", 1)
        return data

    def _number(self):
        return struct.unpack("q", self._read(8))[0]

    def _bytes(self):
        return self._read(self._number())

    def _result(self):
        """In the form that to_c takes."""
        if (kind := self._number()) != lib.OL_TENSOR:
            items = [self._result() for _ in range(self._number())]
            return {lib.OL_SEQUENCE: items, lib.OL_MAP: tuple(items), lib.OL_NONE: None}[kind]
        type_, shape = BY_CODE[self._number()], np.frombuffer(self._bytes(), np.int64).tolist()
        if type_ is STRING:
            return np.array([self._bytes() for _ in range(math.prod(shape))], object).reshape(shape)
        return np.frombuffer(self._bytes(), type_.dtype).reshape(shape)

    def execute(self, program, plan, values, hooks):
        if hooks.pointer.trace or hooks.seconds or any(step.host for step in program.steps):
            return execution.execute(program, plan, values, hooks)  # these call back into Python
        request = b"".join(_request(plan.pointer, values))
        with self.lock:
            self.process.stdin.write(request)
            self.process.stdin.flush()
            self.runs += 1
            status, node, message = self._number(), self._number(), ffi.new("char[]", self._bytes())
            if status:
                raise execution._failure(program, ffi.new("ol_outcome *", (status, node, message)))
            results, keep = [self._result() for _ in range(plan.results)], []
        return [from_c(ffi.gc(to_c(result, keep), lib.ol_release)) for result in results]


@pytest.hookimpl(wrapper=True)
def pytest_runtestloop(session):
    replay = Replay(shlex.split(os.environ["ONNX_LIGHT_REPLAY"]))
    evaluator.execute = replay.execute
    with replay.process:
        outcome = yield
    if replay.process.returncode or not replay.runs:
        status = replay.process.returncode
        pytest.exit(f"the replay program made {replay.runs} runs, and ended with {status}", 1)
    return outcome
