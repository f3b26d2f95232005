import numpy as np
import pytest

from pytest_onnx_light import collect_test_case, get_runtime, get_test_case
from pytest_onnx_light.core.compare import compare_outputs
from pytest_onnx_light.core.criterion import Criterion
from pytest_onnx_light.core.element_types import ELEMENT_TYPES, STRING
from pytest_onnx_light.core.rounding import narrow

X = np.array([1.0, 2.0], np.float32)
LOOSE = Criterion(1e-3, 1e-3)


def cause(actual, expected, criterion=LOOSE):
    mismatch = compare_outputs([actual], [expected], [criterion])
    return mismatch and mismatch.cause


@pytest.mark.parametrize("type_", ELEMENT_TYPES, ids=repr)
def test_every_element_type(type_):
    values = ["a", "b"] if type_ is STRING else [1, 0.5] if type_.is_inexact else [1, 0]
    expected = narrow(values, type_)
    assert cause(expected.copy(), expected) is None
    assert cause(expected[::-1], expected) == "value"
    assert cause(expected[None], expected) == "shape"
    for other in set(ELEMENT_TYPES) - {type_, STRING}:
        assert cause(narrow([1, 1], other), expected) == "type"


@pytest.mark.parametrize(
    ("actual", "expected", "found"),
    [
        (np.float32(1), np.array(1, np.float32), None),
        (1.0, np.array(1.0), "kind"),
        ([1.0, 2.0], X, "kind"),
        (X.astype(">f4"), X, None),
        (np.array(["é"]), np.array(["é"], object), None),
        (np.array([b"a"], object), np.array(["a"], object), "type"),
        (np.array([1001]), np.array([1000]), "value"),
        (np.array([2**64 - 1], np.uint64), np.array([2**64 - 2], np.uint64), "value"),
        (np.array([np.nan]), np.array([-np.nan]), None),
        (np.array([np.nan]), np.array([1.0]), "value"),
        (np.array([1.0]), np.array([np.nan]), "value"),
        (np.array([1e308]), np.array([np.inf]), "value"),
        (np.array([-np.inf]), np.array([np.inf]), "value"),
        (np.array([1 + 2j]), np.array([1 - 2j]), "value"),
        (np.zeros((0, 2)), np.zeros((2, 0)), "shape"),
        ((X, X), [X, X], None),
        ([], [X], "count"),
        ([X, X], [X], "count"),
        ([X + 1], [X], "value"),
        (X[None], [X], "kind"),
        (None, X, "kind"),
        ([], None, "kind"),
        (None, None, None),
        ({1: 0.1}, {1: np.float32(0.1)}, None),
        ({1: 0.2}, {1: np.float32(0.1)}, "value"),
        ({"1": 0.1}, {1: np.float32(0.1)}, "value"),
        ({1.0: 0.1}, {1: np.float32(0.1)}, "value"),
        ({1: 0.1, 2: 0.1}, {1: np.float32(0.1)}, "value"),
        ({1: "a"}, {1: np.float32(0.1)}, "kind"),
    ],
)
def test_values(actual, expected, found):
    assert cause(actual, expected) == found


def test_the_list_of_outputs():
    assert compare_outputs((X,), [X], [LOOSE]) is None
    assert compare_outputs([X, X], [X], [LOOSE]).cause == "count"
    assert compare_outputs(X[None], [X], [LOOSE]).cause == "kind"


def test_masks_alternatives_and_the_sign_of_zero():
    other = np.array([1.0, 5.0], np.float32)
    assert cause(other, X, Criterion(judged=np.array([True, False]))) is None
    assert cause(other, X, Criterion(judged=np.array([False, True]))) == "value"
    assert cause(other, X, Criterion(alternative=other)) is None
    assert cause(other + 1, X, Criterion(alternative=other)) == "value"
    assert cause(np.array(-0.0), np.array(0.0), Criterion()) is None
    assert cause(np.array(-0.0), np.array(0.0), Criterion(signed_zero=True)) == "value"


def test_any_shape_frees_the_shape_but_not_the_order_or_the_count():
    free = Criterion(any_shape=True, judged=np.array([True, True]))
    assert cause(X[None], X, free) is None
    assert cause(X[None, ::-1], X, free) == "value"
    assert cause(np.stack([X, X]), X, free) == "shape"
    assert cause(X[None].astype(float), X, free) == "type"


def spoiled(change):
    return lambda model, *inputs: [change(y) for y in get_runtime("c")(model, *inputs)]


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("test_sequence_insert_at_back", lambda y: []),
        ("test_cc_abs_extremes_int32", lambda y: np.where(y >= 1000, y - 1, y)),
        ("test_cc_exp", lambda y: y.astype(np.float16).astype(np.float32)),
        ("test_cc_exp_float64", lambda y: y.astype(np.float32).astype(np.float64)),
    ],
)
def test_what_the_official_runner_lets_pass(name, change):
    get_test_case(name).assert_allclose(spoiled(lambda y: y))
    with pytest.raises(AssertionError, match=name):
        get_test_case(name).assert_allclose(spoiled(change))


def test_a_runtime_cannot_spoil_the_case_for_the_next():
    def vandal(model, x):
        model.graph.node[0].op_type = "Neg"
        return [np.abs(x, out=x)]

    case = collect_test_case()["test_cc_abs"]
    assert case.data_sets  # which keeps them
    with pytest.raises(AssertionError, match="input 'X' was altered"):
        case.assert_allclose(vandal)
    case.assert_allclose(get_runtime("c"))


def test_tolerances_can_be_overridden_for_floats_only():
    get_test_case("test_cc_abs").assert_allclose(spoiled(lambda y: y + 1), atol=1.1)
    with pytest.raises(AssertionError):
        get_test_case("test_cc_abs_int8").assert_allclose(spoiled(lambda y: y + 1), atol=1.1)
