"""What a group of cases can have in common, and which of one operator's cases have it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from ...core.element_types import BY_NAME
from ...core.outcome import Outcome
from ..results import Result

Condition = tuple[str, ...]  # phrases that follow "with"; all must hold

NOT_FINITE = "NaN or infinity"
_LIMITS = sorted({*(2**power for power in range(2, 21)), *(10**power for power in range(2, 7))})
_NEWEST_OPSET = 40
_ABSENCES = {"the attribute ": "the default ", "the input ": "no input "}
_WIDE_INTEGERS = ["integers beyond 2^53", "integers beyond int32", "integers beyond 2^24"]
# Among conditions that fit the same cases, the earlier kind makes the plainer sentence.
_PLAINEST = ("=", "empty", "rank-0", "NaN", "infinity", "beyond", "negative", "the ", "opset")
_REWRITTEN = " rewritten"  # by a pass, which says more than anything that the case has


@cache
def _type_phrases(name: str) -> tuple[str, ...]:
    type_ = BY_NAME.get(name)
    if type_ is None or not (type_.is_float or type_.is_integer):
        return (name,)
    family = "floats" if type_.is_float else "integers"
    width = f"{type_.bits}-bit" if type_.bits >= 8 else "sub-byte"
    signs = [f"{type_.kind} integers"] if type_.is_integer else []
    return name, f"{width} {family}", *signs, family


def is_not_finite(phrase: str) -> bool:
    return phrase.startswith(("NaN ", "infinity "))


@cache
def _implied(trait: str) -> tuple[str, ...]:
    head, _, rank = trait.partition(" of rank ")
    if rank.isdecimal():
        return trait, *(
            f"{head} of rank {least} or more" for least in range(3, min(int(rank), 64) + 1)
        )
    name, _, role = trait.partition(" ")
    if is_not_finite(trait):
        return trait, NOT_FINITE
    if name == "opset" and role.isdecimal():
        opset = min(int(role), _NEWEST_OPSET)
        before = (f"an opset before {later}" for later in range(opset + 1, _NEWEST_OPSET))
        return trait, *before, *(f"opset {earlier} or later" for earlier in range(2, opset + 1))
    if name in BY_NAME and role in ("inputs", "outputs"):
        kinds = _type_phrases(name)
        return trait, *kinds, *(f"{kind} as {role}" for kind in kinds[1:])
    return (trait,)


@cache
def _size_phrases(role: str, size: int) -> tuple[str, ...]:
    over = [f"an {role} of over {limit:,} elements" for limit in _LIMITS if size > limit]
    least = [f"an {role} of {limit:,} elements or more" for limit in _LIMITS if size >= limit]
    single = [f"an {role} of one element"] if size == 1 else []
    return *over, *least, *single


def phrases_of(result: Result) -> set[str]:
    found = {phrase for trait in result.traits or () for phrase in _implied(trait)}
    found.update(phrase for name in result.dtypes for phrase in _type_phrases(name))
    found.update(f"{name} as the main type" for name in result.dtypes[:1])
    for role, size in zip(("input", "output"), result.sizes, strict=False):
        found.update(_size_phrases(role, size))
    if result.traits is None and result.opset and not result.domain:
        found.update(_implied(f"opset {result.opset}"))
    found.update(f"{name} nodes" for name in result.operators if name != result.op_type)
    found.update(name + _REWRITTEN for name in result.rewritten)
    if result.form != "given":
        found.add(f"the {result.form} form")
    return found


@cache
def plainness(phrase: str) -> tuple[int, int, str]:
    """A key to sort by. Of limits that fit the same cases, it favours the tightest."""
    if phrase.endswith(_REWRITTEN):
        return -2, 0, phrase
    kind = next((i for i, word in enumerate(_PLAINEST) if word in phrase), len(_PLAINEST))
    digits = "".join(filter(str.isdecimal, phrase))
    if "elements" in phrase or "or later" in phrase or "or more" in phrase:
        return kind + 1, -int(digits or 0), phrase
    return -1 if phrase in BY_NAME else kind + 2 * (phrase == NOT_FINITE), len(phrase), phrase


@cache
def is_broad(phrase: str) -> bool:
    """Limits are many, and some phrases fit most cases, so both can fit failures by chance."""
    broad = ("elements", "opset", "of rank", "negative inputs", "different shapes", "float32")
    vague = ("floats", "integers as", "32-bit", *_ABSENCES.values())
    return phrase == "integers" or phrase.startswith(vague) or any(w in phrase for w in broad)


def looser(phrase: str) -> list[str]:
    """It, and then the phrases about the same thing that it implies."""
    if phrase in _WIDE_INTEGERS:
        return _WIDE_INTEGERS[_WIDE_INTEGERS.index(phrase) :]
    if size := re.fullmatch(r"an (input|output) of (?:over )?([\d,]+) elements.*", phrase):
        limit = int(size[2].replace(",", ""))  # only the next few, which may be the same limit
        near = set(_size_phrases(size[1], limit)) - set(_size_phrases(size[1], limit // 4))
        return [phrase, *sorted(near, key=plainness)]
    name = phrase.removeprefix("to=").partition(" ")[0]
    return [phrase, name] if name in BY_NAME else [phrase]


def in_words(condition: Condition) -> str:
    return f"with {' and '.join(sorted(condition, key=plainness))}" if condition else ""


class Table:
    """One operator's results. A set of them is an integer, with a bit for each."""

    def __init__(self, operator: str, results: Sequence[Result]) -> None:
        self.operator, self.results = operator, results
        self.everything = (1 << len(results)) - 1
        self.passing = self.select(result.outcome == Outcome.PASS for result in results)
        self.having: dict[str, int] = defaultdict(int)
        for position, result in enumerate(results):
            for phrase in phrases_of(result):
                self.having[phrase] |= 1 << position
        gathered = self.select(result.traits is not None for result in results)
        for phrase, members in list(self.having.items()):
            for given, absent in _ABSENCES.items():
                if phrase.startswith(given):
                    self.having[phrase.replace(given, absent, 1)] = gathered & ~members

    @staticmethod
    def select(flags: Iterable[bool]) -> int:
        return sum(1 << position for position, flag in enumerate(flags) if flag)

    def meeting(self, condition: Condition) -> int:
        members = self.everything
        for phrase in condition:
            members &= self.having.get(phrase, 0)
        return members

    def each(self, members: int) -> Iterator[tuple[int, Result]]:
        """With its bit."""
        while members:
            bit = members & -members
            yield bit, self.results[bit.bit_length() - 1]
            members ^= bit
