"""Laying out a list of patterns, with the comments that each had before."""

import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field

import tomlkit
from tomlkit.items import Array, Comment, Item, String, Whitespace

from ..core.ids import case_name_in

WIDTH = 100


@dataclass
class _Remarks:
    above: list[str] = field(default_factory=list)
    after: str = ""


def comments_in(item: object) -> list[str]:
    """Those in an array and after it."""
    parts = [*item._iter_items(), item] if isinstance(item, Array) else [item]
    texts = (part.trivia.comment for part in parts if isinstance(part, Comment | Array))
    return [text.rstrip() for text in texts if text]


def _remarks(array: object) -> dict[str | None, _Remarks]:
    """By pattern; None is the end of the list."""
    found: dict[str | None, _Remarks] = {}
    waiting, on_this_line = _Remarks(), None
    for part in array._iter_items() if isinstance(array, Array) else ():
        if isinstance(part, String):
            found[case_name_in(str(part).strip())] = on_this_line = waiting
            waiting = _Remarks()
        elif isinstance(part, Whitespace) and "\n" in part.s:
            on_this_line = None
        elif isinstance(part, Comment) and on_this_line:
            on_this_line.after = f"  {part.trivia.comment.rstrip()}"
        elif isinstance(part, Comment):
            waiting.above.append(part.trivia.comment.rstrip())
    return found | {None: waiting}


def laid_out(patterns: Iterable[str], before: Item | None = None) -> Array:
    """Sorted. Patterns of one operator share lines, so that a change to it touches no others."""
    remarks = _remarks(before)
    quoted = {pattern: tomlkit.string(pattern).as_string() for pattern in sorted(set(patterns))}
    inline = f"[{', '.join(quoted.values())}]"
    has_remarks = any(remarks.get(key, _Remarks()) != _Remarks() for key in (*quoted, None))
    if len(inline) < WIDTH - 10 and not has_remarks:
        return tomlkit.array(inline)
    lines: list[str] = []
    group = None
    for pattern, text in quoted.items():
        own = remarks.get(pattern, _Remarks())
        is_name = pattern.startswith("test") or not pattern.isalnum()
        operator = re.split(r"[_*]", re.sub(r"^test_(cc_)?", "", pattern))[0] if is_name else ""
        if operator == group and own == _Remarks() and len(lines[-1]) + len(text) + 6 <= WIDTH:
            lines[-1] += f" {text},"
        else:
            lines += [*own.above, f"{text},{own.after}"]
        group = None if own.after else operator
    body = textwrap.indent("\n".join(lines + remarks[None].above), "    ", lambda _: True)
    return tomlkit.array(f"[\n{body}\n]")
