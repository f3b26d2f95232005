"""What runtimes say when they fail, with the names and numbers taken out."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from ...core.element_types import BY_NAME
from ...core.outcome import Outcome
from ...core.pretty import first_few
from ...core.schemas import operators
from ..results import Result

GAP = "…"
LONGEST_QUOTE = 150
COMPARED_WORDS = 40
WORDS_AFTER_LOCATION = 4
TELLING_WORDS = 8
NAMED_OPERATORS = 5
NAME_VARIANTS = 4  # so many words in one place of a message make that place a name

Template = tuple[str, ...]

_RUN = re.compile(r"run \d+ of \d+ \([^)]*\): ")
_LOCATION = re.compile(r"(?<![\w.-])[\w.-]+\.(?:[ch](?:c|pp|xx)?|cuh?|rs|go|py|[jt]s|java):\d+")
_FOLDERS = re.compile(r"(?<![\w./-])(?:/?[\w.-]+/){2,}")
_FRAME = re.compile(r'File "(?:[^"\n]*/)?([^"/\n]*)", line (\d+)')
_QUOTED = re.compile(r"""(?<!\w)(['"`])(?:[^\s'"`]*|\w+::[^'"`]*)\1""")
_BRACKETS = re.compile(r"[(\[{][^()\[\]{}]*[)\]}]")
_DUMP = re.compile(r"(?<!\S)(?:[^\s\w]*\w+(?:::|\[[\d.])\S*|->)")  # of a node or a signature
_WORD = re.compile(r"\w+")
_LAST_WORDS = re.compile(r"panic|assert|error|abort|terminate|invalid|corrupt|fatal|fail", re.I)
_PYTHON_FRAMES = re.compile(r"\s*(Fatal Python error|File \"|Stack \(|Extension modules)")


@cache
def _names() -> frozenset[str]:
    return frozenset({*BY_NAME, *(name for _, name in operators())})


def said(result: Result) -> str:
    """The runtime's own words; for a crash, the first complaint in its output."""
    message = _RUN.sub("", result.message, count=1)
    if result.outcome == Outcome.CRASH:
        lines = f"\n\n{result.details}".partition("\n\nopset: ")[0].splitlines()
        lines = [line for line in lines if line[:1] == " " and not _PYTHON_FRAMES.match(line)]
        first = next((i for i, line in enumerate(lines) if _LAST_WORDS.search(line)), len(lines))
        ends_in_colon = bool(lines[first:]) and lines[first].endswith((":", "'"))
        message = " ".join(lines[first : first + 1 + ends_in_colon]) or message.partition(":")[2]
    elif result.outcome == Outcome.ERROR:
        message = message.removeprefix(result.cause).removeprefix(": ")
        if not message and (frames := _FRAME.findall(result.details)):
            message = "at {}:{}".format(*frames[-1])
    elif result.outcome == Outcome.WRONG and result.cause in ("invalid", "interface"):
        # What is amiss in the result of a pass. Each later node's error only echoes the first.
        message = message.partition(": ")[2].partition("\n(op_type:")[0]
    elif result.outcome != Outcome.UNSUPPORTED:
        return ""
    return " ".join(_FOLDERS.sub("", message).split())


def _without_lists(text: str) -> str:
    """Shapes, signatures and dumps of nodes differ in length from case to case."""
    for _ in range(3):
        text = _BRACKETS.sub(lambda m: " 0 " if re.search(r"\d|::|^..$", m[0]) else m[0], text)
    return text


def _words(text: str, result: Result) -> Template:
    # An operator's name, alone or in that of a class, a function or a pass.
    own = "|".join(map(re.escape, filter(None, (result.op_type, *result.operators)))) or r"\d"
    name = re.compile(rf"\d|^test_|(?:{own})(?![a-z])")
    words = _WORD.findall(_without_lists(_QUOTED.sub(" ", text)))
    return tuple(w for w in words if w not in _names() and not name.search(w))[:COMPARED_WORDS]


def templates(results: Iterable[Result]) -> list[Template]:
    """Equal for results that say the same. Empty for those that say nothing."""
    found = []
    places: dict[Template, Template] = {}
    for result in results:
        text = said(result)
        if locations := list(_LOCATION.finditer(text)):
            # What one place in the runtime's source says may vary, and others may say it too.
            words = _words(text[locations[-1].end() :], result)
            place = locations[-1][0], *words[:WORDS_AFTER_LOCATION]
            found.append(places.setdefault(place, words if words[TELLING_WORDS:] else place))
        else:
            found.append(_words(text, result) or ((GAP,) if text else ()))
    variants = defaultdict(list)
    for template in sorted(set(found)):
        for i in range(len(template) if len(template) > NAME_VARIANTS else 0):
            if _WORD.fullmatch(template[i]):
                variants[*template[:i], GAP, *template[i + 1 :]].append(template)
    wider = {t: key for key, same in variants.items() if len(same) >= NAME_VARIANTS for t in same}
    return [wider.get(template, template) for template in found]


def _joined_gaps(text: str) -> str:
    return re.sub(rf"{GAP}(?:\W*{GAP})?", GAP, text)


def shared_text(results: Sequence[Result]) -> str:
    """What the first says, with a gap for each word that another lacks."""
    texts = [said(result) for result in results]
    common = set.intersection(*(set(text.split()) for text in set(texts)))
    stems = set.intersection(
        *({word.strip(".,:;") for word in text.split()} for text in set(texts))
    )
    words = [w if w in common or w.strip(".,:;") in stems else GAP for w in texts[0].split()]
    return _joined_gaps(" ".join(words))


def _clauses(text: str) -> list[str]:
    return re.split(r"(?<=[:.]) ", text)


def quotations(groups: Sequence[Sequence[Result]]) -> list[str]:
    """For each group, what all its members say. A long text loses what other groups say too."""
    texts = [shared_text(group) for group in groups]
    usual = Counter(clause for text in texts for clause in set(_clauses(text)))
    quoted = []
    for text in texts:
        if len(text) > LONGEST_QUOTE * 2 / 3:
            text = _joined_gaps(_DUMP.sub(GAP, text))
        if len(text) > LONGEST_QUOTE:
            kept = [clause if usual[clause] < 3 else GAP for clause in _clauses(text)]
            text = _joined_gaps(" ".join(kept)) if set(kept) != {GAP} else text
        if len(text) > LONGEST_QUOTE:  # the particulars come last
            tail = text[-LONGEST_QUOTE:]
            text = f"{GAP} {tail.partition(' ')[2].lstrip(GAP + ' ') or tail}"
        quoted.append(text.strip('"') if _WORD.search(text) else "")
    return quoted


def operators_left_out(results: Sequence[Result], quotation: str) -> str:
    """Those that refusals name in the quotation's gaps, unless they are the ones under test."""
    if results[0].outcome != Outcome.UNSUPPORTED:
        return ""
    known = {*_WORD.findall(quotation), *(r.op_type for r in results if "expanded" not in r.tags)}
    others = _names() - BY_NAME.keys() - known
    named = Counter(word for r in results for word in others.intersection(_WORD.findall(said(r))))
    ranked = sorted(named, key=lambda name: (-named[name], name))
    return f"the messages name {first_few(ranked, NAMED_OPERATORS)}" if ranked else ""
