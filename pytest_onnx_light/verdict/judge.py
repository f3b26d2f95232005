"""One case and one runtime give a verdict."""

from ..core.case import Content
from ..core.contract import Answer
from ..core.outcome import PASSED, Outcome, Verdict
from .attempt import Asker

Tolerance = tuple[float | None, float | None]  # overrides of atol and rtol


def judge_answer(
    content: Content, position: int, answer: Answer | Verdict, tolerance: Tolerance
) -> Verdict:
    if isinstance(answer, Verdict):
        return answer
    if mismatch := content.judge(position, answer, *tolerance):
        return Verdict(Outcome.WRONG, mismatch.cause, mismatch.summary, "\n".join(mismatch.details))
    return PASSED


def judge(content: Content, asker: Asker, tolerance: Tolerance = (None, None)) -> Verdict:
    """The first failure among the data sets. Declining one does not excuse the others."""
    result = PASSED
    for position, data in enumerate(content.data_sets):
        verdict = judge_answer(content, position, asker.ask(content.model, data.inputs), tolerance)
        if verdict.outcome is Outcome.UNSUPPORTED:
            result = verdict
        elif verdict is not PASSED:
            return verdict
    return result
