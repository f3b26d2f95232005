"""The changes that `errata` makes to official cases. Each of those has one data set."""

from dataclasses import replace
from typing import Any

import numpy as np
from onnx import helper

from ...core.case import Content, DataSet
from ...core.contract import copy_model
from ...core.criterion import Criterion
from ...core.element_types import Array, type_of, widen


def _judging(content: Content, **fields: Any) -> Content:
    """With those fields in the criterion of the only output."""
    [[criterion]] = content.criteria
    return replace(content, criteria=[[replace(criterion, **fields)]])


def _expecting(content: Content, values: Array) -> Content:
    [(inputs, [y])] = content.data_sets
    return replace(content, data_sets=[DataSet(inputs, [values.astype(y.dtype).reshape(y.shape)])])


def with_attribute(name: str, value: float, content: Content) -> Content:
    model = copy_model(content.model)
    [node] = model.graph.node
    others = [attribute for attribute in node.attribute if attribute.name != name]
    del node.attribute[:]
    node.attribute.extend([*others, helper.make_attribute(name, value)])
    return replace(content, model=model)


def bernoulli(content: Content) -> Content:
    return replace(content, criteria=[[Criterion(property="bernoulli")]])


def dropout(content: Content) -> Content:
    [(inputs, outputs)] = content.data_sets
    output = Criterion(property="dropout", arguments={"ratio": float(inputs[1])})
    # The property holds the mask to the output.
    mask = Criterion(judged=np.zeros(outputs[0].shape, bool))
    return replace(content, criteria=[[output, mask][: len(outputs)]])


def in_range(content: Content) -> Content:
    [(inputs, [y])] = content.data_sets
    x, target = widen(inputs[0]), type_of(y)
    return _judging(content, judged=(x >= target.lowest) & (x <= target.highest))


def rounding_of_one(content: Content) -> Content:
    return _judging(content, atol=type_of(content.data_sets[0].outputs[0]).epsilon)


def rounding_of_an_fft(content: Content) -> Content:
    [(_, [y])] = content.data_sets
    passes = np.log2(max(y.shape))
    return _judging(content, atol=float(type_of(y).epsilon * passes * np.abs(y).max()))


def two_epsilons(content: Content) -> Content:
    return _judging(content, rtol=2 * type_of(content.data_sets[0].outputs[0]).epsilon)


def zero_for_nan(content: Content) -> Content:
    return _judging(content, alternative=np.nan_to_num(content.data_sets[0].outputs[0]))


def either_divisor(content: Content) -> Content:
    """Along each of the three axes, the last window has one of its five taps past the end."""
    [([x], [y])] = content.data_sets
    is_left_out = np.isclose(y.flat[-1], x[0, 0, -8::2, -8::2, -8::2].mean(), rtol=1e-2)
    other = y.copy()
    for axis in (2, 3, 4):
        np.moveaxis(other, axis, 0)[-1] *= 4 / 5 if is_left_out else 5 / 4
    return _judging(content, alternative=other)


def greatest_sample(content: Content) -> Content:
    """Each region lies within the one image, and has 5 by 5 bins of 2 by 2 samples."""
    [([x, rois, _], [y])] = content.data_sets
    pixels, shares = np.arange(len(x[0, 0])), (np.arange(10)[:, None] + 0.5) / 10

    def weights(start: float, end: float) -> Array:
        return np.asarray(np.maximum(1 - abs(start + shares * (end - start) - pixels), 0))

    samples = np.array([weights(y1, y2) @ x[0, 0] @ weights(x1, x2).T for x1, y1, x2, y2 in rois])
    return _judging(
        content, alternative=samples.reshape(-1, 1, 5, 2, 5, 2).max((3, 5)).astype(y.dtype)
    )


def saturated_product(content: Content) -> Content:
    [(inputs, [y])] = content.data_sets
    a, a_scale, a_zero, b, b_scale, b_zero, y_scale, y_zero = map(widen, inputs)
    exact = ((a - a_zero) * a_scale) @ ((b - b_zero) * b_scale) / y_scale + y_zero
    limited = np.clip(exact, type_of(y).lowest, type_of(y).highest)
    return _expecting(content, np.where(limited == exact, y, limited))


def indices_into_the_output(content: Content) -> Content:
    [([x, indices, shape], [y])] = content.data_sets
    places = np.flatnonzero(y).astype(indices.dtype).reshape(indices.shape)
    return replace(content, data_sets=[DataSet([x, places, shape], [y])])


def from_corner_to_corner(content: Content) -> Content:
    """The input is a plane, and each point lies on a sample or halfway between the inner two."""
    [(inputs, [y])] = content.data_sets
    x, (height, width) = inputs[0][0, 0], y.shape[2:]
    top, bottom = (np.linspace(row[0], row[-1], width) for row in (x[0], x[-1]))
    return _expecting(content, np.linspace(top, bottom, height))
