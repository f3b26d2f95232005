"""The suite's cases as material to perturb: a model's bytes, and its feeds."""

import random
from collections import defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from pytest_onnx_light import collect_test_case
from pytest_onnx_light.core.graphs import fed_inputs, inner_type
from pytest_onnx_light.core.values import describe

LARGEST_SEED = 32 << 10  # bytes


class Specimen(NamedTuple):
    model: bytes
    feeds: dict

    def parsed(self):
        """None if the bytes are no model."""
        try:
            return onnx.ModelProto.FromString(self.model)
        except DecodeError:
            return None

    def __str__(self):
        model = self.parsed()
        text = onnx.printer.to_text(model) if model else repr(self.model)
        feeds = (f"{name} = {describe(value)} {value!r:.300}" for name, value in self.feeds.items())
        return "\n".join([text[:3000], *feeds])


@cache
def cases_by_operator():
    """Cases of several operators, such as functions and gradients, go under "models"."""
    groups = defaultdict(list)
    for name, case in sorted(collect_test_case().items()):
        heavy = case.tags & {"accumulator", "expanded"} or "large" in name or "long" in name
        if case.kind != "real" and not heavy:
            groups[case.op_type or "models"].append(case)
    return dict(sorted(groups.items()))


def _forget_tensor_type(type_):
    """Otherwise the check of feeds would stop most perturbations short of the kernel."""
    if type_.HasField("tensor_type"):
        type_.tensor_type.Clear()
    elif not type_.HasField("map_type") and (inner := inner_type(type_)) is not None:
        _forget_tensor_type(inner)


def seeds(operator, count, seed=0):
    """Specimens from up to `count` of the operator's small cases."""
    cases = cases_by_operator()[operator]
    for case in random.Random(f"{operator} {seed}").sample(cases, len(cases)):
        content = case.load()
        model, inputs = onnx.ModelProto(), content.data_sets[0].inputs
        model.CopyFrom(content.model)
        size = sum(value.nbytes for value in inputs if isinstance(value, np.ndarray))
        if size + model.ByteSize() > LARGEST_SEED:
            continue
        for info in model.graph.input:
            _forget_tensor_type(info.type)
        for info in model.graph.output:
            info.ClearField("type")
        names = [info.name for info in fed_inputs(model.graph)]
        yield Specimen(model.SerializeToString(), dict(zip(names, inputs, strict=True)))
        if not (count := count - 1):
            return
