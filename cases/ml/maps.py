"""Operators that turn a map into a tensor, or the reverse."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType

from ..sweep import (
    CONVENTION,
    EXACT,
    SINGLE,
    WIDE_FLOATS,
    Data,
    Extreme,
    MapOf,
    Result,
    Scenario,
    Special,
    customary,
    distinct,
    mark,
)
from .domain import INTEGER_KEYS, TEXT_KEYS, ml_operator

CASTS = {"TO_FLOAT": t.FLOAT32, "TO_INT64": t.INT64, "TO_STRING": t.STRING}


def gathered(x: dict[Any, Any], keys: Sequence[Any], type_: ElementType) -> Result:
    """Zero stands for a missing number; what stands for a missing string is not said."""
    text = type_ is t.STRING
    values = [x.get(key, "" if text else 0) for key in keys]
    judged = np.array([key in x or not text for key in keys], bool)
    y = np.array(values, np.float64 if type_.is_float else object)
    return Result(y, judged=judged, type=type_, any_shape=True)


def cast_map(x: dict[int, Any], *, cast_to: str, map_form: str, max_map: int) -> Result:
    convert: Any = {"TO_FLOAT": float, "TO_INT64": int, "TO_STRING": str}[cast_to]
    keys = sorted(x) if map_form == "DENSE" else range(max_map)
    y = gathered({key: convert(value) for key, value in x.items()}, keys, CASTS[cast_to])
    # Only DictVectorizer's text says that a gap is zero.
    return customary(y, np.array([key not in x for key in keys], bool))


KEYS = (5, 0, 11, 2)
MANY = 20_000
SPARSE: dict[str, Any] = {"map_form": "SPARSE", "max_map": 14}
ml_operator(
    "CastMap",
    cast_map,
    EXACT,
    [
        Scenario("", MapOf(KEYS, Data(4)), types=SINGLE),
        Scenario("wide_keys", MapOf(INTEGER_KEYS, Data(7)), types=SINGLE),
        Scenario("dense_ignores_max_map", MapOf(KEYS, [1, 2, 3, 4]), map_form="DENSE", max_map=20),
        Scenario("to_int64", MapOf(KEYS, [3, -7, 0, 1 << 40]), cast_to="TO_INT64"),
        Scenario("string_to_float", MapOf(KEYS, ["1.5", "-2", "0.25", "1e3"]), cast_to="TO_FLOAT"),
        Scenario(
            "string_to_int64", MapOf(KEYS, ["15", "-2", "0", str(2**53 + 1)]), cast_to="TO_INT64"
        ),
        Scenario("string_to_string", MapOf(range(7, 0, -1), TEXT_KEYS), cast_to="TO_STRING"),
        Scenario("sparse", MapOf(KEYS, [1.5, -2, 3, 4]), **SPARSE),
        Scenario("sparse_last_key", MapOf((13, 1), [7, -8]), cast_to="TO_INT64", **SPARSE),
        Scenario("sparse_strings", MapOf(KEYS, TEXT_KEYS[:4]), cast_to="TO_STRING", **SPARSE),
        Scenario("sparse_default_length", MapOf([0], [2.5]), map_form="SPARSE"),
        Scenario("many_keys", MapOf(range(3093, 0, -3), Data(1031)), types=SINGLE),
    ],
    benchmarks=[Scenario("", MapOf(range(MANY), Data(MANY)), types=SINGLE)],
)
mark("CastMap", CONVENTION, "sparse", "sparse_last_key")


def dict_vectorizer(
    x: dict[Any, Any],
    *,
    types: dict[str, ElementType],
    int64_vocabulary: Sequence[int] = (),
    string_vocabulary: Sequence[str] = (),
) -> Result:
    return gathered(x, int64_vocabulary or string_vocabulary, types["X"])


def one_dimensional(x: dict[str, Any], *, string_vocabulary: list[str]) -> Result:
    """The text says that Y is 1-D, but converters expect [1, C]. One scenario judges that."""
    return replace(gathered(x, string_vocabulary, t.FLOAT32), any_shape=False)


def words(name: str, keys: Sequence[str], values: Any, **more: Any) -> Scenario:
    return Scenario(name, MapOf(keys, values, t.STRING), string_vocabulary=TEXT_KEYS, **more)


SOME_WORDS = ("日本", "pear", "", "pea")
ml_operator(
    "DictVectorizer",
    dict_vectorizer,
    EXACT,
    [
        words("", SOME_WORDS, Data(4, nonzero=True)),
        words("is_one_dimensional", SOME_WORDS, Data(4), oracle=one_dimensional, types=SINGLE),
        words("all_present", TEXT_KEYS[::-1], Data(7)),
        words("extremes", TEXT_KEYS, Extreme(7), types=(t.INT64, t.FLOAT64)),
        words("special_values", SOME_WORDS, Special(4, share=1)),
        Scenario(
            "integer_keys",
            MapOf(((1 << 53) + 1, -3, 7, -(1 << 63)), distinct(4)),
            int64_vocabulary=INTEGER_KEYS,
            types=(*WIDE_FLOATS, t.STRING),
        ),
        Scenario("many_keys", MapOf(range(0, 1031, 3), Data(344)), int64_vocabulary=range(1031)),
    ],
    benchmarks=[
        Scenario("", MapOf(range(0, 2 * MANY, 2), Data(MANY)), int64_vocabulary=range(2 * MANY))
    ],
)


def zip_map(
    x: Array, *, classlabels_int64s: Sequence[int] = (), classlabels_strings: Sequence[str] = ()
) -> Result:
    keys = classlabels_int64s or classlabels_strings
    form = f"seq(map({'int64' if classlabels_int64s else 'string'}, {{}}))"
    return Result([dict(zip(keys, row, strict=True)) for row in x], form=form)


ml_operator(
    "ZipMap",
    zip_map,
    EXACT,
    [
        Scenario("", Data(3, 7), classlabels_int64s=INTEGER_KEYS),
        Scenario("string_keys", Data(3, 7), classlabels_strings=TEXT_KEYS),
        Scenario("one_row", Data(1, 7), classlabels_strings=TEXT_KEYS),
        Scenario("one_column", Data(4, 1), classlabels_int64s=[5]),
        Scenario("no_rows", Data(0, 7), classlabels_int64s=INTEGER_KEYS),
        Scenario("many_keys", Data(4, 263), classlabels_int64s=range(263, 0, -1)),
        Scenario("special_values", Special(2, 7, share=0.6), classlabels_int64s=INTEGER_KEYS),
    ],
    benchmarks=[Scenario("", Data(2048, 10), classlabels_int64s=range(10))],
)
