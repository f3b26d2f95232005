"""A scikit-learn pipeline, converted and compared one step at a time."""

import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx

from ..core.case import TestCase
from ..core.contract import Runtime, copy_model
from ..core.element_types import Array
from ..core.errors import import_extra
from ..core.graphs import declared_element_type, declared_shape, fed_inputs
from ..core.values import normalise
from ..registry.lookup import register_case
from ..runtimes.spec import to_runtime


@dataclass(frozen=True)
class PipelineStep:
    name: str
    estimator: Any  # the pipeline's own
    model: onnx.ModelProto = field(repr=False)  # of the pipeline up to and including this step
    inputs: list[Array] = field(repr=False)
    expected: list[Array] = field(repr=False)  # scikit-learn's outputs
    outputs: list[Array] = field(repr=False)  # the runtime's
    difference: float  # the greatest; a label that differs counts as 1 or more

    def register(self, name: str | None = None, atol: float = 1e-4, rtol: float = 1e-4) -> TestCase:
        """Register the step as a case, with scikit-learn's outputs as the expected ones."""
        pairs = zip(self.expected, self.model.graph.output, strict=True)
        expected = [_as_declared(value, info) for value, info in pairs]
        name = name or f"test_pipeline_{self.name}"
        return register_case(
            name, self.model, self.inputs, expected, atol=atol, rtol=rtol, tags=["sklearn"]
        )


def _as_declared(value: Any, info: onnx.ValueInfoProto) -> Array:
    type_ = declared_element_type(info.type)
    array = np.asarray(value, type_ and type_.dtype)
    column = array.ndim == 1 and len(declared_shape(info.type) or ()) == 2
    result: Array = normalise(array[:, None] if column else array)
    return result


def _flattened(steps: list[tuple[str, Any]], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, estimator in steps:
        if hasattr(estimator, "steps"):
            yield from _flattened(estimator.steps, f"{prefix}{name}.")
        elif estimator is not None and not isinstance(estimator, str):  # "passthrough"
            yield f"{prefix}{name}", estimator


def _sklearn_outputs(estimator: Any, data: Any, count: int) -> list[Array]:
    """In the order of skl2onnx's outputs: labels before scores."""
    scores = [
        m for m in ("predict_proba", "decision_function", "transform") if hasattr(estimator, m)
    ]
    methods = (
        ["predict", *scores] if count > 1 or not hasattr(estimator, "transform") else ["transform"]
    )
    values = [getattr(estimator, method)(data) for method in methods[:count]]
    return [value.toarray() if hasattr(value, "toarray") else np.asarray(value) for value in values]


def _difference(expected: Array, actual: Array) -> float:
    if expected.size != actual.size:
        return math.inf
    actual = actual.reshape(expected.shape)
    if expected.dtype.kind in "OU":
        return float((expected != actual).any())
    left, right = expected.astype(float), actual.astype(float)
    same = (left == right) | (np.isnan(left) & np.isnan(right))
    with np.errstate(invalid="ignore"):
        gaps = np.where(same, 0, np.abs(left - right))
    return float(np.max(np.where(np.isnan(gaps), np.inf, gaps), initial=0))


def collect_intermediate_steps(
    pipeline: Any, X: Any, runtime: Runtime | str = "c", **conversion: Any
) -> list[PipelineStep]:
    """For each step of a fitted pipeline, how far `runtime` is from scikit-learn on the rows X.

    Keywords such as `target_opset` and `initial_types` go to skl2onnx.to_onnx. Without the
    latter, an array of floats is fed as float32.
    """
    skl2onnx = import_extra("skl2onnx", "skl2onnx", "Converting a pipeline")
    from sklearn.pipeline import Pipeline

    rt = to_runtime(runtime, "runtime")
    originals = list(_flattened(getattr(pipeline, "steps", [("model", pipeline)])))
    copies = copy.deepcopy(originals)  # converters set attributes on estimators
    data = X if hasattr(X, "columns") else np.asarray(X)
    sample = data
    if (
        isinstance(data, np.ndarray)
        and data.dtype.kind == "f"
        and "initial_types" not in conversion
    ):
        sample = data.astype(np.float32)
    data, steps = copy.deepcopy(data), []
    for count, (name, estimator) in enumerate(copies, 1):
        prefix = Pipeline([(f"step{i}", e) for i, (_, e) in enumerate(copies[:count])])
        model = skl2onnx.to_onnx(prefix, sample[:1], **conversion)
        # Scores are compared as arrays.
        if any(node.op_type == "ZipMap" for node in model.graph.node):
            options = dict(conversion.get("options") or {}) | {id(estimator): {"zipmap": False}}
            model = skl2onnx.to_onnx(prefix, sample[:1], **conversion | {"options": options})
        infos = fed_inputs(model.graph)
        columns = [X[column] for column in X.columns] if len(infos) > 1 else [X]
        inputs = [_as_declared(*pair) for pair in zip(columns, infos, strict=True)]
        outputs = list(rt(copy_model(model), *(value.copy() for value in inputs)))
        if len(outputs) != (wanted := len(model.graph.output)):
            raise ValueError(f"at {name!r} the runtime gives {len(outputs)} outputs, not {wanted}")
        expected = _sklearn_outputs(estimator, copy.deepcopy(data), len(model.graph.output))
        if len(expected) > 1 and expected[1].ndim == 1 and outputs[1].shape[1:] == (2,):
            # A binary decision function becomes two columns; libsvm's sign is the other one.
            sign = 1 if any(node.op_type == "SVMClassifier" for node in model.graph.node) else -1
            expected[1] = np.stack([sign * expected[1], -sign * expected[1]], axis=1)
        difference = max(map(_difference, expected, outputs))
        steps.append(
            PipelineStep(
                name, originals[count - 1][1], model, inputs, expected, outputs, difference
            )
        )
        if count < len(copies):
            data = estimator.transform(data)
    return steps
