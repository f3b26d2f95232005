"""Making a failure as small as it can be while it stays the same failure."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeAlias

import onnx

from ..core.arithmetic import ieee_arithmetic
from ..core.case import Content
from ..core.outcome import FAILURES, Outcome, Verdict
from .drafts import Draft
from .expecting import ground_of
from .limits import Effort, fails_alike
from .pieces import fewest
from .reductions import REDUCTIONS, only_nodes

Check: TypeAlias = Callable[[Content], Verdict]
_INVALID = (
    ValueError,
    LookupError,
    onnx.checker.ValidationError,
    onnx.shape_inference.InferenceError,
)
_FIRMNESS = ("text", "ieee", "convention")


@dataclass(frozen=True)
class Failure:
    content: Content
    verdict: Verdict
    ground: str  # a key of `expecting.GROUNDS`
    culprit: str = "runtime"


def _is_valid(model: onnx.ModelProto) -> bool:
    with suppress(*_INVALID):
        onnx.checker.check_model(model, full_check=True)
        return True
    return False


def _fails(check: Check, content: Content) -> bool:
    return check(content).outcome in FAILURES


class _Shrinker:
    def __init__(
        self, failure: Failure, check: Check, effort: Effort, arbiter: Check | None
    ) -> None:
        self.best, self.check, self.effort = failure, check, effort
        self.draft, self.tried = Draft.of(failure.content), set[bytes]()
        # onnx's checker has faults of its own, and is not asked about a model that it rejects.
        self.checked = _is_valid(failure.content.model)
        self.arbiter = None if arbiter and _fails(arbiter, failure.content) else arbiter

    def accepts(self, draft: Draft) -> bool:
        """If it still fails, on a ground as firm, it is the draft from now on."""
        if self.effort.is_spent() or not (draft.nodes and draft.outputs):
            return False
        if (digest := draft.digest()) in self.tried:  # so that it cannot go round in circles
            return False
        self.tried.add(digest)
        self.effort.report(
            "shrinking: {:,} nodes and {:,} elements so far".format(*self.draft.size())
        )
        try:
            expected = draft.built()
        except _INVALID:
            return False
        if self.checked and not _is_valid(expected.content.model):
            return False
        verdict, before = self.check(expected.content), self.best
        same_fault = verdict.outcome is not Outcome.WRONG or verdict.cause == before.verdict.cause
        if not (fails_alike(verdict, before.verdict) and same_fault):
            return False
        ground = ground_of(expected, verdict)
        if before.ground in _FIRMNESS and _FIRMNESS.index(ground) > _FIRMNESS.index(before.ground):
            return False
        if self.arbiter and _fails(self.arbiter, expected.content):
            return False
        self.draft, self.best = draft, Failure(expected.content, verdict, ground)
        return True

    def drop_runs_and_nodes(self) -> None:
        draft = self.draft
        fewest(list(draft.runs), lambda runs: self.accepts(replace(draft, runs=runs)))
        draft = self.draft
        with suppress(*_INVALID):
            values = draft.values()
            fewest(list(draft.nodes), lambda nodes: self.accepts(only_nodes(draft, values, nodes)))

    def improves(self, candidates: Iterator[Draft]) -> bool:
        with suppress(*_INVALID):
            for candidate in candidates:
                if self.accepts(candidate):
                    return True
                if self.effort.is_spent():
                    break
        return False

    def run(self) -> Failure:
        if not self.accepts(self.draft):
            return self.best
        before = None
        while before is not self.draft:
            before = self.draft
            self.drop_runs_and_nodes()
            for reduction in REDUCTIONS:
                while self.improves(reduction(self.draft)):
                    pass
        return self.best


@ieee_arithmetic()
def shrink(
    failure: Failure, check: Check, effort: Effort | None = None, arbiter: Check | None = None
) -> Failure:
    """Each candidate gets its values from the evaluator, and its verdict from `check`.

    A failure that the evaluator cannot see, as with an operator that has no oracle, stays as it is.
    onnx's checker and the oracles let some invalid shapes through, so a candidate must not fail on
    `arbiter`, another runtime, unless the whole did.
    """
    return _Shrinker(failure, check, effort or Effort(), arbiter).run()
