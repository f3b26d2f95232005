"""RegexFullMatch. Python's `re` is the oracle, given a translation where RE2's syntax differs."""

import re
from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import Array

from ..sweep import EXACT, SHAPES, Data, Scenario, operator


def full_match(x: Array, pattern: str) -> Array:
    compiled = re.compile(pattern, re.ASCII)  # RE2's \d, \w, \s and \b know only ASCII
    return np.array([bool(compiled.fullmatch(text)) for text in x.flat], bool).reshape(x.shape)


def translated(name: str, texts: list[str], pattern: str, equivalent: str) -> Scenario:
    """`equivalent` matches the same of these texts, in Python's syntax."""

    def oracle(x: Array, **_: Any) -> Array:
        return full_match(x, equivalent)

    return Scenario(name, texts, pattern=pattern, oracle=oracle)


TREES = "[a-h][a-z]+"
SHARED_SYNTAX = {
    "whole_string_only": ("oak", ["oak", "oaks", "cloak", "soaked", "oa", "", "Oak"]),
    "alternatives_are_anchored": ("ab|cd", ["ab", "cd", "abx", "xcd", "abcd"]),
    "later_alternative_is_longer": ("a|ab|abc", ["a", "ab", "abc", "abcd"]),
    "lazy_repetition": ("a+?b*?", ["a", "aaa", "aabb", "b"]),
    "counted_repetition": ("(?:ab){2,3}c?", ["ab", "abab", "abababc", "abababab"]),
    "character_classes": (r"[^a-c\d][\w.-]\s\S", ["x. y", "a. y", "1. y", "x_\ty", "x!  "]),
    "escapes": (r"\(\d+\.\d\)\\", ["(12.5)\\", "(12x5)\\", "12.5"]),
    "anchors": ("^a.*z$", ["az", "abcz", "baz", "azb"]),
    "word_boundary": (r".*\boak\b.*", ["an oak tree", "cloak", "oak", "oaks"]),
    "trailing_newline": ("abc$", ["abc", "abc\n", "\nabc"]),
    "dot_excludes_newline": ("a.b", ["a b", "a\nb", "a\rb", "ab"]),
    "flag_dot_matches_newline": ("(?s)a.b", ["a b", "a\nb", "ab"]),
    "flag_ignores_case": ("(?i)oak", ["oak", "OAK", "oAk", "elm"]),
    "flag_within_group": ("a(?i:b)c", ["abc", "aBc", "Abc", "abC"]),
    "flag_multiline": ("(?m)^a$\n^b$", ["a\nb", "a", "a\nb\n"]),
    "named_group": (r"(?P<year>\d{4})-\d\d", ["2024-05", "24-05"]),
    "empty_pattern": ("", ["", "a", " "]),
    "matches_empty_string": ("a*", ["", "aaa", "b"]),
    "dot_is_a_code_point": (".{2}", ["é", "éa", "日本", "🙂", "🙂🙂", "abc"]),
    "non_ascii_class": ("[à-ü]+語?", ["éü", "é語", "e", "語"]),
    "perl_classes_are_ascii": (r"\w+|\d", ["abc_1", "naïve", "٣", "7"]),
    "long_string": ("[ab]*c", ["ab" * 20000 + "c", "ab" * 20000]),
}
operator(
    "RegexFullMatch",
    full_match,
    EXACT,
    [
        Scenario("", Data(3, 5), pattern=TREES),
        *(Scenario(label, Data(*shape), pattern=TREES) for label, shape in SHAPES.items()),
        *(
            Scenario(label, texts, pattern=pattern)
            for label, (pattern, texts) in SHARED_SYNTAX.items()
        ),
        translated(
            "posix_classes",
            ["Ab1", "ab1", "Abc"],
            "[[:upper:]][[:alpha:]][[:digit:]]",
            "[A-Z][A-Za-z][0-9]",
        ),
        translated("unicode_classes", ["αβ1", "ab1", "αβ"], r"\p{Greek}+\pN", "[α-ω]+[0-9]"),
        translated("quoted_text", ["a.*b", "axb"], r"a\Q.*\Eb", r"a\.\*b"),
        translated("code_point_escape", ["🙂", "x"], r"\x{1F642}", "🙂"),
        translated("end_of_text", ["ab", "ab\n"], r"\Aab\z", "ab"),
        translated("ignores_case_non_ascii", ["é", "É", "e"], "(?i)é", "[éÉ]"),
    ],
    benchmarks=[Scenario("", Data(50_000), pattern=TREES)],
)
