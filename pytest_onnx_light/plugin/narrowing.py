"""Applying -k and pasted ids to cases before any item is made, so that a run of one is quick."""

import re
from collections.abc import Iterable, Mapping

from ..core.case import TestCase
from ..core.ids import as_in_ids
from .internals import keyword_test


def _words(expression: str) -> set[str]:
    return {w.lower() for w in re.findall(r"[^\s()]+", expression) if w not in ("and", "or", "not")}


def keyword_matches(expression: str, texts: Mapping[str, str]) -> set[str]:
    """The names that -k may keep.

    `texts` has all the keywords of each item to be, with its case's name. A word that is in none
    may be a marker that a hook adds later, and then all is left to pytest.
    """
    words = _words(expression)

    try:
        is_kept = keyword_test(expression)
        usual = is_kept("")  # texts that hold none of the expression's words all fare alike
        mentions = re.compile("|".join(map(re.escape, words))).search
        kept = {
            name for text, name in texts.items() if (is_kept(text) if mentions(text) else usual)
        }
    except Exception:  # a bad expression is pytest's to report
        return set(texts.values())
    everything = "\n".join(texts)
    return kept if all(word in everything for word in words) else set(texts.values())


def _runs(node_id: str) -> set[str]:
    """What in an id's brackets could be a case's name, which may itself hold dashes."""
    parts = node_id[:-1].partition("[")[2].split("-")
    return {"-".join(parts[i:j]) for i in range(len(parts)) for j in range(i + 1, len(parts) + 1)}


def named_by(ids: Iterable[str], cases: Iterable[TestCase]) -> list[TestCase]:
    """The cases that the ids may name."""
    names = {name for node_id in ids for name in _runs(node_id)}
    return [case for case in cases if as_in_ids(case.name) in names]


def spellings(node_id: str) -> set[str]:
    """An item is named by its id, by its function, and by its id without the runtime."""
    function = node_id.partition("[")[0]
    return {function, *(f"{function}[{run}]" for run in _runs(node_id))}
