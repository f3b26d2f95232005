"""A group in a plain sentence. Whatever it says without a hedge holds for every member."""

from collections import Counter
from collections.abc import Sequence

from ...core.outcome import NOT_RUN, Outcome
from ...core.pretty import counted
from ..results import Result
from .conditions import Condition, in_words
from .grouping import usual_symptom

NAMED_OPERATORS = 3
MANY_OPERATORS = 8  # past this, what they share says more than their names
NAMED_VARIANTS = 3
OFTEN = 0.3
_WRONG = {
    "value": "wrong values",
    "invalid": "an invalid model after the pass",
    "interface": "another interface after the pass",
    "rank": "wrong ranks",
    "size": "wrong sizes",
    "shape": "wrong shapes",
    "type": "wrong types",
    "count": "the wrong number of outputs or items",
    "kind": "the wrong kind of value",
}


def _wrong(results: Sequence[Result], plural: bool) -> str:
    causes = {result.cause for result in results}
    ending = "" if plural else "s"
    if causes == {"altered input"}:
        return f"write{ending} to {'their' if plural else 'its'} inputs"
    what = "wrong answers"
    if len(causes) == 1 and (cause := causes.pop()):
        what = _WRONG.get(cause, f"wrong answers ({cause})")
    usual, always = usual_symptom(results), usual_symptom(results, 1)
    if usual and usual != always and not always.startswith(usual):
        return f"give{ending} {what}, mostly {usual}"
    if not always and (often := usual_symptom(results, OFTEN)):
        return f"give{ending} {what}, often {often}"
    return f"give{ending} {always or what}"


def _predicate(results: Sequence[Result], plural: bool) -> str:
    outcome, cause = results[0].outcome, results[0].cause
    if outcome == Outcome.WRONG:
        return _wrong(results, plural)
    if outcome == Outcome.UNSUPPORTED:
        return "are declined" if plural else "is declined"
    if outcome == Outcome.CRASH:
        return ("crash" if plural else "crashes") + (f" ({cause})" if cause else "")
    if outcome == Outcome.TIMEOUT:
        return "time out" if plural else "times out"
    if cause in NOT_RUN:
        return f"could not be run ({cause})"
    return f"raise{'' if plural else 's'} {cause or 'an error'}"


def _title(operator: str, results: Sequence[Result]) -> str:
    if not operator:
        return "multi-node models"
    is_body = all("expanded" in result.tags for result in results if result.op_type == operator)
    return f"{operator}'s function body" if is_body else operator


def claim(
    results: Sequence[Result], condition: Condition, later: bool, quotation: str, version: int = 0
) -> str:
    """With a `version`, all the results are of that version of one operator."""
    counts = Counter(result.op_type for result in results)
    names = [
        f"version {version} of " * bool(version) + _title(name, results)
        for name in sorted(counts, key=lambda n: (not n, -counts[n], n))
    ]
    plural, when = len(names) > 1 or "" in counts, in_words(condition)
    if names[MANY_OPERATORS:] and (condition or later):
        subject = "cases"
    elif names[NAMED_OPERATORS + 1 :]:
        more = counted(len(counts.keys() - {""}) - NAMED_OPERATORS, "more operator")
        subject = f"{', '.join(names[:NAMED_OPERATORS])} and {more}"
    else:
        subject = " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
    words = [subject, when, "in a later run of a session" * later, _predicate(results, plural)]
    lead = ":" if results[0].outcome == Outcome.WRONG else ", saying"
    return " ".join(filter(None, words)) + (f'{lead} "{quotation}"' if quotation else "")


def listed(variants: Counter[Condition], condition: Condition) -> str:
    """Each number is a least one: other members may meet that condition too."""
    known = [(part, size) for part, size in variants.most_common() if part and part != condition]
    parts = [f"{size} {in_words(part)}" for part, size in known[:NAMED_VARIANTS]]
    return f"among them {', '.join(parts)}" if parts else ""
