"""A runtime that is the C runtime, but for one operator. Subgraphs run without the bug."""

from functools import cached_property

import numpy as np
from seeding import Node

from pytest_onnx_light import ReferenceEvaluator, Unsupported
from pytest_onnx_light.core.contract import Answer
from pytest_onnx_light.core.graphs import fed_inputs, names_read, opsets_of
from pytest_onnx_light.core.schemas import find_schema
from pytest_onnx_light.core.values import copy_value, is_identical, normalise


class BrokenBugError(Exception):
    """A bug's own code raised."""


class Trial:
    """One case, to be run with any number of bugs."""

    def __init__(self, case):
        self.content = case.load()
        self.graph = self.content.model.graph
        self.opsets = opsets_of(self.content.model)

    @cached_property
    def _right_values(self):
        """For each data set, all values of a run without a bug."""
        names = [info.name for info in fed_inputs(self.graph)]
        feeds = [dict(zip(names, data.inputs, strict=True)) for data in self.content.data_sets]
        evaluator = ReferenceEvaluator(self.content.model)
        return [
            evaluator.run(None, {**feed, **self.content.overrides_of(position)}, intermediate=True)
            for position, feed in enumerate(feeds)
        ]

    def catches(self, bug):
        """Whether the verdict is `wrong`. A later node that refuses a bad value is no catch."""
        for position, right in enumerate(self._right_values):
            try:
                outputs = rerun(self.graph, self.opsets, bug, right)
            except (Unsupported, ValueError, TypeError):
                continue
            if self.content.judge(position, Answer(outputs)):
                return True
        return False


def rerun(graph, opsets, bug, right):
    """Runs only the bug's nodes, and those that read a value which it has changed."""
    values, changed = dict(right), set()
    for proto in graph.node:
        seeded = proto.op_type == bug.op_type
        if not seeded and (not changed or changed.isdisjoint(names_read(proto))):
            continue
        node = _node(proto, opsets, values)
        names = [name for name in proto.output if name]
        outputs = _answer(bug, node, len(names)) if seeded else node.run()
        values.update(zip(names, outputs, strict=True))
        changed.update(name for name in names if not is_identical(right[name], values[name]))
    return [values[info.name] for info in graph.output]


def _node(proto, opsets, values):
    if not find_schema(proto.domain, proto.op_type, opsets.get(proto.domain, 0)):
        raise Unsupported(f"{proto.op_type} cannot run apart from its model")
    inputs = [copy_value(values[name]) if name else None for name in proto.input]
    without_inputs = type(proto)(attribute=proto.attribute)
    captured = {name: values[name] for name in names_read(without_inputs)}
    return Node(proto, opsets, inputs, captured)


def _answer(bug, node, count):
    try:
        with np.errstate(all="ignore"):
            outputs = normalise(list(bug.answer(node)))
    except Exception as error:
        raise BrokenBugError(f"{type(error).__name__}: {error}") from error
    if len(outputs) != count:
        raise BrokenBugError(f"{len(outputs)} outputs for a node that has {count}")
    return outputs
