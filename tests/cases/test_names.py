"""A name means one case: in both tiers, under every onnx, and in every release of ours."""

import pytest
from released import RECORDED_UNDER, breaches, meanings, read_record

from pytest_onnx_light.cases import collect, import_families
from pytest_onnx_light.cases.sweep import plan
from pytest_onnx_light.cases.sweep.records import RECORDS
from pytest_onnx_light.core.releases import ONNX_RELEASE
from pytest_onnx_light.core.schemas import newest_opset


def test_released_names_keep_their_meaning():
    released, current = read_record(), meanings(collect())
    if ONNX_RELEASE < RECORDED_UNDER:
        released = {name: was for name, was in released.items() if name in current}
    assert len(released) > 15_000
    assert not breaches(released, current)


@pytest.mark.slow
def test_the_thorough_tier_only_adds_names():
    thorough = list(collect(thorough=True))
    assert len(meanings(thorough)) == len(thorough)
    assert meanings(c for c in thorough if "thorough" not in c.tags) == meanings(collect())


def test_no_case_needs_a_newer_onnx():
    assert all(case.opset <= newest_opset(case.domain) for case in collect())


def test_later_operator_versions_only_add_names(monkeypatch):
    current = meanings(collect())
    import_families()
    monkeypatch.setitem(plan.KNOWN_OPSETS, "", plan.HOME_OPSET)
    earlier = meanings(case for record in RECORDS.values() for case in plan.cases_of(record, False))
    assert 10_000 < len(earlier) < len(current) - 500
    assert not breaches(earlier, current)
