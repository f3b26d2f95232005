"""Files: written so that no reader or crash sees half of one, and read as people save them."""

import codecs
import contextlib
import os
import shutil
import uuid
from pathlib import Path


def name_as_text(name: str) -> str:
    """A file's name as the same text in every locale: in C, Python leaves UTF-8 undecoded."""
    return name.encode(errors="surrogateescape").decode(errors="surrogateescape")


def real_path(path: Path) -> Path:
    """Through symbolic links, and in UTF-8 if the locale cannot spell it."""
    try:
        return Path(os.path.realpath(path))
    except UnicodeEncodeError:
        return Path(os.path.realpath(os.fsdecode(str(path).encode(errors="surrogateescape"))))


def draft_beside(path: Path) -> Path:
    return path.with_name(f".{uuid.uuid4().hex}.tmp")


def write_atomically(path: Path, content: bytes | str) -> None:
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    target = real_path(path)
    if target.is_fifo() or target.is_char_device():  # such as /dev/null, which must stay one
        target.write_bytes(data)
        return
    draft = draft_beside(target)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(data)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None  # not the draft's name
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def decode_text(data: bytes) -> str:
    """Text as editors save it: UTF-8, or UTF-16 with its mark, and any kind of line end."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not UTF-8: save the file in that encoding") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")
