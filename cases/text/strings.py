"""Joining, splitting and normalising strings."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array

from ..sweep import (
    BROADCASTS,
    CONVENTION,
    EXACT,
    SHAPES,
    TRIVIAL,
    Computed,
    Context,
    Data,
    Extreme,
    Result,
    Scenario,
    customary,
    mark,
    operator,
)

operator(
    "StringConcat",
    lambda x, y: np.asarray(x + y, object),
    EXACT,
    [
        Scenario("", Data(3, 4), Data(3, 4)),
        *(Scenario(label, Data(*shape), Data(*shape)) for label, shape in SHAPES.items()),
        *(Scenario(label, Data(*a), Data(*b)) for label, (a, b) in BROADCASTS.items()),
        Scenario("odd_strings", Extreme(pair=0), Extreme(pair=1)),
        Scenario("keeps_spaces", [" a ", "b  ", "\n"], [" c ", "  d", "\t"]),
        Scenario("long_strings", ["ab" * 40000], ["é" * 5000, ""]),
    ],
    benchmarks=[Scenario("", Data(100_000), Data(100_000))],
)


def string_split(x: Array, delimiter: str = "", maxsplit: int = -1) -> tuple[Result, Result]:
    pieces = [text.split(delimiter or None, maxsplit) for text in x.flat]
    width = max(map(len, pieces), default=0)

    def table(rows: list[list[str]]) -> Array:
        return np.array([row + [""] * (width - len(row)) for row in rows], object).reshape(
            *x.shape, width
        )

    counts = np.array([len(row) for row in pieces]).reshape(x.shape)
    # The text leaves open whether the unsplit rest keeps its trailing whitespace, and whether an
    # empty string holds one empty substring or none.
    stripped = pieces if delimiter else [[piece.rstrip() for piece in row] for row in pieces]
    return (
        Result(table(pieces), alternative=table(stripped) if stripped != pieces else None),
        customary(Result(counts, alternative=np.where(x == "", 0, counts)), counts == 0),
    )


def sentences(*shape: int, separator: str = " ") -> Computed:
    """Of one to five words each."""

    def make(context: Context) -> Array:
        words = Data(math.prod(shape), 5).make(t.STRING, context)
        counts = context.draws.integers([len(words)], 1, 5)
        texts = [separator.join(row[:n]) for row, n in zip(words, counts, strict=True)]
        return np.array(texts, object).reshape(shape)

    return Computed(make)


FIELDS = ["a,b,c,d", "one", "x,y", "p,q,r"]
SPACED = ["  a  b c", "one", "x   y  ", " p q  r s t"]
operator(
    "StringSplit",
    string_split,
    EXACT,
    [
        Scenario("", sentences(2, 3, separator=","), delimiter=","),
        *(Scenario(label, sentences(*SHAPES[label])) for label in ("rank_0", "length_1", "rank_6")),
        Scenario("large", sentences(7, 259)),
        Scenario("many_pieces", [",".join(map(str, range(300))), "a"], delimiter=","),
        Scenario("longest_is_last", ["a", "b,c", "d,e,f"], delimiter=","),
        Scenario("delimiter_absent", ["a b", "c"], delimiter=";"),
        Scenario("consecutive_delimiters", ["a,,b", "c,,,d", ",,"], delimiter=","),
        Scenario("delimiter_at_ends", [",a", "b,", ",c,", ","], delimiter=","),
        Scenario("delimiter_keeps_spaces", [" a , b ", "c d, "], delimiter=","),
        Scenario("delimiter_is_a_space", SPACED, delimiter=" "),
        Scenario(
            "delimiter_of_several_characters", ["a->b->c", "a-b>c", "->", "d->-"], delimiter="->"
        ),
        Scenario("delimiter_overlaps_itself", ["aaa", "baaaab", "aaaaa"], delimiter="aa"),
        Scenario("delimiter_is_not_a_pattern", ["a.*b", "ab.c*"], delimiter=".*"),
        Scenario("delimiter_is_case_sensitive", ["1x2X3"], delimiter="x"),
        Scenario("non_ascii", ["日本、語、🙂", "naïve。é"], delimiter="、"),
        Scenario("empty_string", ["a,b", "", "c"], delimiter=","),
        Scenario("whitespace", SPACED),
        Scenario("whitespace_empty_delimiter", SPACED, delimiter=""),
        Scenario("whitespace_only", ["   ", "a b", ""]),
        Scenario("whitespace_only_everywhere", [" ", ""]),
        Scenario("whitespace_tabs_and_newlines", ["a\tb", "c\nd \t e", "\r\nf\t"]),
        # In UTF-8 these end in the bytes 0xA0 and 0x85, which are spaces in Latin-1.
        Scenario("whitespace_non_ascii", ["voilà tout", "Åre 日本"]),
        *(Scenario(f"maxsplit_{n}", FIELDS, delimiter=",", maxsplit=n) for n in (0, 1, 2, 3, 9)),
        Scenario("maxsplit_counts_empty_pieces", [",,a,b", "a,,,"], delimiter=",", maxsplit=2),
        Scenario("maxsplit_long_delimiter", ["a::b::c::d", "e::"], delimiter="::", maxsplit=1),
        *(Scenario(f"whitespace_maxsplit_{n}", SPACED, maxsplit=n) for n in (0, 1, 2)),
    ],
    benchmarks=[Scenario("", sentences(20_000))],
)
mark("StringSplit", CONVENTION, "whitespace_only*")
mark("StringSplit", TRIVIAL, "whitespace_only_everywhere")


def string_normalizer(
    x: Array,
    case_change_action: str,
    is_case_sensitive: int,
    stopwords: Sequence[str] = (),
    locale: str = "",
) -> Result:
    fold: Any = str if is_case_sensitive else str.lower
    change: Any = {"LOWER": str.lower, "UPPER": str.upper, "NONE": str}[case_change_action]
    stopped = set(map(fold, stopwords))
    kept = [change(text) for text in x.flat if fold(text) not in stopped]
    y = np.array(kept or [""], object).reshape(*x.shape[:-1], -1)
    # The locale, which is the platform's affair, decides the cases of letters beyond ASCII.
    uses_case = case_change_action != "NONE" or bool(stopwords and not is_case_sensitive)
    return customary(Result(y), uses_case and not all(text.isascii() for text in x.flat))


WORDS = ["The", "Oak", "and", "the", "ELM", "AND", "then", "Oak", "a1_Z@[`{"]
STOPWORDS = ["the", "AND", "absent"]
# Each letter has one partner in the other case, whatever the library or language.
ACCENTED = ["École", "ÉCOLE", "naïve", "Москва", "Δέλτα", "日本語"]
ACTIONS = ("NONE", "LOWER", "UPPER")
operator(
    "StringNormalizer",
    string_normalizer,
    EXACT,
    [
        Scenario("", WORDS, stopwords=STOPWORDS),
        Scenario("no_attributes", WORDS),
        *(Scenario(action.lower(), WORDS, case_change_action=action) for action in ACTIONS),
        *(
            Scenario(
                f"{action.lower()}_{label}",
                WORDS,
                stopwords=STOPWORDS,
                case_change_action=action,
                is_case_sensitive=sensitive,
            )
            for action in ACTIONS
            for sensitive, label in enumerate(("ignoring_case", "case_sensitive"))
        ),
        Scenario("row", [WORDS], stopwords=STOPWORDS, case_change_action="UPPER"),
        Scenario("row_no_stopwords", [WORDS], case_change_action="LOWER"),
        Scenario("all_dropped", ["the", "And"], stopwords=STOPWORDS),
        Scenario("row_all_dropped", [["the", "And"]], stopwords=STOPWORDS),
        Scenario("length_1", ["Oak"], stopwords=STOPWORDS),
        Scenario(
            "drops_whole_elements_only",
            ["the oak", " the", "other", "th", "the"],
            stopwords=STOPWORDS,
        ),
        Scenario("stopword_with_a_space", ["of the", "of", "the"], stopwords=["of the"]),
        Scenario("keeps_empty_strings", ["a", "", "the", " ", "b"], stopwords=STOPWORDS),
        *(
            Scenario(f"non_ascii_{action.lower()}", ACCENTED, case_change_action=action)
            for action in ACTIONS
        ),
        Scenario("non_ascii_stopwords", ACCENTED, stopwords=["école", "МОСКВА"]),
        Scenario(
            "non_ascii_stopwords_case_sensitive", ACCENTED, stopwords=["École"], is_case_sensitive=1
        ),
        # The one locale that every system has.
        Scenario("locale", WORDS, stopwords=STOPWORDS, case_change_action="UPPER", locale="C"),
        Scenario("large", Data(4099), stopwords=["ash", "maple"], case_change_action="UPPER"),
    ],
    benchmarks=[Scenario("", Data(20_000), stopwords=["ash", "maple"], case_change_action="LOWER")],
)
mark(
    "StringNormalizer",
    CONVENTION,
    "non_ascii_lower",
    "non_ascii_upper",
    "non_ascii_stopwords",
    "locale",
)
mark("StringNormalizer", TRIVIAL, "*all_dropped", "no_attributes", "none", "non_ascii_none")
