"""The designs cover what they say, and the big cases cross size with the other features."""

import math
from itertools import combinations, product

import numpy as np
import pytest

from pytest_onnx_light import collect_test_case, get_test_case
from pytest_onnx_light.cases.big.sizes import telling_places
from pytest_onnx_light.cases.sweep.covering import pairs, singles

FACTORS = [range(8), "abcdefg", (True, False), (None, 1.5, 2.5), [{}, {"alpha": 2}]]


def test_each_pair_of_levels_occurs_in_few_rows():
    rows = list(pairs(*FACTORS))
    for (i, first), (j, second) in combinations(enumerate(FACTORS), 2):
        met = [(row[i], row[j]) for row in rows]
        assert all(pair in met for pair in product(first, second))
    assert len(rows) <= 8 * 7 + 4 < math.prod(map(len, FACTORS)) / 10


def test_each_level_occurs_in_as_many_rows_as_the_largest_factor_has():
    columns = list(zip(*singles(*FACTORS), strict=True))
    assert len(columns[0]) == 8
    assert all(x in column for factor, column in zip(FACTORS, columns, strict=True) for x in factor)
    assert not list(singles(range(3), []))


@pytest.mark.parametrize("length", [1, 2, 4, 257, 65_551])
def test_the_telling_places_are_all_the_positions_and_start_with_the_ends(length):
    places = telling_places(length).tolist()
    assert sorted(places) == list(range(length))
    assert set(places[:2]) == {0, length - 1}


@pytest.mark.parametrize("name", ["relu_big_special_values", "exp_big_special_values"])
def test_a_special_value_is_first_and_last(name):
    [([x], _)] = get_test_case(f"test_cc_{name}").load().data_sets
    assert x.size > 65_536
    assert np.isnan(x.flat[[0, -1]]).all()


def test_every_elementwise_operator_has_big_cases():
    cases = [case for case in collect_test_case().values() if "math" in case.tags]
    without = {c.op_type for c in cases} - {c.op_type for c in cases if "big" in c.tags}
    assert without <= {"BitCast", "CastLike"}
