"""The bounds hold every honest runtime, and are tight enough to catch one that is not."""

import zlib

import numpy as np
import onnx
import pytest
from honest import HONEST
from small_models import ORDINARY, parsed, random_model

import pytest_onnx_light as light
from pytest_onnx_light.cases.evaluator import Unjudgeable, content_for, power_of
from pytest_onnx_light.core.contract import Answer
from pytest_onnx_light.core.releases import ONNX_RELEASE

RUNTIMES = {**HONEST, "c": light.get_runtime("c")}
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def complaints(content, runtimes=RUNTIMES):
    inputs = content.data_sets[0].inputs
    found = {n: content.judge(0, Answer(rt(content.model, *inputs))) for n, rt in runtimes.items()}
    return {name: (m.summary, m.details[:3]) for name, m in found.items() if m}


def one_in(count, cases):
    return [case for case in cases if zlib.crc32(case.name.encode()) % count == 0]


def tagged(tag):
    return [c for c in light.collect_test_case().values() if tag in c.tags and c.kind != "real"]


@pytest.mark.skipif(ONNX_RELEASE < (1, 24), reason="older releases have wrong expected values")
@pytest.mark.parametrize("count", [8, pytest.param(1, marks=pytest.mark.exhaustive)])
def test_the_evaluator_agrees_with_the_official_cases(count):
    """Either may be the finer: some official values have four digits, and some are held to ten."""
    for case in one_in(count, [case for case in tagged("official") if "errata" not in case.tags]):
        theirs = case.load()
        ours = content_for(theirs.model, [data.inputs for data in theirs.data_sets]).content
        for position, data in enumerate(theirs.data_sets):
            outside_ours = ours.judge(position, Answer(data.outputs))
            outside_theirs = theirs.judge(position, Answer(ours.data_sets[position].outputs))
            assert not (outside_ours and outside_theirs), (case.name, outside_ours)


@pytest.mark.parametrize("count", [4, pytest.param(1, marks=pytest.mark.exhaustive)])
def test_honest_runtimes_pass_the_model_cases(count):
    """Those tagged ieee ask for more: the rounding of each node, as IEEE 754 has it."""
    for case in one_in(count, tagged("models")):
        content = case.load()
        evaluated = content_for(content.model, [data.inputs for data in content.data_sets])
        assert evaluated.grounds <= case.tags, case.name
        assert not complaints(evaluated.content if "ieee" in case.tags else content), case.name


@pytest.mark.parametrize(
    "seeds", [range(60), pytest.param(range(60, 400), marks=pytest.mark.exhaustive)]
)
def test_honest_runtimes_pass_random_models(seeds):
    powers = []
    for seed in seeds:
        dtype = (np.float32, np.float32, np.float16, np.float64)[seed % 4]
        model, inputs = random_model(seed, 2 + seed % 13, dtype=dtype)
        try:
            content, _, [[y]] = content_for(model, [inputs])
        except Unjudgeable:
            continue
        powers.append(power_of(y))
        assert not complaints(content), seed
    assert sum(powers) > 0.7 * len(seeds)


@pytest.mark.parametrize("steps", [ORDINARY, ORDINARY[:1]], ids=["mixed", "products"])
@pytest.mark.parametrize("seed", range(4))
def test_ten_nodes_leave_no_room_for_one_percent_or_one_wrong_element(seed, steps):
    model, inputs = random_model(seed, 10, size=48, steps=steps)
    content = light.case_from_model(model, *inputs).load()
    [y] = content.data_sets[0].outputs
    assert not complaints(content)
    assert content.judge(0, Answer([y * np.float32(1.01)]))
    for index in np.random.default_rng(seed).integers(48, size=(20, 2)):
        wrong = y.copy()
        wrong[tuple(index)] += 0.1 * (abs(y).mean() + abs(y[tuple(index)]))
        assert content.judge(0, Answer([wrong]))


@pytest.mark.filterwarnings("ignore:one bound through the whole")
def test_ten_nodes_of_a_convolutional_network_leave_no_room_for_one_percent():
    draws = np.random.default_rng(0)
    shapes = {"w1": (16, 3, 3, 3), "w2": (32, 16, 3, 3), "w3": (64, 512), "w4": (10, 64)}
    weights = {
        n: np.float32(draws.normal(size=s) / np.prod(s[1:]) ** 0.5) for n, s in shapes.items()
    }
    pool, conv = "MaxPool<kernel_shape=[2,2], strides=[2,2]>", "Conv<pads=[1,1,1,1]>"
    text = f"""a = {conv}(x, w1); b = Relu(a); c = {pool}(b); d = {conv}(c, w2); e = Relu(d);
        f = {pool}(e); g = Flatten(f); h = Gemm<transB=1>(g, w3); i = Relu(h);
        y = Gemm<transB=1>(i, w4)"""
    model, inputs = parsed(text, constants=weights, x=np.float32(draws.normal(size=(1, 3, 16, 16))))
    content = light.case_from_model(model, *inputs).load()
    assert not complaints(content)
    y, *others = RUNTIMES["c"](content.model, *inputs)
    assert content.judge(0, Answer([y * np.float32(1.01), *others]))


def test_a_runtime_that_aims_every_rounding_at_one_element_passes():
    model, [x] = random_model(0, 6, size=32, steps=ORDINARY[:1])
    weights = [onnx.numpy_helper.to_array(w).astype(float) for w in model.graph.initializer]
    content = light.case_from_model(model, x).load()
    for column in range(32):
        y = x.astype(float)
        for layer, w in enumerate(weights):
            effect = np.linalg.multi_dot([np.eye(32), np.eye(32), *weights[layer + 1 :]])[:, column]
            tolerance = 16 * 2.0**-23 * (abs(y @ w) + 32**0.5 / 4 * abs(y) @ abs(w))
            y = y @ w + tolerance * np.sign(effect)
        assert not content.judge(0, Answer([y.astype(np.float32)]))


def test_one_node_is_judged_as_in_its_operator_s_own_cases():
    own = light.get_test_case("test_cc_softmax").load()
    [[theirs]], [[ours]] = (
        own.criteria,
        content_for(own.model, [own.data_sets[0].inputs])[0].criteria,
    )
    assert ours.rtol == theirs.rtol > 0
    np.testing.assert_array_equal(ours.atol, theirs.atol)


def test_a_sum_may_be_reassociated():
    a, c = np.float32([1e4, -3e5]), np.float32([0.123, 0.7])
    model, inputs = parsed("s = Add(a, b); y = Add(s, c)", a=a, b=-a, c=c)
    light.case_from_model(model, *inputs).assert_allclose(lambda _, a, b, c: [a + (b + c)])


def test_a_tie_for_the_maximum_does_not_cancel_against_its_winner():
    w = np.random.default_rng(0).normal(size=(64, 64)).astype(np.float32)
    text = "a = MatMul(x, w); b = MatMul(a, w); c = MatMul(b, twins); m = ReduceMax(c, one);"
    constants = {"w": w, "twins": w[:, [0, 0]].copy(), "one": np.int64([1])}
    model, inputs = parsed(text + "y = Sub(c, m)", constants=constants, x=w[:32])
    assert not complaints(content_for(model, [inputs]).content)


def test_a_step_that_rounding_can_take_has_both_answers_and_no_third():
    model, [x] = parsed("p = Mul(x, x); y = Floor(p)", x=np.float32([3, 2.5]))
    content = content_for(model, [[x]]).content
    passes = [
        not content.judge(0, Answer([np.float32(y)])) for y in ([9, 6], [8, 6], [10, 6], [9, 5])
    ]
    assert passes == [True, True, False, False]


def test_a_mask_of_the_lowest_float16_leaves_the_other_shares_judged():
    x, mask = np.float16([[1, 2, -30, 0.5]]), np.float16([[0, 0, -65504, 0]])
    model, inputs = parsed("s = Add(x, mask); y = Softmax(s)", x=x, mask=mask)
    content, _, [[y]] = content_for(model, [inputs])
    assert power_of(y) == 1
    assert not complaints(content)


def test_an_integer_gemm_may_round_a_fraction_either_way():
    a, b, c = np.int32([[3]]), np.int32([[1, 1]]), np.int32([-4, -5])
    model, inputs = parsed("y = Gemm<beta=0.5>(a, b, c)", a=a, b=b, c=c)
    content = content_for(model, [inputs]).content
    passes = [not content.judge(0, Answer([np.int32([y])])) for y in ([1, 0], [1, 1], [1, 2])]
    assert passes == [True, True, False]


@pytest.mark.parametrize(
    "text",
    ["y = Gemm(row, square, square)", "y = PRelu(row, square)", 'y = Pad<mode="reflect">(row, p)'],
)
def test_what_a_runtime_may_refuse_is_not_judged(text):
    """A session's other shapes lead to these: numpy broadcasts both ways, and reflects on."""
    values = {"row": np.ones((1, 2), "f"), "square": np.ones((2, 2), "f")}
    model, inputs = parsed(text, constants={"p": np.int64([1, 0, 0, 0])}, **values)
    with pytest.raises(Unjudgeable, match=r"does not fit|so short an axis"):
        content_for(model, [inputs], conventions=False)


@pytest.mark.parametrize("pool", ["MaxPool", "AveragePool", "LpPool"])
def test_a_window_of_padding_alone_is_not_judged(pool):
    """The taps of the first window are at -1 and 2, on either side of an image of two pixels."""
    text = f"y = {pool}<kernel_shape=[2], dilations=[3], pads=[1, 2]>(x)"
    model, inputs = parsed(text, x=np.float32([[[1, 2]]]))
    with pytest.raises(Unjudgeable, match="only padding"):
        light.case_from_model(model, *inputs)
    model, inputs = parsed(text, x=np.float32([[[1, 2, 3]]]))
    assert not complaints(content_for(model, [inputs]).content, {"c": RUNTIMES["c"]})


def test_where_same_would_crop_a_pool_rests_on_convention():
    text = 'y = MaxPool<kernel_shape=[1], strides=[4], auto_pad="SAME_UPPER">(x)'
    model, [x] = parsed(text, x=np.float32([[range(8)]]))
    assert "convention" in light.case_from_model(model, x).tags


@pytest.mark.parametrize("text", ["y = QuantizeLinear(x, s)", "y = DequantizeLinear(codes, s)"])
@pytest.mark.parametrize("shape", [(2,), (2, 1)])
def test_scales_must_fit_their_axis(text, shape):
    values = {"x": np.ones(shape, "f"), "codes": np.ones(shape, "B"), "s": np.float32([1, 2])}
    model, inputs = parsed(text, **values)
    with pytest.raises(Unjudgeable, match="the shape of 's' does not fit"):
        content_for(model, [inputs])


def test_codes_times_a_scale_may_be_multiplied_out():
    text = "q = QuantizeLinear(x, one, zero); c = Cast<to=1>(q); y = Mul(c, scale)"
    scale = np.float32(0.02)
    constants = {"one": np.array(1, "f"), "zero": np.array(0, "b"), "scale": np.array(scale)}
    model, [x] = parsed(text, constants=constants, x=np.float32(range(-8, 9)))
    content = content_for(model, [[x]]).content
    assert not content.judge(0, Answer([(x + 128) * scale - 128 * scale]))
    assert content.judge(0, Answer([x * scale + np.float32(1e-5)]))


def test_a_region_under_a_pixel_is_not_judged():
    x, rois = np.float32(range(9)).reshape(1, 1, 3, 3), np.float32([[0, 0, 2, 2], [1, 0, 1.25, 2]])
    model, inputs = parsed("y = RoiAlign(x, rois, i)", opset=13, x=x, rois=rois, i=np.int64([0, 0]))
    content, _, [[y]] = content_for(model, [inputs])
    assert y.mask.ravel().tolist() == [True, False]
    assert not complaints(content, {"c": RUNTIMES["c"]})


@pytest.mark.parametrize("source", ["q = Div(x, x)", "q = Sqrt(shifted)"])
def test_a_nan_may_reach_as_far_as_a_weight_of_zero(source):
    linear = 'mode="linear", coordinate_transformation_mode="asymmetric"'
    text, x = f'{source}; y = Resize<{linear}>(q, "", s)', np.abs(np.float32(range(-5, 6)))
    model, inputs = parsed(text, constants={"s": np.float32([2])}, x=x, shifted=x - 0.5)
    _, _, [[y]] = content_for(model, [inputs])
    assert y.mask[[0, 8, 12, 20]].tolist() == [True, False, False, True]


@pytest.mark.parametrize("node", ["Conv(x, w)", "MaxPool<kernel_shape=[3]>(x)"])
def test_a_window_must_fit_its_input(node):
    model, inputs = parsed(f"y = {node}", x=np.ones((1, 1, 2), "f"), w=np.ones((1, 1, 3), "f"))
    with pytest.raises(Unjudgeable, match="larger than its padded input"):
        content_for(model, [inputs])
