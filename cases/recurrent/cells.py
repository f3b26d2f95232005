"""The oracles: each layer's equations for one step, and the walk through time that they share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from pytest_onnx_light.core.element_types import Array

from ..linalg.product import product
from ..sweep import Result, customary
from .activations import Activation, bind, skips_a_function

State: TypeAlias = Sequence[Array]  # H, and for LSTM also C


@dataclass(frozen=True)
class Cell:
    """One direction's parameters."""

    r: Array
    rb: Array
    p: Array
    activations: Sequence[Activation]


# Each step gets `xw`, which is Xt*(W^T) + Wb for all the gates.
def rnn_step(cell: Cell, xw: Array, h: Array) -> State:
    (f,) = cell.activations
    return [f(xw + product(h, cell.r.T) + cell.rb)]


def gru_step(cell: Cell, xw: Array, h: Array, *, linear_before_reset: int) -> State:
    f, g = cell.activations
    xz, xr, xh = np.split(xw, 3, axis=1)
    hz, hr, hh = np.split(product(h, cell.r.T) + cell.rb, 3, axis=1)
    z, r = f(xz + hz), f(xr + hr)
    if linear_before_reset:
        candidate = g(xh + r * hh)
    else:
        candidate = g(xh + product(r * h, np.split(cell.r, 3)[2].T) + np.split(cell.rb, 3)[2])
    return [(1 - z) * candidate + z * h]


def lstm_step(cell: Cell, xw: Array, h: Array, c: Array, *, derived_gate: str = "") -> State:
    f, g, squash = cell.activations
    xi, xo, xf, xc = np.split(xw + product(h, cell.r.T) + cell.rb, 4, axis=1)
    pi, po, pf = np.split(cell.p, 3)
    admit, keep = f(xi + pi * c), f(xf + pf * c)
    if derived_gate:
        admit, keep = (admit, 1 - admit) if derived_gate == "forget" else (1 - keep, keep)
    c = keep * c + admit * g(xc)
    return [f(xo + po * c) * squash(c), c]


def unroll(
    step: Callable[..., State],
    usual: Sequence[str],
    inputs: Sequence[Any],
    state_count: int,
    *,
    direction: str,
    layout: int = 0,
    hidden_size: int | None = None,
    activations: Sequence[str] = (),
    activation_alpha: Sequence[float] = (),
    activation_beta: Sequence[float] = (),
    clip: float = np.inf,
) -> tuple[Result, ...]:
    given: list[Any] = [*inputs, *[None] * (8 - len(inputs))]
    x, w, r, b, lengths, h0, c0, p = given
    if layout:
        x, h0, c0 = (None if v is None else v.swapaxes(0, 1) for v in (x, h0, c0))
    if lengths is not None and (lengths.shape != x.shape[1:2] or np.any(lengths > len(x))):
        raise ValueError("sequence_lens must have a length for each sequence, within that of X")
    (steps, batch, _), directions, hidden = x.shape, len(w), hidden_size or r.shape[2]
    b = np.zeros((directions, 2 * w.shape[1])) if b is None else b
    p = np.zeros((directions, 3 * hidden)) if p is None else p
    lengths = np.full(batch, steps) if lengths is None else lengths
    states = [np.zeros((directions, batch, hidden)) if s is None else s.copy() for s in (h0, c0)]
    states = states[:state_count]
    functions = bind(activations or [*usual] * directions, activation_alpha, activation_beta, clip)

    y = np.zeros((steps, directions, batch, hidden))
    live = (np.arange(steps)[:, None] < lengths)[:, :, None]
    # The gates' errors are absolute, and pass into every later state of their sequence.
    scale = np.ones((directions, batch, 1))
    judged = np.ones((directions, batch, 1), bool)
    for d in range(directions):
        wb, rb = np.split(b[d], 2)
        cell = Cell(r[d], rb, p[d], functions[d * len(usual) : (d + 1) * len(usual)])
        xw = product(x, w[d].T) + wb
        for t in reversed(range(steps)) if d or direction == "reverse" else range(steps):
            for state, new in zip(states, step(cell, xw[t], *(s[d] for s in states)), strict=True):
                state[d] = np.where(live[t], new, state[d])
                scale[d] = np.fmax(scale[d], abs(state[d]).max(axis=1, keepdims=True))
            y[t, d] = np.where(live[t], states[0][d], 0)
            # Whether `clip` also bounds the cell is open, so a cell beyond it is not judged.
            for c in states[1:]:
                judged[d] &= ~(abs(c[d]) > clip).any(axis=1, keepdims=True)

    by_practice = skips_a_function(activations, activation_alpha, activation_beta)

    def result(value: Array, silent: Any, axes: tuple[int, ...]) -> Result:
        value, size, defined, silent = (
            np.broadcast_to(part, value.shape).transpose(axes if layout else range(value.ndim))
            for part in (value, scale, judged, silent | by_practice)
        )
        return customary(Result(value, size, w.shape[2] + hidden, defined), silent)

    # Y past a sequence's length is not specified, and usually zero.
    history = result(y, ~live[:, None], (2, 0, 1, 3))
    return history, *(result(state, False, (1, 0, 2)) for state in states)


def rnn(*inputs: Any, **attributes: Any) -> tuple[Result, ...]:
    return unroll(rnn_step, ["Tanh"], inputs, 1, **attributes)


def gru(*inputs: Any, linear_before_reset: int, **attributes: Any) -> tuple[Result, ...]:
    step = partial(gru_step, linear_before_reset=linear_before_reset)
    return unroll(step, ["Sigmoid", "Tanh"], inputs, 1, **attributes)


def lstm(*inputs: Any, input_forget: int, **attributes: Any) -> tuple[Result, ...]:
    def run(derived_gate: str) -> tuple[Result, ...]:
        step = partial(lstm_step, derived_gate=derived_gate)
        return unroll(step, ["Sigmoid", "Tanh", "Tanh"], inputs, 2, **attributes)

    if not input_forget:
        return run("")

    # Coupled gates sum to one, but the text does not say which of them keeps its weights.
    def either(first: Result, second: Result) -> Result:
        usual = first.usual and replace(first.usual, alternative=second.value)
        return replace(first, alternative=second.value, usual=usual)

    return tuple(map(either, run("forget"), run("input")))
