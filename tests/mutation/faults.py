"""How a fault of a mature runtime is written: in a fast path, in a rewrite, or in a session."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

import onnx
from faulty import BrokenBugError, Trial, rerun
from rewriting import Graph, rewritten
from seeding import Bug, Node

from pytest_onnx_light import ReferenceEvaluator, get_runtime
from pytest_onnx_light.core.case import TestCase
from pytest_onnx_light.core.contract import Run
from pytest_onnx_light.core.graphs import opsets_of
from pytest_onnx_light.core.judging import Direct, judge
from pytest_onnx_light.core.outcome import Outcome


@dataclass(frozen=True)
class Fault:
    name: str
    kind: str
    operators: tuple[str, ...]  # a model needs all of them; "A|B" is either
    trigger: TestCase
    is_wrong_on: Callable[[Trial], bool]

    def may_touch(self, operators: Collection[str]) -> bool:
        return all(any(op in operators for op in step.split("|")) for step in self.operators)


class Kept(dict):
    """What one node keeps between the runs of a session."""

    def __init__(self, constants: list[bool]) -> None:
        self.is_constant = constants

    def swap(self, key: object, value: object):
        """Keeps the value, and gives the one kept before, or else None."""
        before, self[key] = self.get(key), value
        return before


def fast_path(op_type: str, trigger: TestCase) -> Callable[[Callable], Fault]:
    """Decorates `answer(node)`, as `seeding.bug` does."""

    def decorate(answer: Callable) -> Fault:
        bug = Bug(answer.__name__, op_type, "fast path", answer)
        return Fault(bug.name, bug.kind, (op_type,), trigger, lambda trial: trial.catches(bug))

    return decorate


def rewrite(chain: str, trigger: TestCase) -> Callable[[Callable], Fault]:
    """Decorates `change(graph, *nodes)`. It leaves alone what an optimiser rewrites rightly."""
    pattern = tuple(chain.split())

    def decorate(change: Callable) -> Fault:
        def is_wrong_on(trial: Trial) -> bool:
            if rewritten(pattern, change, trial.content.model) is None:
                return False
            honest = get_runtime("c").prepare
            return _is_wrong(trial, lambda m: honest(rewritten(pattern, change, m) or m))

        return Fault(change.__name__, "rewrite", pattern, trigger, is_wrong_on)

    return decorate


def session(operators: str, trigger: TestCase) -> Callable[[Callable], Fault]:
    """Decorates `prepare(model)`, which returns a faulty `run`."""
    return lambda prepare: _state(prepare.__name__, operators, trigger, prepare)


def stateful(op_type: str, trigger: TestCase) -> Callable[[Callable], Fault]:
    """Decorates `answer(node, kept)`, for a session whose nodes of that type remember."""
    return lambda answer: _state(
        answer.__name__, op_type, trigger, partial(_prepare_stateful, op_type, answer)
    )


def _state(name: str, operators: str, trigger: TestCase, prepare: Callable) -> Fault:
    def is_wrong_on(trial: Trial) -> bool:
        return len(trial.content.data_sets) > 1 and _is_wrong(trial, prepare)

    return Fault(name, "state", tuple(operators.split()), trigger, is_wrong_on)


def _prepare_stateful(op_type: str, answer: Callable, model: onnx.ModelProto) -> Run:
    evaluator, graph = ReferenceEvaluator(model), Graph(model)
    kept = {
        tuple(node.output): Kept([graph.constant(name) is not None for name in node.input])
        for (node,) in graph.chains([op_type])
    }

    def remembering(node: Node) -> list:
        return answer(node, kept[tuple(node.proto.output)])

    bug = Bug(answer.__name__, op_type, "state", remembering)

    def run(*inputs, overrides=None) -> list:
        feeds = dict(zip(evaluator.input_names, inputs, strict=True)) | (overrides or {})
        right = evaluator.run(None, feeds, intermediate=True)
        return rerun(model.graph, opsets_of(model), bug, right)

    return run


def _is_wrong(trial: Trial, prepare: Callable[[onnx.ModelProto], Run]) -> bool:
    def rt(model: onnx.ModelProto, *inputs) -> list:
        return prepare(model)(*inputs)

    rt.prepare, rt.overrides = prepare, True
    verdict = judge(trial.content, Direct(rt))
    if isinstance(verdict.exception, BrokenBugError):
        raise verdict.exception
    return verdict.outcome is Outcome.WRONG
