"""Writing a report in the format that a file's suffix names."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from ..core.errors import ConfigurationError
from ..core.files import real_path, write_atomically
from .html import to_html
from .markdown import to_markdown
from .plot import figure_class, to_png
from .results import Report

_WRITERS: dict[str, Callable[[Report], str | bytes]] = {
    ".json": Report.to_json,
    ".html": to_html,
    ".md": to_markdown,
    ".png": to_png,
}


def check_writable(path: Path) -> None:
    """Before a run, so that its results are not lost at the end."""
    parent = next(folder for folder in path.absolute().parents if folder.exists())
    if path.is_dir() or not parent.is_dir() or not os.access(parent, os.W_OK):
        raise ConfigurationError(f"{path} cannot be written")


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise ConfigurationError(f"{path}: a report's name must end in {', '.join(_WRITERS)}")
    check_writable(path)
    if path.suffix.lower() == ".png":
        try:
            figure_class()
        except ImportError as error:
            raise ConfigurationError(str(error)) from None


def write_report(report: Report, path: Path) -> None:
    write_atomically(path, _WRITERS[path.suffix.lower()](report))


class Placeholders:
    """Reports that say "cut short", so that a run that is killed leaves no earlier run's behind."""

    def __init__(self) -> None:
        self._earlier: dict[Path, bytes | None] = {}

    def put(self, path: Path) -> None:
        file = real_path(path)
        if file in self._earlier or (file.exists() and not file.is_file()):
            return
        self._earlier[file] = file.read_bytes() if file.exists() else None
        if path.suffix.lower() == ".png":
            file.unlink(missing_ok=True)
        else:
            write_report(Report(complete=False), path)

    def undo(self) -> None:
        for file, content in self._earlier.items():
            with contextlib.suppress(OSError):
                if content is None:
                    file.unlink()
                else:
                    write_atomically(file, content)
