"""Lists, by kind, the perturbed models that the runtime answers but onnx's checker and shape
inference refuse, or give another type or shape. Each kind is for a person to judge by the
specification: inference has mistakes of its own, and may crash.
"""

import argparse
import os
import re

import numpy as np
import onnx
import trial
from perturbations import perturbed
from specimens import cases_by_operator, seeds

from pytest_onnx_light.core.element_types import type_of
from pytest_onnx_light.core.graphs import declared_element_type, declared_shape
from pytest_onnx_light.core.tensors import array_to_tensor

OBJECTIONS = (onnx.checker.ValidationError, onnx.shape_inference.InferenceError, ValueError)


def with_constant_inputs(specimen):
    """So that inference knows all that the runtime did. None unless all feeds are tensors."""
    model = specimen.parsed()
    for info in model.graph.input:
        if not isinstance(value := specimen.feeds.get(info.name), np.ndarray):
            return None
        info.type.CopyFrom(onnx.helper.make_tensor_type_proto(type_of(value).code, value.shape))
        model.graph.initializer.append(array_to_tensor(value, info.name))
    return model


def objection(model, answers):
    try:
        inferred = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
        outputs = list(inferred.graph.output)
        del inferred.graph.output[:]  # the checker wants their shapes
        onnx.checker.check_model(inferred)
    except (*OBJECTIONS, RuntimeError) as error:
        return " ".join(str(error).split())
    for info, answer in zip(outputs, answers, strict=True):
        element, shape = declared_element_type(info.type), declared_shape(info.type)
        if element and shape is not None:
            dims = ", ".join(str(dim) if isinstance(dim, int) else r"\d+" for dim in shape)
            if not re.fullmatch(rf"{element}\({dims},?\)", answer):
                return f"it infers {element}{shape}, but the answer is {answer}"
    return None


def review(operator, rounds):
    trial.take_over_process()
    specimens, seen, answered = list(seeds(operator, 24)), set(), 0
    for number in range(rounds):
        specimen = perturbed(specimens[number % len(specimens)], f"{operator} {number}")
        answers = trial.try_specimen(specimen)
        if isinstance(answers, list) and (model := with_constant_inputs(specimen)):
            answered += 1
            text = objection(model, answers) or ""
            kind = re.sub(r"-?\d+|\(.*?\)|\[.*?\]|u?int|b?float", "", text)[:80]
            if text and kind not in seen:
                seen.add(kind)
                print(f"{operator} {number}: {text[:300]}", flush=True)
    print(f"{operator}: compared {answered} answers", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operators", nargs="*", help="all of them by default")
    parser.add_argument("--rounds", type=int, default=200, help="for each operator")
    options = parser.parse_args()
    known = list(cases_by_operator())
    for operator in options.operators or known:
        if not (child := os.fork()):
            review(operator, options.rounds)
            os._exit(0)
        if status := os.waitpid(child, 0)[1]:
            print(f"{operator}: the process ended with status {status}", flush=True)


if __name__ == "__main__":
    main()
