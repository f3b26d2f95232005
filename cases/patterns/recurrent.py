"""Recurrent layers as exporters write them, and their cells spelled out."""

from typing import Any

from pytest_onnx_light.core.element_types import FLOAT32

from ..drafting.sketch import Sketch
from .catalogue import pattern
from .layers import END, kernel, matrix


@pattern((FLOAT32,), weight=0.5)
def lstm_cell(g: Sketch) -> Any:
    (b, k), n = g.sizes(2), g.size()
    x, h, c = g.input(b, k), g.input(b, n), g.input(b, n)
    gates = g.form(
        "weights",
        joint=lambda: g.Concat(x, h, axis=1) @ matrix(g, k + n, 4 * n),
        state_first=lambda: g.Concat(h, x, axis=1) @ matrix(g, k + n, 4 * n),
        apart=lambda: x @ matrix(g, k, 4 * n) + h @ matrix(g, n, 4 * n),
    )
    parts = g.Split(gates + g.weight(4 * n), split=[n] * 4, axis=1, outputs=4)
    i, new, f, o = (parts[position] for position in g.pick("order", (0, 1, 2, 3), (0, 2, 1, 3)))
    cell = g.Sigmoid(f + 1.0) * c + g.Sigmoid(i) * g.op(g.pick("candidate", "Tanh", "Relu"), new)
    return [g.Sigmoid(o) * g.Tanh(c if g.flag("old_cell") else cell), cell]


@pattern((FLOAT32,), weight=0.3, without="wide odd")
def recurrent_layer(g: Sketch) -> Any:
    """A layer between two reversals runs backwards, and one in each direction is bidirectional."""
    s, b, k = (min(size, 6) for size in g.sizes(3, 2))
    x, n = g.input(s, b, k, low=-1, high=1), 3
    op_type, gates = g.form("layer", lstm=("LSTM", 4), gru=("GRU", 3))

    def layer(y: Any, **attributes: Any) -> Any:
        w, r = (kernel(g, 1, gates * n, size, terms=4 * size) for size in (k, n))
        return g.op(op_type, y, w, r, hidden_size=n, outputs=2, **attributes)

    def reversed_(y: Any, axis: int = 0) -> Any:
        return g.Slice(y, [-1], [-END], [axis], [-1])

    return g.form(
        "as",
        reversed=lambda: reversed_(g.Squeeze(layer(reversed_(x))[0], [1])),
        reversed_before=lambda: g.Squeeze(layer(reversed_(x))[0], [1]),
        batch_reversed=lambda: reversed_(g.Squeeze(layer(reversed_(x, 1))[0], [1])),
        both_ways=lambda: g.Concat(layer(x)[0], layer(x, direction="reverse")[0], axis=1),
        twice_forward=lambda: g.Concat(layer(x)[0], layer(x)[0], axis=1),
        last_step=lambda: g.Gather(layer(x)[0], -1),
        last_step_in_reverse=lambda: g.Gather(layer(x, direction="reverse")[0], -1),
    )
