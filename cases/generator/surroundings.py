"""Everyday nodes with random parameters, for a value of any shape."""

from typing import Any

from pytest_onnx_light.core import element_types as t

from ..drafting.builder import Unfit
from ..drafting.sketch import Term
from ..patterns.layers import END
from .grower import Grower

_UNARY = ("Relu", "Neg", "Abs", "Sigmoid", "Tanh", "Erf", "Sin", "Floor", "LeakyRelu", "Identity")
_BINARY = ("Add", "Add", "Mul", "Mul", "Sub", "Max", "Min")
_NUMBERS = (1.0, -1.0, 2.0, -3.0)
_REDUCTIONS = ("Sum", "Mean", "Max", "Min", "L1", "L2", "SumSquare", "LogSumExp")


def _axis(g: Grower, rank: int) -> int:
    return g.dice.between(-rank, rank - 1)


def _axes(g: Grower, rank: int) -> list[int]:
    chosen = g.dice.shuffled(range(rank))[: g.dice.between(1, min(rank, 2))]
    return [axis - rank * g.dice.chance(0.3) for axis in chosen]


def _broadcast(g: Grower, x: Term) -> Term:
    shape = [n if g.dice.chance(0.5) else 1 for n in x.shape[g.dice.between(0, len(x.shape)) :]]
    return g.dice.choice([g.weight, g.weight, g.input])(*shape, type=x.known.type)


def _join(g: Grower, x: Term) -> Any:
    """With an earlier value, which so gains a second reader."""

    def suits(y: Term) -> bool:
        pairs = zip(x.shape[::-1], y.shape[::-1], strict=False)
        return y.known.type is x.known.type and all(m == n or 1 in (m, n) for m, n in pairs)

    other = g.dice.choice([y for y in g.usable if suits(y) and y.name != x.name] or [x])
    return g.op(g.dice.choice(_BINARY), *g.dice.shuffled([x, other]))


def _slice(g: Grower, x: Term) -> Any:
    rows = []
    for axis in _axes(g, len(x.shape)):
        size, step = x.shape[axis], g.dice.choice([1, 1, 1, 2, 3, -1, -2])
        low, high = g.dice.between(0, size // 3), g.dice.between(size - size // 3, size)
        start, end = (low, high) if step > 0 else (high - 1, low - 1 - size)
        end = END if end == size and g.dice.chance(0.5) else end
        rows.append((start - size * g.dice.chance(0.3), end, axis, step))
    return g.Slice(x, *map(list, zip(*rows, strict=True)))


def _pad(g: Grower, x: Term) -> Any:
    mode = g.dice.choice(["constant", "constant", "edge", "reflect"])
    most = [min(2, n - 1) if mode == "reflect" else 2 for n in x.shape] * 2
    pads = [g.dice.between(0, n) if g.dice.chance(0.4) else 0 for n in most]
    return g.Pad(x, pads, 1.0 if mode == "constant" and g.dice.chance(0.5) else None, mode=mode)


def _split(g: Grower, x: Term) -> Any:
    axis = _axis(g, len(x.shape))
    first = g.dice.between(1, x.shape[axis])
    return g.Split(x, split=[first, x.shape[axis] - first], axis=axis, outputs=2)


def _gather(g: Grower, x: Term) -> Any:
    axis = _axis(g, len(x.shape))
    size, shape = x.shape[axis], g.dice.choice([(), (1,), (3,), (x.shape[axis],), (2, 2)])
    make = g.dice.choice([g.weight, g.weight, g.input])
    return g.Gather(x, make(*shape, type=t.INT64, low=-size, high=size - 1), axis=axis)


def add_everyday(g: Grower) -> Any:
    x = g.current or g.tensor(g.dice.between(2, 4))
    dice, rank = g.dice, len(x.shape)
    if not rank:
        raise Unfit("a scalar has no axis")
    units = [axis for axis, size in enumerate(x.shape) if size == 1]
    steps: list[Any] = [
        *[lambda: g.op(dice.choice(_UNARY), x)] * 2,
        *[lambda: g.op(dice.choice(_BINARY), *dice.shuffled([x, _broadcast(g, x)]))] * 2,
        *[lambda: _join(g, x)] * 4,
        *[lambda: g.Transpose(x, perm=dice.shuffled(range(rank)))] * 3,
        lambda: g.Reshape(x, [-1, *g.regrouped(x.shape, dice.between(1, 4))[1:]]),
        lambda: g.Flatten(x, axis=_axis(g, rank)),
        lambda: g.Unsqueeze(x, [_axis(g, rank + 1)]),
        lambda: g.Squeeze(x, [dice.choice(units)] if units else None),
        lambda: g.Expand(x, [dice.between(1, 3) if n == 1 else 1 for n in (1, *x.shape)]),
        lambda: g.Concat(x, g.input(*x.shape, type=x.known.type), axis=_axis(g, rank)),
        lambda: g.Softmax(x, axis=_axis(g, rank)),
        lambda: g.op(
            "Reduce" + dice.choice(_REDUCTIONS), x, axes=_axes(g, rank), keepdims=dice.between(0, 1)
        ),
        lambda: g.Where(g.Less(x, _broadcast(g, x)), x, _broadcast(g, x)),
        lambda: g.op(dice.choice([*_BINARY, "Div"]), x, dice.choice(_NUMBERS)),
        lambda: g.Clip(x, dice.choice([None, 0.0, -1.0]), dice.choice([None, 1.0, 6.0])),
        lambda: g.Sqrt(g.Abs(x) + 1.0),
        lambda: g.Tile(x, [dice.choice([1, 1, 2]) for _ in x.shape]),
        lambda: g.CumSum(x, _axis(g, rank), reverse=dice.between(0, 1)),
        lambda: g.ArgMax(x, axis=_axis(g, rank), keepdims=dice.between(0, 1)),
        lambda: g.Cast(x, to=dice.choice([t.FLOAT32, t.FLOAT16, g.type])),
        *(lambda step=step: step(g, x) for step in (_slice, _pad, _split, _gather)),
    ]
    return dice.choice(steps)()
