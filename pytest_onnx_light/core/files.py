"""Files: written so that no reader or crash sees half of one, and read as people save them."""

import codecs
import os
import shutil
import uuid
from pathlib import Path


def write_atomically(path: Path, content: bytes | str) -> None:
    path = Path(os.path.realpath(path))  # through a symbolic link, not over it
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(
            content.encode(errors="backslashreplace") if isinstance(content, str) else content
        )
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def decode_text(data: bytes) -> str:
    """Text as editors save it: UTF-8, or UTF-16 with its mark, and any kind of line end."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not UTF-8: save the file in that encoding") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")
