"""Encoders for lossless image formats. Nothing is compressed, so their bytes never change.

Each takes uint8 pixels of shape (height, width, channels).
"""

import struct
import zlib

import numpy as np

from pytest_onnx_light.core.element_types import Array


def _indexed(pixels: Array) -> tuple[Array, Array]:
    """A palette, and the pixels as one channel of positions in it."""
    palette, positions = np.unique(pixels.reshape(-1, 3), axis=0, return_inverse=True)
    return palette, positions.astype(np.uint8).reshape(*pixels.shape[:2], 1)


def bmp(pixels: Array, top_down: bool = False, indexed: bool = False) -> bytes:
    height, width, _ = pixels.shape
    samples, table = pixels[..., ::-1], b""
    if indexed:
        palette, samples = _indexed(samples)
        table = np.pad(palette, ((0, 0), (0, 1))).tobytes()
    rows = samples.reshape(height, -1)[:: 1 if top_down else -1]
    data = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4))).tobytes()
    start = 54 + len(table)
    header = struct.pack("<2sI4xI", b"BM", start + len(data), start)
    size = width, -height if top_down else height
    info = struct.pack(
        "<IiiHH4xI8xI4x", 40, *size, 1, 8 * samples.shape[2], len(data), len(table) // 4
    )
    return header + info + table + data


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def _stored(data: bytes) -> bytes:
    """A zlib stream of stored blocks."""
    stream, limit = b"\x78\x01", 0xFFFF
    for start in range(0, len(data), limit):
        block = data[start : start + limit]
        stream += (
            struct.pack("<BHH", start + limit >= len(data), len(block), len(block) ^ limit) + block
        )
    return stream + struct.pack(">I", zlib.adler32(data))


def _scanlines(samples: Array, filtered: bool) -> bytes:
    """With `filtered`, the rows take PNG's five filters in turn."""
    x = np.pad(samples.astype(np.int64), ((1, 0), (1, 0), (0, 0)))
    left, up, corner = x[1:, :-1], x[:-1, 1:], x[:-1, :-1]
    near = np.stack([left, up, corner])
    paeth = np.choose(abs(left + up - corner - near).argmin(0), near)
    guesses = [np.zeros_like(up), left, up, (left + up) // 2, paeth]
    lines = []
    for row, line in enumerate(x[1:, 1:]):
        kind = row % len(guesses) if filtered else 0
        lines.append(bytes([kind]) + ((line - guesses[kind][row]) % 256).astype(np.uint8).tobytes())
    return b"".join(lines)


# Adam7: the first row and column of each pass, and its steps.
_PASSES = (
    (0, 0, 8, 8),
    (0, 4, 8, 8),
    (4, 0, 8, 4),
    (0, 2, 4, 4),
    (2, 0, 4, 2),
    (0, 1, 2, 2),
    (1, 0, 2, 1),
)


def png(
    pixels: Array,
    filtered: bool = False,
    indexed: bool = False,
    opaque_alpha: bool = False,
    interlaced: bool = False,
) -> bytes:
    height, width, channels = pixels.shape
    colour_type, table = 0 if channels == 1 else 2, b""
    if indexed:
        palette, pixels = _indexed(pixels)
        colour_type, table = 3, _chunk(b"PLTE", palette.tobytes())
    if opaque_alpha:
        colour_type, pixels = colour_type + 4, np.insert(pixels, channels, 255, axis=2)
    passes = [pixels[y::dy, x::dx] for y, x, dy, dx in _PASSES] if interlaced else [pixels]
    data = _stored(b"".join(_scanlines(part, filtered) for part in passes if part.size))
    header = _chunk(b"IHDR", struct.pack(">IIBBxxB", width, height, 8, colour_type, interlaced))
    return b"\x89PNG\r\n\x1a\n" + header + table + _chunk(b"IDAT", data) + _chunk(b"IEND", b"")


def pnm(pixels: Array, plain: bool = False, comment: str = "") -> bytes:
    """PGM or PPM, in binary or as `plain` decimal text."""
    height, width, channels = pixels.shape
    magic = (2 if channels == 1 else 3) + (0 if plain else 3)
    header = f"P{magic}\n{comment}{width} {height}\n255\n".encode()
    return header + ("".join(f"{v}\n" for v in pixels.flat).encode() if plain else pixels.tobytes())


def pbm(pixels: Array) -> bytes:
    """Of black and white pixels. A set bit is black."""
    height, width, _ = pixels.shape
    return f"P4\n{width} {height}\n".encode() + np.packbits(pixels[..., 0] == 0, axis=1).tobytes()


def tiff(pixels: Array, big_endian: bool = False) -> bytes:
    height, width, channels = pixels.shape
    order, mark = (">", b"MM") if big_endian else ("<", b"II")
    # After the header come the bits per sample, the resolution, the pixels and the directory.
    extras = struct.pack(f"{order}4H2I", 8, 8, 8, 0, 72, 1)
    data = pixels.tobytes() + bytes(pixels.size % 2)

    def short(tag: int, value: int) -> bytes:
        return struct.pack(f"{order}HHIH2x", tag, 3, 1, value)

    def wide(tag: int, kind: int, count: int, value: int) -> bytes:
        return struct.pack(f"{order}HHII", tag, kind, count, value)

    entries = [
        short(256, width),
        short(257, height),
        short(258, 8) if channels == 1 else wide(258, 3, 3, 8),
        short(259, 1),  # no compression
        short(262, 1 if channels == 1 else 2),  # grey or RGB
        wide(273, 4, 1, 8 + len(extras)),  # where the one strip starts
        short(277, channels),
        short(278, height),  # rows in the strip
        wide(279, 4, 1, pixels.size),  # bytes in the strip
        wide(282, 5, 1, 16),  # the resolution, across and down
        wide(283, 5, 1, 16),
    ]
    header = mark + struct.pack(f"{order}HI", 42, 8 + len(extras) + len(data))
    directory = struct.pack(f"{order}H", len(entries)) + b"".join(entries) + bytes(4)
    return header + extras + data + directory
