"""An expectations file as blocks of text, one for each entry, so that comments move with it."""

import re
import textwrap
import tomllib
from dataclasses import dataclass

import tomlkit

from ..core.ids import case_name_in
from .entries import FORMAT, KEYS, Entry, parse_entry

WIDTH = 100
NEW_FILE = (
    "# Known non-passes. `pytest --onnx-expect FILE --onnx-update-expect` rewrites the lists,\n"
    "# and keeps your reasons and comments.\n"
)
_HEADER = re.compile(r"""\s*\[\[?\s*["']?(\w+)["']?\s*\]\]?\s*(#.*)?""")
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|'[^']*'|#.*|\n""")


@dataclass
class Block:
    kind: str
    entry: Entry
    head: str = ""  # the comments above it
    body: str = ""

    @property
    def loose_comments(self) -> str:
        """The part of `head` that a blank line sets apart from the entry."""
        return self.head[: self.head.rfind("\n\n") + 1].strip()

    def render(self) -> str:
        entry = self.entry
        if not self.body:
            words = [str(outcome) for outcome in entry.outcomes]
            fields = {"outcome": words[0] if len(words) == 1 else words, "reason": entry.reason}
            fields |= {"runtime": entry.runtime} if entry.runtime else {}
            self.body = "[[expect]]\n" + tomlkit.dumps(fields)
        header, _, rest = self.body.partition("\n")
        table = tomlkit.parse(rest.rstrip() + "\n")
        for wanted, patterns in (("cases", entry.cases), ("except", entry.exceptions)):
            key = next((key for key in table if key.strip().lower() == wanted), wanted)
            before = tomlkit.item(table[key]).as_string() if key in table else ""
            if patterns or wanted == "cases":
                table[key] = tomlkit.array(_list_text(patterns, before))
            elif key in table:
                del table[key]
        header = re.sub(r"\[+[^]]*\]+", f"[[{self.kind}]]", header.strip(), count=1)
        return f"{self.head.lstrip()}{header}\n{tomlkit.dumps(table).rstrip()}"


def _list_comments(text: str) -> dict[str | None, tuple[list[str], str]]:
    """For each pattern in an array's text, the comments above it and after it; None is the end."""
    comments: dict[str | None, tuple[list[str], str]] = {}
    above: list[str] = []
    last = None
    for token in _TOKEN.findall(text):
        if token == "\n":
            last = None
        elif not token.startswith("#"):
            last = case_name_in(tomllib.loads(f"x = {token}")["x"].strip())
            comments[last], above = (above, ""), []
        elif last is None:
            above.append(token.rstrip())
        else:
            comments[last] = comments[last][0], f"  {token.rstrip()}"
    return comments | {None: (above, "")}


def _list_text(patterns: list[str], before: str) -> str:
    """Sorted. Patterns of one operator share lines, so that a change to it touches no others."""
    comments = _list_comments(before)
    quoted = {pattern: tomlkit.string(pattern).as_string() for pattern in sorted(set(patterns))}
    inline = f"[{', '.join(quoted.values())}]"
    if len(inline) < WIDTH - 10 and not any(any(comments.get(p, ())) for p in (*quoted, None)):
        return inline
    lines: list[str] = []
    group = None
    for pattern, text in quoted.items():
        above, after = comments.get(pattern, ([], ""))
        operator = re.split(r"[_*]", re.sub(r"^test_(cc_)?", "", pattern))[0]
        if operator == group and not (above or after) and len(lines[-1]) + len(text) + 6 <= WIDTH:
            lines[-1] += f" {text},"
        else:
            lines += [*above, f"{text},{after}"]
        group = None if after else operator
    return "[\n" + textwrap.indent("\n".join(lines + comments[None][0]), "    ") + "\n]"


def _is_whole(lines: list[str]) -> bool:
    try:
        tomllib.loads("\n".join(lines))
    except tomllib.TOMLDecodeError:
        return False
    return True


def _split_off_comments(lines: list[str]) -> tuple[str, str]:
    """A chunk's content, and the comments at its end, which belong to what follows."""
    end = len(lines)
    while end and lines[end - 1].strip()[:1] in ("", "#") and _is_whole(lines[: end - 1]):
        end -= 1
    return "\n".join(lines[:end]), "".join(f"{line}\n" for line in lines[end:])


def split_blocks(text: str) -> tuple[str, list[Block], str]:
    """What comes before the entries of a valid file, the entries, and what follows them."""
    chunks: list[list[str]] = [[]]
    for line in text.split("\n"):
        # Inside a multi-line string or list, such a line is no header.
        if _HEADER.fullmatch(line) and _is_whole(chunks[-1]):
            chunks.append([])
        chunks[-1].append(line)
    start, comments = _split_off_comments(chunks[0])
    loose = comments[: comments.rfind("\n\n") + 1] if chunks[1:] else comments
    preamble = tomlkit.parse(f"{start}\n{loose}".strip() + "\n" if text.strip() else NEW_FILE)
    comments = comments[len(loose) :]
    blocks = []
    for key in [key for key in preamble if key.lower() in KEYS]:  # written as inline tables
        inline = preamble.pop(key)
        tokens = _TOKEN.findall(tomlkit.item(inline).as_string())
        remarks = [token for token in tokens if token.startswith("#")]
        comments = "".join(f"{remark}\n" for remark in remarks) + comments
        tables = inline.unwrap()
        for table in tables if isinstance(tables, list) else [tables]:
            kind = key.lower()
            blocks.append(
                Block(kind, parse_entry(kind, table), "", f"[[{kind}]]\n{tomlkit.dumps(table)}")
            )
    if not any(key.lower() == "format" for key in preamble):
        preamble["format"] = FORMAT
    for chunk in chunks[1:]:
        body, following = _split_off_comments(chunk)
        kind = _HEADER.sub(r"\1", chunk[0]).lower()
        entry = parse_entry(kind, tomllib.loads(body.partition("\n")[2]))
        blocks.append(Block(kind, entry, comments, body))
        comments = following
    return tomlkit.dumps(preamble).strip(), blocks, comments.strip()
