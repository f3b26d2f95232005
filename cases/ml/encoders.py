"""Operators that look each element up in a list: LabelEncoder, CategoryMapper, OneHotEncoder."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pytest_onnx_light.core import element_types as t
from pytest_onnx_light.core.element_types import Array, ElementType

from ..sweep import (
    CONVENTION,
    EXACT,
    IEEE,
    MOVED,
    SHAPES,
    WIDE_FLOATS,
    WIDE_SIGNED,
    Computed,
    Context,
    Data,
    Result,
    Scenario,
    Values,
    distinct,
    drawn,
    mark,
)
from .domain import INTEGER_KEYS, TEXT_KEYS, ml_operator

NUMBERS = (*WIDE_FLOATS, *WIDE_SIGNED)
# The endings of the attributes' names.
LISTED = {"string": t.STRING, "int64": t.INT64, "float": t.FLOAT32}


def look_up(x: Array, keys: Any, values: Any, default: Any, type_: ElementType) -> Result:
    """The last of equal keys wins, and a NaN matches a NaN."""

    def plain(items: Any) -> list[Any]:
        return [item if item == item else None for item in np.array(items, object).flat]

    table = dict(zip(plain(keys), np.array(values, object).flat, strict=True))
    found = [table.get(key, default) for key in plain(x)]
    y = np.array(found, np.float64 if type_.is_float else object).reshape(x.shape)
    return Result(y, type=type_)


def category_mapper(
    x: Array, *, cats_strings: Any, cats_int64s: Any, default_int64: int, default_string: str
) -> Result:
    if x.dtype.kind == "i":
        return look_up(x, cats_int64s, cats_strings, default_string, t.STRING)
    return look_up(x, cats_strings, cats_int64s, default_int64, t.INT64)


def label_encoder(x: Array, *, types: dict[str, ElementType], **given: Any) -> Result:
    if classes := given.pop("classes_strings", None):
        return category_mapper(x, cats_strings=classes, cats_int64s=range(len(classes)), **given)
    keys = next(value for name, value in given.items() if name.startswith("keys_"))
    name = next(name for name in given if name.startswith("values_"))
    type_ = types.get("Y") or LISTED[name.removeprefix("values_").removesuffix("s")]
    kind = "float" if type_.is_float else "int64" if type_.is_integer else "string"
    default = (
        given["default_tensor"].item() if "default_tensor" in given else given[f"default_{kind}"]
    )
    return look_up(x, keys, given[name], default, type_)


KEYS: dict[str, Sequence[Any]] = {
    "string": TEXT_KEYS,
    "int64": INTEGER_KEYS,
    "float": (1.5, -2, 0.25, 1, np.inf, 1 + 2**-23, -1.5),
}
STRANGERS = {"string": ("PEAR", "pears", "grösse"), "int64": (1, -1, 1 << 32), "float": (2, 1.75)}
DEFAULTS: dict[str, Any] = {"string": "néant", "int64": (1 << 40) + 1, "float": 42.5}


def queries(kind: str, *shape: int) -> Computed:
    return drawn([*KEYS[kind], *STRANGERS[kind]], *shape, type=LISTED[kind])


def listed(name: str, key: str, value: str, shape: Sequence[int] = (3, 5), **more: Any) -> Scenario:
    named: dict[str, Any] = {"X": queries(key, *shape), f"keys_{key}s": KEYS[key]}
    named[f"values_{value}s"] = KEYS[value][::-1]
    return Scenario(name, **named | more)


def tensors(name: str, default: bool = True, **more: Any) -> Scenario:
    """X holds each key, and two elements that are not keys."""
    named: dict[str, Any] = {
        "X": distinct(9),
        "keys_tensor": Computed(lambda context: Values(context.inputs[0][6::-1], like="X")),
        "values_tensor": Data(7, distinct=True, like="Y"),
        "default_tensor": Data(1, like="Y") if default else None,
    }
    return Scenario(name, **named | more)


FLOATS_AND_NAN = Values([2, np.nan, 3, 1], type=t.FLOAT32)
NAN_KEYS: dict[str, Any] = {"keys_floats": [1, np.nan, 2], "values_int64s": [4, 5, 6]}
CLASSES: dict[str, Any] = {"classes_strings": TEXT_KEYS}


class OtherNans(Values):
    """NaNs with a sign or a payload, which rounding to a type would make all alike."""

    def __init__(self) -> None:
        super().__init__([0x7FC00000, 0xFFC00000, 0x7FC00123, 0x3F800000], type=t.FLOAT32)

    def make(self, type_: ElementType, context: Context) -> Array:
        return np.array(self.values, np.uint32).view(np.float32)


ml_operator(
    "LabelEncoder",
    label_encoder,
    MOVED,
    [
        listed("", "string", "int64"),
        *(
            listed(f"{key}_to_{value}", key, value, **{f"default_{value}": DEFAULTS[value]})
            for key in LISTED
            for value in LISTED
        ),
        listed("default_string", "int64", "string"),
        listed("default_float", "int64", "float", tags=IEEE),
        *(listed(label, "int64", "int64", shape) for label, shape in SHAPES.items()),
        Scenario("nan_key", FLOATS_AND_NAN, **NAN_KEYS),
        Scenario("nan_key_any_bits", OtherNans(), since=4, **NAN_KEYS),
        Scenario("nan_without_key", FLOATS_AND_NAN, keys_floats=[0, 2], values_int64s=[4, 5]),
        listed("repeated_key", "int64", "string", keys_int64s=[7, 0, 7, 1, 0, -3, 7], since=4),
        tensors("tensor_keys", types={"X": (*NUMBERS, t.INT16, t.STRING), "Y": t.INT64}),
        tensors("tensor_values", types={"X": t.INT64, "Y": (*NUMBERS, t.INT16, t.STRING)}),
        tensors("tensor_no_default", False, types={"X": t.STRING, "Y": (t.INT16, t.FLOAT64)}),
        Scenario(
            "double_keys",
            Values([1 + 2**-40, 1, np.nan, 2], type=t.FLOAT64),
            keys_tensor=Values([1, np.nan, 1 + 2**-40], type=t.FLOAT64),
            values_int64s=[4, 5, 6],
        ),
        Scenario("classes_to_int64", queries("string", 3, 5), default_int64=-7, **CLASSES),
        Scenario(
            "classes_to_string",
            Values([[6, 0, 7], [4, 1, 1 << 32]], type=t.INT64),
            default_string="?",
            **CLASSES,
        ),
    ],
    benchmarks=[listed("", "int64", "int64", (1 << 18,))],
)

CATEGORIES: dict[str, Any] = {"cats_strings": TEXT_KEYS, "cats_int64s": INTEGER_KEYS}
ml_operator(
    "CategoryMapper",
    category_mapper,
    EXACT,
    [
        Scenario("", queries("string", 3, 5), default_int64=DEFAULTS["int64"], **CATEGORIES),
        Scenario("to_string", queries("int64", 3, 5), default_string="néant", **CATEGORIES),
        Scenario("empty_default", queries("int64", 15), default_string="", **CATEGORIES),
        Scenario("default_int64_omitted", queries("string", 15), **CATEGORIES),
        Scenario("default_string_omitted", queries("int64", 15), **CATEGORIES),
        *(
            Scenario(label, queries("string", *shape), default_int64=0, **CATEGORIES)
            for label, shape in SHAPES.items()
        ),
    ],
    benchmarks=[Scenario("", queries("int64", 1 << 16), default_string="?", **CATEGORIES)],
)
# The text asks for a default, although the schema has one of its own.
mark("CategoryMapper", CONVENTION, "default_*_omitted")


def one_hot_encoder(
    x: Array,
    *,
    cats_int64s: Sequence[int] = (),
    cats_strings: Sequence[str] = (),
    zeros: int = 1,  # 0 only makes an unknown category an error
) -> Array:
    whole = np.trunc(x) if x.dtype.kind == "f" else x
    categories = np.array(cats_int64s or cats_strings, x.dtype)
    return np.asarray(np.asarray(whole)[..., None] == categories, np.float64)


CATS = [4, -2, 0, 1, 3]
ml_operator(
    "OneHotEncoder",
    one_hot_encoder,
    EXACT,
    [
        Scenario("", Data(4, 6, low=-3, high=5, step=1), cats_int64s=CATS),
        Scenario("strings", queries("string", 3, 5), cats_strings=TEXT_KEYS),
        Scenario("wide_integers", queries("int64", 3, 5), cats_int64s=INTEGER_KEYS),
        # Truncation and rounding to nearest agree on these.
        Scenario(
            "fractions", [1.25, -2.25, 0.375, -0.25, 4.125], cats_int64s=CATS, types=WIDE_FLOATS
        ),
        Scenario("all_known", drawn(CATS, 2, 7, type=t.INT64), cats_int64s=CATS, zeros=0),
        Scenario("one_category", [[3], [1], [3]], cats_int64s=[3]),
        Scenario("many_categories", [300, 0, 256, 301], cats_int64s=range(301)),
        *(
            Scenario(label, drawn(CATS, *shape, type=t.INT64), cats_int64s=CATS)
            for label, shape in SHAPES.items()
        ),
    ],
    benchmarks=[Scenario("", Data(3 << 16, low=0, high=63, type=t.INT64), cats_int64s=range(64))],
)
