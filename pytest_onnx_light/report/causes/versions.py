"""A cause in terms of its operators' versions, by which the specification is looked up."""

import re
from collections import Counter

from ...core.schemas import versions
from .conditions import Condition
from .grouping import results_in
from .rules import Share


def _at_a_version(share: Share, phrase: str) -> str:
    if not (match := re.fullmatch(r"an opset before (\d+)|opset (\d+) or later", phrase)):
        return phrase
    changes = set.intersection(*(set(versions("", table.operator)) for table in share))
    for opset in sorted(changes):
        limit = phrase.replace(match[1] or match[2], str(opset))
        if all(table.meeting((limit,)) == table.meeting((phrase,)) for table in share):
            return limit
    return phrase


def at_versions(share: Share, condition: Condition) -> Condition:
    """Several limits on the opset fit the same cases. The best is where the operators changed."""
    return tuple(_at_a_version(share, phrase) for phrase in condition)


def odd_version(share: Share, condition: Condition) -> int:
    """The one version of one operator that these are of, if most of its cases are of another."""
    [table, *others] = share
    own = {result.version for result in results_in(share)}
    if others or not table.operator or len(own) > 1 or any("opset" in p for p in condition):
        return 0
    [(usual, _)] = Counter(result.version for result in table.results).most_common(1)
    return 0 if usual in own else own.pop()
