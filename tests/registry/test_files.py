import os

import pytest

from pytest_onnx_light.core.files import write_atomically


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "report.json")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(pipe, "é")
        assert reader.read() == "é".encode()
    assert pipe.is_fifo()


def test_a_failed_write_names_its_file_and_leaves_nothing(tmp_path):
    (path := tmp_path / "report.json").mkdir()
    with pytest.raises(IsADirectoryError, match=r": '[^']*report\.json'$"):
        write_atomically(path, "text")
    assert list(tmp_path.iterdir()) == [path]
