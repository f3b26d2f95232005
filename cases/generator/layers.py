"""The layers of networks with random attributes, and the nodes that rewrites carry past them."""

from collections.abc import Callable
from typing import Any

from pytest_onnx_light.core import element_types as t

from ..drafting.builder import Unfit
from ..drafting.sketch import Term
from ..patterns.grids import calibrated
from ..patterns.layers import activation, batch_norm, kernel, matrix
from .grower import Grower
from .scenarios import add_operator
from .surroundings import add_everyday


def _window(g: Grower, x: Term, dilates: bool) -> dict[str, Any]:
    """It fits the image, and each of its places holds some of it."""
    dice, sizes = g.dice, x.shape[2:]
    side, square = dice.choice([1, 2, 3, 3, 3, 5]), dice.chance(0.7)
    shape = [min(side if square else dice.between(1, 4), n) for n in sizes]
    window: dict[str, Any] = {"kernel_shape": shape}
    if dice.chance(0.4):
        stride = dice.between(2, 3)
        window["strides"] = [stride if square else dice.between(1, 3) for _ in sizes]
    if dilates and dice.chance(0.25):
        window["dilations"] = [2 if 2 * k <= n else 1 for k, n in zip(shape, sizes, strict=True)]
    if dice.chance(0.6):
        even = dice.chance(0.6)
        window["pads"] = [k // 2 if even else dice.between(0, k - 1) for k in shape * 2]
    return window


def _image(g: Grower) -> Term:
    return g.tensor(g.dice.choice([3, 4, 4, 4, 4, 5]))


def _conv(g: Grower) -> Any:
    x, dice = _image(g), g.dice
    c, window = x.shape[1], _window(g, x, True)
    group = dice.choice([1, 1, 1, c, 2 - c % 2])
    m = group * (g.size() if group <= 2 else dice.between(1, 2))
    bias, sides = g.weight(m) if dice.chance(0.7) else None, window["kernel_shape"]
    if dice.chance(0.15):
        return g.ConvTranspose(x, kernel(g, c, m // group, *sides), bias, group=group, **window)
    y = g.Conv(x, kernel(g, m, c // group, *sides), bias, group=group, **window)
    return batch_norm(g, y, m) if dice.chance(0.2) else y


def _pool(g: Grower) -> Any:
    x = _image(g)
    if g.dice.chance(0.5):
        return g.MaxPool(x, **_window(g, x, True))
    return g.AveragePool(x, count_include_pad=g.dice.between(0, 1), **_window(g, x, False))


def _gemm(g: Grower) -> Any:
    x, n, dice = g.tensor(2), g.size(), g.dice
    first, second = dice.chance(0.25), dice.chance(0.5)
    m, k = x.shape[::-1] if first else x.shape
    bias = dice.choice([None, (n,), (n,), (1, n), (m, 1), (m, n), ()])
    alpha, beta = (dice.choice([None, None, 0.5, -2.0]) for _ in range(2))
    w, c = kernel(g, n, k) if second else matrix(g, k, n), None if bias is None else g.weight(*bias)
    return g.Gemm(x, w, c, transA=int(first), transB=int(second), alpha=alpha, beta=beta)


def _matmul(g: Grower) -> Any:
    x, n = g.tensor(g.dice.between(2, 4)), g.size()
    y = x @ matrix(g, x.shape[-1], n)
    return y + g.weight(n) if g.dice.chance(0.5) else y


def _normalization(g: Grower) -> Any:
    x = g.tensor(g.dice.between(2, 4), 2)
    if g.dice.chance(0.5):
        return batch_norm(g, x, x.shape[1])
    axis = g.dice.choice([-1, -1, 1])
    return g.LayerNormalization(x, g.weight(*x.shape[axis:]), g.weight(*x.shape[axis:]), axis=axis)


def _resize(g: Grower) -> Any:
    scales = [1.0, 1.0, *(g.dice.choice([1.0, 2.0, 2.0, 3.0]) for _ in range(2))]
    return g.Resize(
        g.tensor(4, (1, 1, 2, 2)),
        scales=scales,
        mode=g.dice.choice(["nearest", "linear"]),
        coordinate_transformation_mode=g.dice.choice([None, "asymmetric"]),
        nearest_mode="floor",
    )


def add_layer(g: Grower) -> Any:
    if not g.type.is_float:
        return _matmul(g)
    y = g.dice.choice([_conv, _conv, _conv, _pool, _gemm, _matmul, _normalization, _resize])(g)
    return activation(g, y) if g.dice.chance(0.3) else y


def _anything(g: Grower, x: Term) -> Term:
    """One more step, which must read x."""
    before, start = g.current, len(g.nodes)
    g.current = x
    try:
        found = g.dice.choice([add_everyday, add_everyday, add_layer, add_operator])(g)
    finally:
        g.current = before
    if not any(x.name in node.input for node in g.nodes[start:]):
        raise Unfit("the step went its own way")
    result: Term = found if isinstance(found, Term) else found[0]
    return result


def _between_transposes(g: Grower, x: Term) -> Any:
    perm = g.dice.shuffled(range(len(x.shape)))
    y = _anything(g, g.Transpose(x, perm=perm))
    back = [perm.index(axis) for axis in range(len(perm))]
    return g.Transpose(y, perm=back if len(y.shape) == len(perm) else None)


def _between_grids(g: Grower, x: Term) -> Any:
    type_ = g.dice.choice([t.UINT8, t.INT8])
    first = calibrated(g, x, type_, zero=g.dice.choice([0.3, 0.5]))
    y = _anything(g, first(x))
    return (first if g.dice.chance(0.5) else calibrated(g, y, type_))(y)


def _between_reshapes(g: Grower, x: Term) -> Any:
    y = _anything(g, g.Reshape(x, list(g.regrouped(x.shape, g.dice.between(2, 4)))))
    return g.Reshape(y, [*x.shape[:-1], -1])


def _with_residual(g: Grower, x: Term) -> Any:
    return _anything(g, x) + x


_FRAMES: list[Callable[[Grower, Term], Any]] = [
    *[_between_transposes, _between_grids] * 2,
    _between_reshapes,
    _with_residual,
]


def add_framed(g: Grower) -> Any:
    """Any step, between two nodes that an optimiser would like to bring together."""
    return g.dice.choice(_FRAMES)(g, g.tensor(g.dice.choice([2, 3, 4, 4])))
