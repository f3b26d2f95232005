"""Prints case_table.h, from the Unicode database of the Python that runs it."""

import sys
import unicodedata
from collections.abc import Callable


def simple_upper(letter: str) -> str:
    """Python gives the full mapping. Where that is longer, the simple one is the title case."""
    return next(text for text in (letter.upper(), letter.title(), letter) if len(text) == 1)


def simple_lower(letter: str) -> str:
    """Only U+0130 has a longer full mapping, which adds a combining dot."""
    return letter.lower()[0]


def ranges(mapping: Callable[[str], str]) -> list[tuple[int, int, int, int]]:
    found: list[tuple[int, int, int, int]] = []
    for code in range(sys.maxunicode + 1):
        if not (shift := ord(mapping(chr(code))) - code):
            continue
        first, last, step, last_shift = found[-1] if found else (0, 0, 0, 0)
        if shift == last_shift and code - last in ((1, 2) if first == last else (step,)):
            found[-1] = first, code, code - last, shift
        else:
            found.append((code, code, 1, shift))
    return found


def table(name: str, mapping: Callable[[str], str]) -> str:
    cells = ["{{0x{:X}, 0x{:X}, {}, {}}},".format(*entry) for entry in ranges(mapping)]
    rows = ["    " + " ".join(cells[at : at + 3]) for at in range(0, len(cells), 3)]
    return "\n".join([f"static const CaseRange {name}[] = {{", *rows, "};"])


if __name__ == "__main__":
    print(f"""\
/* The simple case mappings of Unicode {unicodedata.unidata_version}. Made by case_table.py. */
#pragma once
#include <stdint.h>

/* Every `step`th code point from `first` to `last` moves by `shift`. */
typedef struct {{
    int32_t first, last, step, shift;
}} CaseRange;

// clang-format off
{table("TO_UPPER", simple_upper)}

{table("TO_LOWER", simple_lower)}
// clang-format on""")
