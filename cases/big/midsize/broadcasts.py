"""Every way in which an operand broadcasts against a batch of images, on either side."""

from collections.abc import Iterator
from itertools import product
from math import inf

from pytest_onnx_light.core import element_types as t

from ...sweep import IEEE, Data, Scenario, Special, Values, phrase
from ...sweep.enlarging import Enlarger, midsize
from ..elementwise import of_two
from ..moving import varied
from .axes import BATCHES


def narrowed(shape: tuple[int, ...]) -> dict[str, tuple[int, ...]]:
    """By the letters of the axes that it keeps. Leading ones are left out, as exporters do."""
    shapes = {}
    for keeps in list(product((0, 1), repeat=4))[1:-1]:  # neither none nor all
        sizes = tuple(n if keep else 1 for n, keep in zip(shape, keeps, strict=True))
        name = "".join(letter for letter, keep in zip("nchw", keeps, strict=True) if keep)
        shapes[name] = sizes[keeps.index(1) :]
    return shapes


@midsize("Add Sub Mul Div Pow Max Less")
def each_broadcast(like: Enlarger) -> Iterator[Scenario]:
    both_sizes = like.record.name in ("Add", "Sub", "Mul", "Div")
    batches = {"aligned": (2, 16, 8, 16), "odd": (3, 19, 7, 9)}
    for label in batches if both_sizes else ["aligned"]:
        full = batches[label]
        for name, shape in narrowed(full).items():
            yield of_two(like("", phrase(label, "by", name), full, shape))
            if label == "aligned":
                yield of_two(like("", phrase(label, name, "first"), shape, full))


@midsize("Pow")
def whole_exponents(like: Enlarger) -> Iterator[Scenario]:
    """One whole exponent turns a power into products, or into that of |x| with a sign."""
    for exponent, constant in product((-4, -3, -2, -1, 2, 3, 4, 5, 7), (True, False)):
        name = phrase(f"by_{exponent}".replace("-", "minus_"), "fed" * (not constant))
        yield Scenario(name, Data(5, 67, nonzero=True), Values(exponent, constant=constant))


@midsize("Where")
def masks(like: Enlarger) -> Iterator[Scenario]:
    """A select is no product with the mask: what is not chosen may be infinite, or NaN."""
    full = BATCHES["odd"]
    for name, shape in narrowed(full).items():
        yield like("", f"condition_{name}", shape, full, Values(1.5, constant=True))
    for label, side in product(("full", "row"), ("x", "y")):
        condition = Data(*(full if label == "full" else full[-1:]))
        for fill, operands in {
            "infinite": [Values(-inf, constant=True), Data(*full)],
            "special": [Special(*full), Values(0, constant=True)],
        }.items():
            x, y = operands if side == "x" else operands[::-1]
            name = f"{label}_{fill}_{side}"
            yield Scenario(name, condition, x, y, types={"X": [t.FLOAT32]}, tags=IEEE)


@midsize("Expand")
def expansions(like: Enlarger) -> Iterator[Scenario]:
    full = BATCHES["odd"]
    for name, shape in narrowed(full).items():
        yield Scenario(f"from_{name}", varied(*shape), Values(full, constant=True))
