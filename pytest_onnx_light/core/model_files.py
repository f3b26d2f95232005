"""Handing a model to another library or process, even one beyond protobuf's 2 GB."""

import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import onnx
from google.protobuf.message import EncodeError

from .contract import copy_model

LARGEST_MESSAGE = 2**31 - 1


def _serialised(model: onnx.ModelProto) -> bytes | None:
    try:
        data: bytes = model.SerializeToString()
    except (EncodeError, ValueError):  # which, if either, depends on protobuf's version
        return None
    return data if len(data) <= LARGEST_MESSAGE else None


def _save_with_external_data(model: onnx.ModelProto, path: Path) -> None:
    # Saving takes the data out of the model that it is given.
    onnx.save_model(
        copy_model(model),
        path,
        save_as_external_data=True,
        # onnx refuses a name that exists in the working directory, wherever the model goes.
        location=f"{path.name}.{uuid.uuid4().hex}.weights",
        convert_attribute=True,
    )


def save_model(model: onnx.ModelProto, path: Path) -> None:
    """The weights of a model that is too large for one file go into another beside it."""
    if (data := _serialised(model)) is None:
        _save_with_external_data(model, path)
    else:
        path.write_bytes(data)


@contextmanager
def portable(model: onnx.ModelProto) -> Iterator[bytes | str]:
    """The model's bytes or, if it is too large for that, the path of a temporary file."""
    if (data := _serialised(model)) is not None:
        yield data
        return
    with tempfile.TemporaryDirectory(prefix="onnx-model-") as folder:
        _save_with_external_data(model, path := Path(folder, "model.onnx"))
        yield str(path)
