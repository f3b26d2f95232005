"""Writing a report in the format that a file's suffix names."""

import os
from collections.abc import Callable
from pathlib import Path

from ..core.errors import ConfigurationError
from ..core.files import write_atomically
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
