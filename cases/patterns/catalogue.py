"""Where patterns register, and the fixed cases that each gives."""

import itertools
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pytest_onnx_light.core.case import Content, TestCase
from pytest_onnx_light.core.element_types import FLOAT16, FLOAT32, FLOAT64, ElementType

from ..drafting.builder import Builder
from ..drafting.enclosing import ENCLOSURES, enclose, read_in_if
from ..drafting.finishing import Dress, finish
from ..drafting.sharing import intermediates, twins
from ..drafting.sizes import SIZES
from ..drafting.sketch import Pattern, Sketch, Term, Variant
from ..sweep import DOUBLE
from ..sweep.records import SOURCES
from ..sweep.scenario import phrase

OPSETS = (13, 14, 17, 17, 18, 19, 21, 21)  # those that exporters write most
NEWEST_OPSET = 23
MOST_SITES = 3  # of one twist in one pattern; the generator reaches the others


@dataclass(frozen=True)
class Entry:
    """`pattern` explains the fields."""

    name: str
    write: Pattern
    types: Sequence[ElementType]
    crossed: Sequence[str]
    framed: bool
    tags: frozenset[str]
    without: Sequence[str]
    weight: float
    enclosure: str

    def outputs(self, g: Sketch) -> list[Term]:
        found = self.write(g)
        found = [found] if isinstance(found, Term) else list(found)
        return [g.Neg(y) for y in found] if self.framed and g.variant.twist != "bare" else found


PATTERNS: list[Entry] = []


def pattern(
    types: Sequence[ElementType] = (FLOAT32, FLOAT16, FLOAT64),
    crossed: str = "",
    framed: bool = False,
    tags: Sequence[str] = (),
    without: str = "",
    weight: float = 1,
    enclosure: str = "",
) -> Callable[[Pattern], Pattern]:
    """Register a function that writes a pattern with a `Sketch`.

    types:     of its numbers; the first is the usual one
    crossed:   slots whose options are tried in every combination, and not only one at a time
    framed:    a Neg follows each output, since optimisers leave a graph's last node alone
    without:   the twists, sizes and options that make no sense of it, as the cases' names end
    weight:    how often the generator takes it
    enclosure: "if", "loop" or "function", if it matters which of them a case puts it in
    """

    def register(write: Pattern) -> Pattern:
        options = crossed.split(), framed, frozenset(tags), without.split(), weight, enclosure
        PATTERNS.append(Entry(write.__name__, write, types, *options))
        SOURCES.append(partial(cases_of, PATTERNS[-1]))
        return write

    return register


def _sketch(entry: Entry, variant: Variant) -> Sketch:
    entry.outputs(g := Sketch(variant))
    return g


def _word(slot: str, label: str) -> str:
    return phrase(slot, *re.findall(r"[a-z0-9]+", label.lower().replace("-", "m")))


def _look_alikes(entry: Entry, base: Variant, words: str, seen: set[str]) -> Iterator[Any]:
    """Each option in turn, and then those of the slots that only it leads to."""
    slots = {k: v for k, v in _sketch(entry, base).slots.items() if k not in seen}
    seen = seen | set(slots)
    for slot, labels in slots.items():
        for index, label in enumerate(labels[1:], 1):
            variant = replace(base, choices={**base.choices, slot: index})
            yield (name := phrase(words, _word(slot, label))), variant
            yield from _look_alikes(entry, variant, name, seen)


def _crossings(entry: Entry, base: Variant, g: Sketch) -> Iterator[tuple[str, Variant]]:
    for indices in itertools.product(*(range(len(g.slots[slot])) for slot in entry.crossed)):
        choices = {slot: i for slot, i in zip(entry.crossed, indices, strict=True) if i}
        if len(choices) > 1:
            words = (_word(slot, g.slots[slot][i]) for slot, i in choices.items())
            yield phrase(*words), replace(base, choices=choices)


def _spaced(count: int) -> list[int]:
    """Up to MOST_SITES of the numbers from 1 to the count, from end to end."""
    steps = range(MOST_SITES) if count else ()
    return sorted({1 + step * (count - 1) // (MOST_SITES - 1) for step in steps})


def _twists(entry: Entry, base: Variant, g: Sketch) -> Iterator[tuple[str, Variant]]:
    """The changes that suit any pattern. Of those in a list, a pattern gets one, by its name."""

    def one_of(*options: Any) -> Any:
        return options[zlib.crc32(f"{entry.name}{options[0]}".encode()) % len(options)]

    inner = len(g.operators) - 1 - entry.framed
    sites = {"nudged": g.sites["nudged"], "spread": g.sites["spread"], "reused": inner}
    sites["fed"] = g.sites["fed"] * (g.sites["fed"] > 1)  # one weight is fed, beside constant ones
    for twist, count in sites.items():
        for site in _spaced(count):
            yield f"{twist}_{site}", replace(base, twist=twist, site=site)
    if inner > 0:
        yield "captured", replace(base, twist="captured", site=inner // 2 + 1)
    twists = [twist for twist in ("swapped", "ranked", "fed") if g.sites[twist]]
    twists += ["exposed"] * (inner > 0) + ["bare"] * entry.framed
    if g.sites["fed"] or g.sites["nudged"]:
        twists += ["shared", "overridden"]
    if base.type in g.input_types:
        twists.append("in_" + (entry.enclosure or one_of(*ENCLOSURES)))
    for twist in [*twists, "folded", "exported", one_of("newest", "session", "session")]:
        yield twist, replace(base, twist=twist, sizes="distinct" if twist == "session" else "equal")
    for sizes in [size for size in SIZES if size not in ("equal", one_of("unit_first", "odd"))]:
        yield sizes, replace(base, sizes=sizes)
    for type_ in entry.types[1:]:
        if type_ is not FLOAT64 or one_of(True, False, False):
            yield type_.name, replace(base, type=type_)


def _build(entry: Entry, name: str, variant: Variant, opset: int, tags: frozenset[str]) -> Content:
    g, twist = Builder(name, variant, opset, entry.tags), variant.twist
    outputs, functions = entry.outputs(g), []
    own = g.nodes[: -len(outputs)] if entry.framed else list(g.nodes)
    if twist == "reused" and variant.site:
        outputs.append(g.Flatten(intermediates(g, g.nodes)[variant.site - 1], axis=0))
    elif twist == "captured" and variant.site:
        outputs.append(read_in_if(g, intermediates(g, g.nodes)[variant.site - 1]))
    elif twist == "exposed":
        outputs += intermediates(g, own)
    elif twist == "shared":
        outputs += twins(g, own)
    elif twist.startswith("in_"):
        functions = enclose(g, twist.removeprefix("in_"), 0, len(g.nodes), outputs)
    exported = twist == "exported"
    dress = Dress(
        value_info=exported or g.dice.chance(0.5),
        symbolic=exported,
        constant_nodes=exported,
        session="session" in tags and twist != "overridden",
        overridden=twist == "overridden",
    )
    return finish(g, outputs, dress, functions)


def _case(entry: Entry, words: str, variant: Variant) -> TestCase:
    name, g, twist = (
        phrase("test_cc_rewrite", entry.name, words),
        _sketch(entry, variant),
        variant.twist,
    )
    usual = NEWEST_OPSET if twist == "newest" else OPSETS[zlib.crc32(name.encode()) % len(OPSETS)]
    opset = max(usual, g.least_opset)
    tags = entry.tags.union(["patterns"], ["session"] * (twist in ("session", "overridden")))
    tags |= set(DOUBLE if variant.type is FLOAT64 else ())
    added = {f"in_{kind}": operators for kind, operators in ENCLOSURES.items()}
    added |= {"reused": ("Flatten",), "captured": ("If", "Flatten")}
    return TestCase(
        name,
        partial(_build, entry, name, variant, opset, tags),
        "model",
        tags,
        opset=opset,
        dtypes=tuple({t.name: 0 for t in sorted(g.types, key=lambda t: t is not variant.type)}),
        operators=tuple(dict.fromkeys([*g.operators, *added.get(twist, ())])),
    )


def cases_of(entry: Entry, thorough: bool) -> list[TestCase]:
    base = Variant(type=entry.types[0])
    g = _sketch(entry, base)
    variants = itertools.chain(
        [("", base)],
        _look_alikes(entry, base, "", set()),
        _crossings(entry, base, g),
        _twists(entry, base, g),
    )
    return [_case(entry, *pair) for pair in variants if pair[0] not in entry.without]
