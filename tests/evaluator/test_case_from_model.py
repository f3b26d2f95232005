import numpy as np
import onnx
import pytest
from honest import HONEST
from small_models import ORDINARY, parsed, random_model

import pytest_onnx_light as light
from pytest_onnx_light.cases.sweep.records import RECORDS

X = np.float32([[0.5, -1.25, 2], [3, 0.25, -0.75]])
C = light.get_runtime("c")


def case_of(text, *args, **inputs):
    model, values = parsed(text, *args, **inputs)
    return light.case_from_model(model, *values)


@pytest.fixture
def records():
    before = light.case_from_model(*_identity()) and dict(RECORDS)
    yield
    for key in RECORDS.keys() - before.keys():
        del RECORDS[key]


def _identity():
    return parsed("y = Identity(x)", x=X)[0], X


def test_a_case_has_the_values_and_facts_of_its_model():
    case = case_of("r = Relu(x); y = Neg(r)", x=X)
    assert (case.name, case.kind, case.operators) == ("test_g", "model", ("Neg", "Relu"))
    np.testing.assert_array_equal(case.data_sets[0].outputs[0], -np.maximum(X, 0))
    case.assert_allclose(C)
    with pytest.raises(AssertionError, match="elements differ"):
        case.assert_allclose(lambda _, x: [-x])


@pytest.mark.parametrize(
    ("text", "x", "grounds"),
    [
        ("y = Exp(x)", X, set()),
        ("y = Log(x)", X, {"ieee"}),
        ("s = Constant<value_float=0.0>(); y = QuantizeLinear(x, s)", X, {"ieee"}),
        ("y = Transpose(x)", X * np.inf, set()),
        ("y = Cast<to=6>(x)", X, {"convention"}),
        ("y = Cast<to=6>(x)", np.float32([1, -2]), set()),
        ("y = Add(x, x)", np.int32([2**30, 1]), {"convention"}),
    ],
)
def test_tags_name_the_grounds(text, x, grounds):
    assert case_of(text, x=x).tags == {"user", *grounds}


def test_a_gradient_is_that_of_the_nodes_before_it():
    official = light.get_test_case("test_gradient_of_add_and_mul")
    inputs, outputs = official.data_sets[0]
    light.case_from_model(official.model, *inputs).assert_allclose(lambda *_: outputs)


def test_a_shape_that_is_worked_out_in_floats_is_followed():
    text = "s = Shape(x); f = Cast<to=1>(s); m = Mul(f, by); g = Floor(m); i = Cast<to=7>(g);"
    case = case_of(text + "y = Reshape(x, i)", constants={"by": np.float32([0.5, 2])}, x=X)
    assert case.data_sets[0].outputs[0].shape == (1, 6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y = com.example.Warp(x)", "the com.example.Warp node that gives 'y': there is no oracle"),
        (
            "e = Exp(x); d = Sub(e, e); y = NonZero(d)",
            "NonZero node .* may differ on its input 'd'",
        ),
        ("i = Cast<to=7>(x); y = Div(i, i)", "Div node .* divide an integer by zero"),
        ("i = Cast<to=7>(x); y = Gather(x, i)", "Gather node .* out of bounds"),
        ("i = Cast<to=7>(x); y = Add(x, i)", "Add node .* mixes float32 and int64"),
        ("y = Relu(missing)", "nothing before it gives its input 'missing'"),
    ],
)
def test_what_cannot_be_judged_is_refused_by_its_cause(text, message):
    with pytest.raises(light.Unjudgeable, match=message):
        case_of(text, x=X)


def test_an_output_that_is_hardly_judged_gives_a_warning():
    with pytest.warns(UserWarning, match="0% of 'z'"):
        case_of("y = Neg(x); z = Bernoulli(x)", "y z", x=X)


def test_a_deep_model_is_judged_in_pieces_from_the_runtime_s_own_values():
    model, inputs = random_model(0, 60, size=32, steps=ORDINARY[:1])
    with pytest.warns(UserWarning, match="judged in pieces"):
        case = light.case_from_model(model, *inputs)
    assert case.model.graph.output[0].name == "x60"
    for rt in (C, HONEST["outwards"], HONEST["float64"]):
        case.assert_allclose(rt)

    def off_at(layer):
        def rt(model, *inputs):
            weights = model.graph.initializer[layer]
            weights.raw_data = (np.frombuffer(weights.raw_data, "f4") * np.float32(1.01)).tobytes()
            return C(model, *inputs)

        return rt

    for layer in (0, 31, 59):
        with pytest.raises(AssertionError, match="elements differ"):
            case.assert_allclose(off_at(layer))


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([], r"takes the inputs \['x'\], but got 0"),
        ([X.astype(float)], r"must be float32\[2, 3\], not float64\(2, 3\)"),
        ([X.T], r"not float32\(3, 2\)"),
    ],
)
def test_inputs_must_be_those_that_the_model_declares(inputs, message):
    with pytest.raises(ValueError, match=message):
        light.case_from_model(_identity()[0], *inputs)


def test_a_custom_operator_gets_bounds_from_its_oracle(records):
    light.operator("Cube", lambda x, *, by: by * x**3, light.ARITHMETIC, domain="com.example")
    case = case_of("e = Exp(x); c = com.example.Cube<by=2.0>(e); y = Neg(c)", x=X)
    case.assert_allclose(lambda _, x: [-2 * (np.exp(x) * np.float32(1 + 30 * 2**-23)) ** 3])
    with pytest.raises(AssertionError):
        case.assert_allclose(lambda _, x: [-2.01 * np.exp(x) ** 3])


def test_an_oracle_that_lists_its_outputs_is_told_to_return_a_tuple(records):
    light.operator("Both", lambda x: [x, -x], light.EXACT, domain="com.example")
    with pytest.raises(ValueError, match="2 outputs, and its oracle gave 1; return a tuple"):
        case_of("a, b = com.example.Both(x); y = Sub(a, b)", x=X)


def test_onnx_s_own_operators_cannot_be_given_another_oracle(records):
    with pytest.raises(ValueError, match="needs a domain of its own"):
        light.operator("Relu", np.abs, light.EXACT)


def test_a_registered_case_keeps_its_mask(registry):
    model, inputs = parsed("y = Cast<to = 6>(x)", x=np.float32([1, 1e20]))
    case = light.case_from_model(model, *inputs, name="test_mine")
    with pytest.raises(ValueError, match="its own model, data and tolerances"):
        light.register_case(case, atol=1)
    light.register_case(case, tags="smoke")
    found = light.get_test_case("test_mine")
    assert {"smoke", "user"} <= found.tags
    found.assert_allclose(lambda model, x: [np.int32([1, 7])])
    with pytest.raises(AssertionError):
        found.assert_allclose(lambda model, x: [np.int32([2, 7])])


def test_a_declared_shape_that_the_oracles_contradict_is_a_warning():
    model, inputs = parsed("y = Abs(x)", x=np.float32([1, 2]))
    model.graph.output[0].type.CopyFrom(onnx.helper.make_tensor_type_proto(1, [3]))
    with pytest.warns(UserWarning, match=r"declared with the shape \[3\], but the oracles give"):
        light.case_from_model(model, *inputs)
