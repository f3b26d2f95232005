"""The block formats of DequantizePacked. Each decodes all blocks at once, a block to a row.

The specification rounds every step to float32, so the scales are float32 and so is all that
follows from them. The tables in gguf_codebooks.json are ggml's, which the specification adopts.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import resources

import numpy as np

from pytest_onnx_light.core.element_types import Array

Decoder = Callable[[Array], Array]

IQ4 = (-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113)
DOUBLED_E2M1 = (0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12)


@dataclass(frozen=True)
class Format:
    elements: int
    size: int  # in bytes
    halves: tuple[int, ...]  # the offsets of its float16 fields
    decode: Decoder


FORMATS: dict[str, Format] = {}


def block(elements: int, size: int, *halves: int) -> Callable[[Decoder], Decoder]:
    def register(decode: Decoder) -> Decoder:
        FORMATS[decode.__name__] = Format(elements, size, halves, decode)
        return decode

    return register


def flat(values: Array) -> Array:
    return values.reshape(len(values), -1)


def read(b: Array, dtype: str) -> Array:
    values = np.ascontiguousarray(b, np.uint8).view(dtype)
    return values.astype(np.float32 if values.dtype.kind == "f" else np.int64)


def half(b: Array, offset: int) -> Array:
    return read(b[:, offset : offset + 2], "<f2")


def fields(words: Array, bits: int, count: int) -> Array:
    """That many fields of each word in turn, the lowest first."""
    return flat(words[:, :, None] >> bits * np.arange(count) & (1 << bits) - 1)


def planes(b: Array, bits: int, group: int) -> Array:
    """For each group of bytes: the lowest field of every byte, then the next, and so on."""
    shifts = np.arange(0, 8, bits)[:, None]
    return flat(b.reshape(len(b), -1, 1, group) >> shifts & (1 << bits) - 1)


def times(scales: Array, values: Array) -> Array:
    """Each scale multiplies an equal run of the values."""
    runs = values.astype(np.float32).reshape(*scales.shape, -1)
    return flat(scales[:, :, None] * runs)


@cache
def codebook(name: str) -> Array:
    """The file gives a row as digits, each of which picks one of the table's levels."""
    path = resources.files(__package__) / "gguf_codebooks.json"
    table = json.loads(path.read_text())["codebooks"][name]
    rows = " ".join(table["rows"]).split()
    return np.asarray(np.take(table["levels"], [[int(digit) for digit in row] for row in rows]))


def grid(name: str, indices: Array) -> Array:
    return flat(codebook(name)[indices])


def signs(bytes_: Array) -> Array:
    return np.where(fields(bytes_, 1, 8), -1, 1)


def parity_signs(sevens: Array) -> Array:
    return signs(sevens | sum(sevens >> bit & 1 for bit in range(7)) % 2 << 7)


@block(32, 18, 0)
def q4_0(b: Array) -> Array:
    return times(half(b, 0), planes(b[:, 2:], 4, 16) - 8)


@block(32, 20, 0, 2)
def q4_1(b: Array) -> Array:
    return np.asarray(times(half(b, 0), planes(b[:, 4:], 4, 16)) + half(b, 2))


def five_bits(b: Array) -> Array:
    return np.asarray(planes(b[:, 4:], 4, 16) | fields(b[:, :4], 1, 8) << 4)


@block(32, 22, 0)
def q5_0(b: Array) -> Array:
    return times(half(b, 0), five_bits(b[:, 2:]) - 16)


@block(32, 24, 0, 2)
def q5_1(b: Array) -> Array:
    return np.asarray(times(half(b, 0), five_bits(b[:, 4:])) + half(b, 2))


@block(32, 34, 0)
def q8_0(b: Array) -> Array:
    return times(half(b, 0), read(b[:, 2:], "i1"))


@block(32, 36, 0)
def q8_1(b: Array) -> Array:
    return times(half(b, 0), read(b[:, 4:], "i1"))


def scaled_less_minima(b: Array, offset: int, scales: Array, minima: Array, q: Array) -> Array:
    lowered = times(half(b, offset + 2), minima).repeat(256 // minima.shape[1], 1)
    return np.asarray(times(times(half(b, offset), scales), q) - lowered)


@block(256, 84, 80, 82)
def q2_k(b: Array) -> Array:
    return scaled_less_minima(b, 80, b[:, :16] & 15, b[:, :16] >> 4, planes(b[:, 16:80], 2, 32))


@block(256, 110, 108)
def q3_k(b: Array) -> Array:
    scales = (planes(b[:, 96:104], 4, 8) | planes(b[:, 104:108], 2, 4) << 4) - 32
    q = planes(b[:, 32:96], 2, 32) - 4 * (1 - planes(b[:, :32], 1, 32))
    return times(times(half(b, 108), scales), q)


def six_bit_scales_and_minima(b: Array) -> tuple[Array, Array]:
    scales, minima, rest = b[:, 4:8], b[:, 8:12], b[:, 12:16]
    return (
        np.hstack([scales & 63, rest & 15 | scales >> 6 << 4]),
        np.hstack([minima & 63, rest >> 4 | minima >> 6 << 4]),
    )


@block(256, 144, 0, 2)
def q4_k(b: Array) -> Array:
    return scaled_less_minima(b, 0, *six_bit_scales_and_minima(b), planes(b[:, 16:], 4, 32))


@block(256, 176, 0, 2)
def q5_k(b: Array) -> Array:
    q = planes(b[:, 48:], 4, 32) | planes(b[:, 16:48], 1, 32) << 4
    return scaled_less_minima(b, 0, *six_bit_scales_and_minima(b), q)


@block(256, 210, 208)
def q6_k(b: Array) -> Array:
    q = planes(b[:, :128], 4, 64) | planes(b[:, 128:192], 2, 32) << 4
    return times(times(half(b, 208), read(b[:, 192:208], "i1")), q - 32)


@block(256, 292)
def q8_k(b: Array) -> Array:
    return times(read(b[:, :4], "<f4"), read(b[:, 4:260], "i1"))


def signed_grid(b: Array, local: Array, unit: float, values: Array, sign: Array) -> Array:
    return times(times(half(b, 0), local + 0.5) * np.float32(unit), values * sign)


@block(256, 66, 0)
def iq2_xxs(b: Array) -> Array:
    words = read(b[:, 2:], "<u4")
    indices, extra = fields(words[:, ::2], 8, 4), words[:, 1::2]
    sign = parity_signs(fields(extra, 7, 4))
    return signed_grid(b, extra >> 28, 0.25, grid("iq2_xxs", indices), sign)


@block(256, 74, 0)
def iq2_xs(b: Array) -> Array:
    words, local = read(b[:, 2:66], "<u2"), fields(b[:, 66:], 4, 2)
    return signed_grid(b, local, 0.25, grid("iq2_xs", words & 511), parity_signs(words >> 9))


@block(256, 82, 0)
def iq2_s(b: Array) -> Array:
    values = grid("iq2_s", b[:, 2:34] | fields(b[:, 66:74], 2, 4) << 8)
    return signed_grid(b, fields(b[:, 74:], 4, 2), 0.25, values, signs(b[:, 34:66]))


@block(256, 98, 0)
def iq3_xxs(b: Array) -> Array:
    extra = read(b[:, 66:], "<u4")
    sign = parity_signs(fields(extra, 7, 4))
    return signed_grid(b, extra >> 28, 0.5, grid("iq3_xxs", b[:, 2:66]), sign)


@block(256, 110, 0)
def iq3_s(b: Array) -> Array:
    values = grid("iq3_s", b[:, 2:66] | fields(b[:, 66:74], 1, 8) << 8)
    return signed_grid(b, fields(b[:, 106:], 4, 2), 2, values, signs(b[:, 74:106]))


def shifted_grid(d: Array, local: Array, indices: Array, lowered: Array) -> Array:
    shift = np.where(lowered, -0.125, 0.125).repeat(256 // lowered.shape[1], 1)
    return times(times(d, 2 * local + 1), grid("iq1_s", indices) + shift)


@block(256, 50, 0)
def iq1_s(b: Array) -> Array:
    high = read(b[:, 34:], "<u2")
    indices = b[:, 2:34] | fields(high, 3, 4) << 8
    return shifted_grid(half(b, 0), high >> 12 & 7, indices, high >> 15)


@block(256, 56)
def iq1_m(b: Array) -> Array:
    words, high = read(b[:, 48:], "<u2"), fields(b[:, 32:48], 4, 2)
    d = half(words[:, ::2] >> 12 | words[:, 1::2] >> 12 << 4, 0)
    return shifted_grid(d, fields(words, 3, 4), b[:, :32] | (high & 7) << 8, high >> 3)


@block(32, 18, 0)
def iq4_nl(b: Array) -> Array:
    return times(half(b, 0), np.take(IQ4, planes(b[:, 2:], 4, 16)))


@block(256, 136, 0)
def iq4_xs(b: Array) -> Array:
    scales = (fields(b[:, 4:8], 4, 2) | fields(b[:, 2:4], 2, 4) << 4) - 32
    return times(times(half(b, 0), scales), np.take(IQ4, planes(b[:, 8:], 4, 16)))


@block(256, 54, 52)
def tq1_0(b: Array) -> Array:
    runs = ((b[:, :32], 5), (b[:, 32:48], 5), (b[:, 48:52], 4))
    fractions = np.hstack([run * 3**digit % 256 for run, count in runs for digit in range(count)])
    return times(half(b, 52), fractions * 3 // 256 - 1)


@block(256, 66, 64)
def tq2_0(b: Array) -> Array:
    return times(half(b, 64), planes(b[:, :64], 2, 32) - 1)


@block(32, 17)
def mxfp4(b: Array) -> Array:
    halved = np.ldexp(1.0, b[:, :1] - 128).astype(np.float32)
    return times(halved, np.take(DOUBLED_E2M1, planes(b[:, 1:], 4, 16)))


@block(64, 36)
def nvfp4(b: Array) -> Array:
    exponent, mantissa = b[:, :4] >> 3 & 15, b[:, :4] & 7
    halved = np.ldexp(mantissa + 8.0 * (exponent > 0), np.maximum(exponent, 1) - 11)
    halved = np.where(b[:, :4] == 127, 0, halved).astype(np.float32)
    return times(halved, np.take(DOUBLED_E2M1, planes(b[:, 4:], 4, 8)))


@block(128, 18, 0)
def q1_0(b: Array) -> Array:
    return times(half(b, 0), -signs(b[:, 2:]))


@block(64, 18, 0)
def q2_0(b: Array) -> Array:
    return times(half(b, 0), fields(b[:, 2:], 2, 4) - 1)
