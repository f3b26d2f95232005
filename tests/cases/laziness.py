"""Whether a case can fail: what a runtime that computes nothing would get away with."""

import numpy as np

from pytest_onnx_light.core.contract import Answer
from pytest_onnx_light.core.element_types import type_of, widen
from pytest_onnx_light.core.rounding import narrow

LEAST_SHARE_JUDGED = 0.1


def filled(value, number):
    if isinstance(value, list):
        return [filled(item, number) for item in value]
    if isinstance(value, dict):
        return dict.fromkeys(value, float(number))
    if value is None:
        return None
    if value.dtype == object:
        return np.full(value.shape, "1" * number, object)
    return np.full(value.shape, number).astype(value.dtype)


def size(value):
    if isinstance(value, list):
        return sum(map(size, value))
    return 0 if value is None else len(value) if isinstance(value, dict) else np.size(value)


def only_a_shape(content):
    """With no element, or one made from one, the shape is all that there is to get wrong."""

    def plain(data):
        largest = max(map(size, data.outputs))
        return largest == 0 or (largest == 1 and all(size(x) <= 1 for x in data.inputs[:1]))

    return all(map(plain, content.data_sets))


def lazy_answer(content, output):
    """The name of one that passes for this output in every data set, or None."""
    answers = {
        "zeros": lambda data: filled(data.outputs[output], 0),
        "ones": lambda data: filled(data.outputs[output], 1),
    }
    for k in range(len(content.data_sets[0].inputs)):
        answers[f"input {k}"] = lambda data, k=k: data.inputs[k]

    def passes(answer, position, data):
        outputs = [*data.outputs[:output], answer(data), *data.outputs[output + 1 :]]
        return not content.judge(position, Answer(outputs))

    for name, answer in answers.items():
        if all(passes(answer, *numbered) for numbered in enumerate(content.data_sets)):
            return name
    return None


def share_judged(content):
    judged = total = 0
    for data, criteria in zip(content.data_sets, content.criteria, strict=True):
        for value, criterion in zip(data.outputs, criteria, strict=True):
            total += size(value)
            judged += size(value) if criterion.judged is None else int(criterion.judged.sum())
    return judged / total if total else 1


def triviality(content):
    """Why the case can hardly fail, or None."""
    if (share := share_judged(content)) < LEAST_SHARE_JUDGED:
        return f"it judges {share:.0%} of its elements"
    answers = []
    for output in range(len(content.model.graph.output)):
        if not (answer := lazy_answer(content, output)):
            return None
        answers.append(answer)
    return f"it accepts {', '.join(answers)}"


def needs_subnormals(content, types):
    """Does it reject the right answer with its subnormal elements, of these types, made zero?"""

    def flushed(value):
        if not isinstance(value, np.ndarray) or (type_ := type_of(value)) not in types:
            return value
        x = widen(value)
        small = (abs(x) < type_.least_normal) & (x != 0)
        return narrow(np.where(small, np.copysign(0, x), x), type_) if small.any() else value

    return any(
        content.judge(position, Answer([flushed(y) for y in data.outputs]))
        for position, data in enumerate(content.data_sets)
    )
