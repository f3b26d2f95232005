"""What a caller may feed, and what it hears when that does not fit."""

import re

import numpy as np
import pytest

from pytest_onnx_light import ReferenceEvaluator, Unsupported

X = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.fixture
def echo(parse_model):
    def run(declared, value):
        return ReferenceEvaluator(parse_model(f"g ({declared} x) => (x) {{}}")).run(
            None, {"x": value}
        )[0]

    return run


@pytest.fixture
def adder(parse_model):
    return ReferenceEvaluator(parse_model("g (left, right) => (y) { y = Add(left, right) }"))


@pytest.mark.parametrize(
    ("feeds", "error", "message"),
    [
        ({"left": X}, ValueError, "input 'right' is missing"),
        ({"left": X, "rihgt": X}, ValueError, "no input 'rihgt'; did you mean 'right'?"),
        ({"left": X, "right": X, "y": X}, ValueError, "no input 'y'; it has ['left', 'right']"),
        ({"left": X, "right": X.astype(int)}, ValueError, "must have the same type"),
        ([X, X], TypeError, "a dict of inputs"),
    ],
)
def test_feeds_must_match_the_inputs(adder, feeds, error, message):
    with pytest.raises(error, match=re.escape(message)):
        adder.run(None, feeds)
    assert adder.run(None, {"right": X, "left": X})[0].tolist() == (2 * X).tolist()


@pytest.mark.parametrize(
    ("declared", "good", "bad"),
    [
        ("float[2, n]", X, X.T),
        ("float[2, n]", X, X.view(np.int32)),
        ("string[1]", np.array(["a"], object), np.array([1], object)),
    ],
)
def test_a_good_feed_does_not_vouch_for_the_next(parse_model, declared, good, bad):
    evaluator = ReferenceEvaluator(parse_model(f"g ({declared} x) => (x) {{}}"))
    for _ in range(2):
        evaluator.run_in_order(good)
        with pytest.raises((TypeError, ValueError), match="input 'x' must be"):
            evaluator.run_in_order(bad)


def test_positional_feeds_are_counted(adder):
    with pytest.raises(ValueError, match="but got 1"):
        adder.run_in_order(X)


def test_one_output_name_is_not_a_list_of_letters(adder):
    with pytest.raises(TypeError, match="a list of output names"):
        adder.run("y", {"left": X, "right": X})


@pytest.mark.parametrize(
    ("declared", "value", "error", "message"),
    [
        ("float[2, 3]", X.astype(np.float64), TypeError, "but is float64(2, 3)"),
        ("float[2, 3]", X.T, ValueError, "but is float32(3, 2)"),
        ("float[n]", X, ValueError, "but is float32(2, 3)"),
        ("float[2, 3]", X.tolist(), TypeError, "but is a sequence of 2"),
        ("float", 1.0, TypeError, "but is a Python float"),
        ("float", None, TypeError, "but is None"),
        ("float[1]", np.zeros(1, "datetime64[s]"), TypeError, "datetime64"),
        ("string[1]", np.array([1], object), TypeError, "must be strings, but one is a Python int"),
        ("seq(float[2, 3])", X, TypeError, "but is float32(2, 3)"),
        ("seq(float[2, 3])", [X, X.T], ValueError, "an item of input 'x'"),
        ("optional(float[2, 3])", X.T, ValueError, "but is float32(3, 2)"),
        ("map(int64, float)", [1], TypeError, "but is a sequence of 1"),
        ("map(int64, float)", {"a": 1.0}, TypeError, "the keys of input 'x' must be int64"),
        ("map(string, int64)", {"a": 1.5}, TypeError, "the values of input 'x' must be int64"),
        ("map(string, int64)", {"a": 1, 2: 1}, TypeError, "the keys of input 'x' must be string"),
        ("sparse_tensor(float[3])", X, Unsupported, "is of kind"),
    ],
)
def test_mistyped_feed_names_the_input(echo, declared, value, error, message):
    with pytest.raises(error, match=re.escape(message)) as caught:
        echo(declared, value)
    assert "input 'x'" in str(caught.value)


@pytest.mark.parametrize(
    "value",
    [
        X.T,
        X[::-1, ::2],
        np.broadcast_to(X[0], (4, 3)),
        X.astype(">f4"),
        np.frombuffer(b"\0" + X.tobytes(), np.float32, offset=1).reshape(2, 3),
        X[:0],
    ],
    ids=["transposed", "strided", "broadcast", "big-endian", "misaligned", "empty"],
)
def test_any_layout_of_an_array_is_read(echo, value):
    np.testing.assert_array_equal(echo("float[?, ?]", value), value.astype(np.float32), strict=True)


def test_numpy_scalar_is_a_tensor_of_rank_0(echo):
    np.testing.assert_array_equal(echo("int64", np.int64(7)), np.array(7), strict=True)


@pytest.mark.parametrize("dtype", [object, str, np.dtypes.StringDType()])
@pytest.mark.parametrize("texts", [[], [""], ["a", "", "é語😀"], ["", "a\0b", "é"]])
def test_strings_come_back_as_objects(echo, dtype, texts):
    result = echo("string[?]", np.array(texts, dtype))
    assert (result.dtype, result.tolist()) == (object, texts)


@pytest.mark.parametrize(
    ("declared", "value", "expected"),
    [
        ("seq(int64)", (np.array(1), np.int64(2)), [1, 2]),
        ("seq(int64)", [], []),
        ("optional(int64)", None, None),
        ("optional(seq(int64))", [np.array(1)], [1]),
        ("map(string, float)", {"a": 0.5, "b": 2}, {"a": 0.5, "b": 2}),
        ("seq(map(int64, float))", [{1: 0.5}, {}], [{1: 0.5}, {}]),
    ],
)
def test_containers_pass_through(echo, declared, value, expected):
    assert echo(declared, value) == expected
