import os
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_onnx_light import collect_test_case
from pytest_onnx_light.core.cache import cache_folder
from pytest_onnx_light.registry.official import cases as official


def cache_file():
    return cache_folder() / f"{official.cache_name()}.bin"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, with a generator that is quick and counts its calls."""
    collect_test_case()
    data, calls = (
        bytes(official.cached_bytes(official.cache_name(), official._cache_key(), None)),
        [],
    )
    monkeypatch.setenv("ONNX_LIGHT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(official, "_generate", lambda: calls.append(1) or data)
    return calls


def count():
    return len(list(official.official_cases()))


def test_every_kind_is_there():
    kinds = [case.kind for case in collect_test_case().values() if "official" in case.tags]
    assert kinds.count("node") > 1600
    assert (kinds.count("simple"), kinds.count("real")) == (23, 9)


def test_concurrent_runs_build_the_cache_once(cache):
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: count(), range(4)))) == 1
    assert len(cache) == 1


@pytest.mark.parametrize(
    "damage", [lambda d: b"", lambda d: d[: len(d) // 2], lambda d: d[:-9] + b"?" + d[-8:]]
)
def test_a_damaged_cache_is_rebuilt(cache, damage):
    before, path = count(), cache_file()
    path.write_bytes(damage(path.read_bytes()))
    assert count() == count() == before
    assert len(cache) == 2


def test_an_unwritable_cache_moves_to_a_private_folder(cache, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "cache").write_text("a file, where the folder would be")
    assert count() == count() > 1600
    assert len(cache) == 1
    (tmp_path / f"pytest-onnx-light-{os.geteuid()}").chmod(0o777)
    assert count() > 1600
    assert len(cache) == 2


def test_the_cache_is_keyed_by_versions(monkeypatch):
    before = cache_file()
    monkeypatch.setattr(official.ml_dtypes, "__version__", "0.0")
    assert cache_file() != before


def test_the_cache_is_keyed_by_its_writers(cache, monkeypatch):
    count()
    monkeypatch.setattr(official, "_WRITERS", official._WRITERS[1:])
    count()
    assert len(cache) == 2


def test_fed_inputs_come_first_and_the_models_name_is_the_cases():
    case = collect_test_case()["test_squeezenet"]
    constants = {tensor.name for tensor in case.model.graph.initializer}
    assert [info.name in constants for info in case.model.graph.input[:2]] == [False, True]
    assert case.model_name == "test_squeezenet"
