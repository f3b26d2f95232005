import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pytest_onnx_light import collect_test_case, get_test_case
from pytest_onnx_light.core.cache import cache_folder
from pytest_onnx_light.registry import official
from pytest_onnx_light.registry.errata import ERRATA


def cache_file():
    return cache_folder() / f"{official.cache_name()}.bin"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, with a generator that is quick and counts its calls."""
    collect_test_case()
    data, calls = cache_file().read_bytes()[4:], []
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


def test_the_cache_is_optional(cache, tmp_path):
    (tmp_path / "cache").write_text("a file, where the folder would be")
    assert count() > 1600


def test_the_cache_is_keyed_by_versions(monkeypatch):
    before = cache_file()
    monkeypatch.setattr(official.ml_dtypes, "__version__", "0.0")
    assert cache_file() != before


@pytest.mark.parametrize("erratum", ERRATA, ids=lambda erratum: erratum.pattern)
def test_a_case_with_an_erratum_is_still_judged(erratum):
    names = [name for name in collect_test_case() if re.fullmatch(erratum.pattern, name)]
    assert names
    for case in map(get_test_case, names):
        outputs = case.data_sets[0].outputs
        case.assert_allclose(lambda *_, outputs=outputs: outputs)
        wrong = [np.full(y.shape, -2).astype(y.dtype) for y in outputs]
        with pytest.raises(AssertionError):
            case.assert_allclose(lambda *_, wrong=wrong: wrong)
