"""Writing a case in ONNX's standard layout."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from ...core.case import Content
from ...core.files import draft_beside, real_path
from ...core.graphs import fed_inputs
from ...core.model_files import save_model
from .criteria_files import criteria_files, read_settings
from .value_files import encode_value

# What `explain --save` writes beside a case.
REPRODUCER, REPORT = "repro.py", "report.md"


def data_files(content: Content, tags: frozenset[str]) -> dict[str, bytes]:
    """All of a case but its model."""
    graph, files = content.model.graph, {}
    for number, data in enumerate(content.data_sets):
        overrides = content.overrides_of(number)
        overridden = [info for info in graph.input if info.name in overrides]
        inputs = [*data.inputs, *(overrides[info.name] for info in overridden)]
        sides = (
            ("input", inputs, [*fed_inputs(graph), *overridden]),
            ("output", data.outputs, graph.output),
        )
        for role, values, infos in sides:
            for position, (value, info) in enumerate(zip(values, infos, strict=True)):
                files[f"test_data_set_{number}/{role}_{position}.pb"] = encode_value(value, info)
    return files | criteria_files(content, tags)


def refuse_unless_export(folder: Path) -> None:
    """Only an empty folder or an earlier export may be replaced."""
    found = folder.iterdir() if folder.exists() else ()
    paths = [path for path in found if path.name not in (".DS_Store", "__pycache__")]
    ours = (
        "model.onnx",
        "model.onnx.*.weights",
        "data.json",
        "test_data_set_*",
        REPRODUCER,
        REPORT,
    )
    if strange := [path.name for path in paths if not any(map(path.match, ours))]:
        raise FileExistsError(
            f"{folder} holds {strange[0]!r}, which is no part of an exported case"
        )
    if paths and not read_settings(folder / "data.json").is_export:
        raise FileExistsError(f"{folder} holds a case that no export wrote")


def write_case(
    folder: Path,
    content: Content,
    tags: frozenset[str] = frozenset(),
    beside: Mapping[str, str] | None = None,
) -> None:
    """The folder appears whole. An earlier export is replaced, but nothing else is."""
    folder = real_path(folder)
    refuse_unless_export(folder)
    draft, old = draft_beside(folder), draft_beside(folder)
    try:
        draft.mkdir(parents=True)
        save_model(content.model, draft / "model.onnx")
        texts = {name: text.encode() for name, text in (beside or {}).items()}
        for name, data in (data_files(content, tags) | texts).items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(data)
        if folder.exists():
            folder.rename(old)
        draft.rename(folder)
    finally:
        if old.exists() and not folder.exists():
            old.rename(folder)
        for leftover in (draft, old):
            shutil.rmtree(leftover, ignore_errors=True)
