"""A short list of globs that matches exactly a given set of case names."""

import bisect
import heapq
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache

from .patterns import escaped

LEAST_MATCHES = 3  # fewer read better by name
LONGEST_PREFIX = 6  # in words


def _candidates(name: str) -> Iterator[tuple[str, str, str]]:
    """Globs that match the name, as (prefix, word, tail): prefix*, prefix*word or prefix*word*."""
    words = name.split("_")
    for cut in range(1, min(len(words), LONGEST_PREFIX) + 1):
        prefix = "_".join(words[:cut])
        yield prefix, "", "*"
        if cut < len(words):
            yield f"{prefix}_", "", "*"
        for position in range(cut, len(words)):
            yield prefix, f"_{words[position]}", "*"
            if position == len(words) - 1:
                yield prefix, f"_{words[position]}", ""


def cover(targets: Collection[str], universe: Collection[str]) -> list[str]:
    """Patterns that match every target, and no other name in the universe."""
    others = sorted(set(universe) - set(targets))

    @cache
    def rests(prefix: str) -> str:
        """What follows the prefix in the other names that have it, a line each."""
        first, last = (bisect.bisect_left(others, prefix + end) for end in ("", "\U0010ffff"))
        return "".join(f"{name[len(prefix) :]}\n" for name in others[first:last])

    members: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    for name in targets:
        for candidate in () if escaped(name) != name else _candidates(name):
            members[candidate].add(name)
    # Greedily; of globs that match as many, the plainest, and then the narrowest.
    heap = [
        (-len(names), bool(word), -len(prefix + word), tail, (prefix, word, tail))
        for (prefix, word, tail), names in members.items()
        if len(names) >= LEAST_MATCHES
        and not (rests(prefix) and word + ("" if tail else "\n") in rests(prefix))
    ]
    heapq.heapify(heap)
    left, patterns = set(targets), []
    while heap:
        best = heapq.heappop(heap)
        gain = members[best[4]] & left
        if len(gain) == -best[0]:
            prefix, word, tail = best[4]
            patterns.append(f"{prefix}*{word}{tail if word else ''}")
            left -= gain
        elif len(gain) >= LEAST_MATCHES:
            heapq.heappush(heap, (-len(gain), *best[1:]))
    return sorted([*patterns, *map(escaped, left)])
