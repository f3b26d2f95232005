"""An expectations file as a tomlkit document, taken apart so that comments move with entries.

TOML gives the comments above a table to whatever comes before it.
"""

from dataclasses import dataclass
from typing import Any

import tomlkit
from tomlkit.container import Container
from tomlkit.items import AoT, Table

from .entries import SELECTORS, Entry
from .lists import comments_in, laid_out
from .reading import KEYS, UserCases, parse_entry

NEW_FILE = (
    "# Known non-passes. `pytest --onnx-expect FILE --onnx-update-expect` rewrites the lists,\n"
    "# and keeps your reasons and comments.\n"
)


def _spelling(table: Any, wanted: str) -> str:
    return next((key for key in table if key.strip().lower() == wanted), wanted)


def _take_trailing_comments(container: Container) -> str:
    text = ""
    while container.body and container.body[-1][0] is None:
        text = container.body.pop()[1].as_string() + text
    return text


def _loose_part(comments: str) -> str:
    """The part that a blank line sets apart from what follows."""
    return comments[: comments.rfind("\n\n") + 1]


def _section(header: str, table: Table, head: str) -> str:
    comment = f"{table.trivia.comment_ws}{table.trivia.comment}".rstrip()
    return f"{head.lstrip()}{header}{comment}\n{table.as_string()}".rstrip()


@dataclass(eq=False)
class Block:
    kind: str
    entry: Entry
    table: Table
    head: str = ""  # the comments above it

    @classmethod
    def new(cls, entry: Entry) -> "Block":
        table, words = tomlkit.table(), [str(outcome) for outcome in entry.outcomes]
        table.update(outcome=words[0] if len(words) == 1 else words, reason=entry.reason)
        table.update({"runtime": entry.runtime} if entry.runtime else {})
        for key in (key for key in SELECTORS if key in entry.selectors):
            table[key] = laid_out(entry.selectors[key])
        return cls("expect", entry, table)

    @property
    def needs_format_2(self) -> bool:
        return bool(self.entry.selectors) or _spelling(self.table, "factor") in self.table

    def render(self) -> str:
        table = self.table
        for wanted, patterns in (("cases", self.entry.cases), ("except", self.entry.exceptions)):
            key = _spelling(table, wanted)
            if patterns or (wanted == "cases" and patterns is not None):
                table[key] = laid_out(patterns, table.get(key))
            elif key in table:
                del table[key]
        return _section(f"[[{self.kind}]]", table, self.head)


class Document:
    """`blocks` are the entries, which the caller may change, add to, drop and sort."""

    def __init__(self, text: str, users: UserCases = tuple) -> None:
        self.is_new = not text.strip()
        text = NEW_FILE if self.is_new else text.rstrip("\n") + "\n"
        self._users, self._top = users, tomlkit.parse(text)
        self._scope, self._loose = "", list[str]()
        self.blocks: list[Block] = []
        sections = self._take_sections(text)
        above = _take_trailing_comments(self._top)
        self._after_top = _loose_part(above) if sections else above
        above = above[len(self._after_top) :]
        self._take_inline_entries()
        for kind, table in sections:
            head, above = above, _take_trailing_comments(table.value)
            if kind == "scope":
                self._scope = _section("[scope]", table, head)
            else:
                self._add(kind, table, head)
        self._ending = above.strip()

    def _add(self, kind: str, table: Table, head: str) -> None:
        self.blocks.append(Block(kind, parse_entry(kind, table.unwrap(), self._users), table, head))

    def _take_sections(self, text: str) -> list[tuple[str, Table]]:
        """In the file's order, which tomlkit loses where the two kinds of entry alternate."""
        found: list[tuple[int, str, Table]] = []
        first = len(self._top.body)
        for place, (key, item) in enumerate(self._top.body):
            if key and isinstance(item, AoT | Table) and not key.is_dotted():
                first, start = min(first, place), 0
                for table in item.body if isinstance(item, AoT) else [item]:
                    start = text.find(table.as_string(), start + 1)
                    found.append((start, key.key.strip().lower(), table))
        top, self._top = self._top, tomlkit.TOMLDocument(parsed=True)
        for key, item in top.body[:first]:
            self._top.append(key, item)
        return [(kind, table) for _, kind, table in sorted(found, key=lambda each: each[0])]

    def _take_inline_entries(self) -> None:
        """Those written as inline tables or with dotted keys become tables like the others."""
        for key in [key for key in self._top if key.strip().lower() in KEYS]:
            item = self._top[key]
            head = "".join(f"{comment}\n" for comment in comments_in(item))
            entries = item.unwrap()
            for entry in entries if isinstance(entries, list) else [entries]:
                table = tomlkit.table()
                table.update(entry)
                self._add(key.strip().lower(), table, head)
                head = ""
            self._loose.append(head.strip())
            del self._top[key]

    @property
    def format(self) -> int:
        """What it says it is, or more if it uses more."""
        has_scope = self._scope or _spelling(self._top, "scope") in self._top
        if has_scope or any(block.needs_format_2 for block in self.blocks):
            return 2
        return self._stated_format or 1

    @property
    def _stated_format(self) -> int:
        return int(float(self._top.unwrap().get(_spelling(self._top, "format"), 0)))

    def drop(self, block: Block) -> None:
        self.blocks.remove(block)
        self._loose.append(_loose_part(block.head).strip())

    def render(self) -> str:
        if self._stated_format not in (0, self.format):
            self._top[_spelling(self._top, "format")] = self.format
        top = f"{self._top.as_string()}{self._after_top}".strip()
        if not self._stated_format:
            top = f"{top}\nformat = {self.format}".strip()
        entries = (block.render() for block in self.blocks)
        parts = [top, self._scope, *self._loose, *entries, self._ending]
        return "\n\n".join(filter(None, parts)) + "\n"
