"""Each fault of onnxruntime that the text rules out, isolated without the suite's oracles.

An experiment runs a control that onnxruntime gets right, changes one thing, and gets just the wrong
value that the finding predicts. Its docstring is its line in docs/findings.md.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from experiments import (
    f32,
    i32,
    i64,
    isolates,
    ml,
    needs_the_recorded_release,
    parsed,
    run,
    run_text,
    session,
)
from ml_dtypes import float8_e4m3fn, float8_e8m0fnu
from onnx import TensorProto, helper, numpy_helper

pytestmark = needs_the_recorded_release
NAN, INF = np.nan, np.inf
WIDEN = "Cast", {"to": TensorProto.FLOAT}


@isolates("test_cc_attention_qk_mode_2_causal")
def test_masked_score():
    """Mode 2 keeps the -inf of a float mask, but not that of the same mask as booleans."""

    def scores(mask):
        x = np.ones((1, 1, 2, 1), np.float32)
        options = {"opset": 23, "outputs": ["y", "", "", "qk"], "qk_matmul_output_mode": 2}
        return run("Attention", x, x, x, mask, **options)[1][0][0][0]

    assert scores(f32([[0, -INF]] * 2)) == [1, -INF]
    assert scores(np.array([[True, False]] * 2)) == [1, np.finfo(np.float32).min]


@isolates("test_cc_maxpool_same_lower_dilations", "test_cc_lppool_same_lower_dilations")
@pytest.mark.parametrize("op_type", ["MaxPool", "AveragePool", "LpPool"])
def test_same_padding(op_type):
    """Three taps with a dilation of 2 get 2 pixels of padding, as undilated ones do, and not 4."""

    def pooled(**options):
        return run(op_type, f32([[range(8)]]), kernel_shape=[3], dilations=[2], **options)[0][0]

    assert len(pooled(pads=[2, 2])) == 8
    assert pooled(auto_pad="SAME_UPPER") == pooled(pads=[1, 1])


@isolates("test_cc_rewrite_running_statistics_fed")
def test_running_statistics():
    """The caller's input_mean becomes the running mean, unless that is itself a graph output."""

    def mean_afterwards(outputs, nodes=""):
        graph = f"""(float[2, 1] x, float[1] s, float[1] b, float[1] m, float[1] v)
            => (float[2, 1] y, float[1] {outputs}, float[1] variance) {{
            y, mean, variance = BatchNormalization <training_mode = 1, momentum = 0.5>
                (x, s, b, m, v) {nodes} }}"""
        feeds = {"s": f32([1]), "b": f32([0]), "m": f32([0]), "v": f32([1])}
        run_text(graph, x=f32([[3], [5]]), **feeds)
        return feeds["m"][0]

    assert mean_afterwards("mean") == 0
    assert mean_afterwards("negated", "negated = Neg(mean)") == 2


@isolates("test_cc_bernoulli")
def test_bernoulli():
    """A probability of 0 gives only ones, and one of 1 only zeros."""
    assert run("Bernoulli", f32([0] * 9 + [1] * 9), opset=15) == [1] * 9 + [0] * 9


@isolates("test_cc_cast_FLOAT_to_FLOAT8E5M2_saturate_0")
def test_rounding_past_the_greatest_float8():
    """60000 rounds down and 70000 overflows, rightly. Only what rounds up to 2^16 is NaN."""
    y = run("Cast", f32([60000, 70000, 62000]), to=TensorProto.FLOAT8E5M2, saturate=0, then=WIDEN)
    np.testing.assert_equal(y, [57344, INF, NAN])


@isolates("test_cc_castlike_FLOAT_to_FLOAT8E8M0_down_saturate_0")
def test_round_mode():
    """Cast rounds 3 down to 2, and CastLike with the same attribute makes it 4."""
    options, like = {"opset": 24, "round_mode": "down", "then": WIDEN}, np.ones(1, float8_e8m0fnu)
    assert run("Cast", f32([3]), to=TensorProto.FLOAT8E8M0, **options) == [2]
    assert run("CastLike", f32([3]), like, **options) == [4]


@isolates("test_cc_col2im_3d_dilations")
def test_col2im():
    """A block dilated along its rows is right in an image, and wrong in a volume of depth 1."""

    def folded(*depth):
        shapes = i64([*depth, 2, 3]), i64([*depth, 2, 2])
        return np.ravel(
            run("Col2Im", f32([[[1], [2], [3], [4]]]), *shapes, dilations=[*depth, 1, 2])
        )

    assert folded().tolist() == [1, 0, 2, 3, 0, 4]
    assert folded(1).tolist() == [1, 0, 2, 4, 0, 0]


@isolates("test_cc_constant_sparse_linear_indices")
def test_sparse_constant():
    """The same Constant is dense once an Identity follows it."""
    parts = numpy_helper.from_array(f32([5]), "values"), numpy_helper.from_array(i64([1]))
    value = helper.make_sparse_tensor(*parts, [1, 3])
    assert run("Constant", sparse_value=value, then=("Identity", {})) == [[0, 5, 0]]
    assert type(run("Constant", sparse_value=value)).__name__ == "SparseTensor"


@isolates("test_cc_dft_to_real_padded")
def test_padded_inverse():
    """Two bins padded by dft_length give half of what they give when padded by hand."""

    def signal(*bins):
        return np.ravel(run("DFT", f32([[[x, 0] for x in bins]]), i64(4), inverse=1, onesided=1))

    assert signal(0, 4, 0) == pytest.approx([2, 0, -2, 0], abs=1e-5)
    assert signal(0, 4) == pytest.approx([1, 0, -1, 0], abs=1e-5)


@isolates("test_cc_dictvectorizer_is_one_dimensional")
def test_dictionary_rank():
    """A map of one key, and a vocabulary of two, give the right values as a row of a matrix."""
    text = """(map(int64, float) x) => (float[] y) {
        y = ai.onnx.ml.DictVectorizer <int64_vocabulary = [4, 7]> (x) }"""
    assert run_text(text, x={7: 2.0}) == [[0, 2]]


@isolates("test_cc_gru_f_thresholdedrelu_default", "test_cc_rnn_thresholdedrelu_at_alpha")
def test_thresholded_activation():
    """With an alpha of 1, 0.5 is cut, and wrongly so is 1. Without one, 0.5 is kept."""

    def activated(**options):
        operands = f32([[[0.5], [1], [2]]]), f32([[[1]]]), f32([[[0]]])
        options |= {"hidden_size": 1, "activations": ["ThresholdedRelu"]}
        return np.ravel(run("RNN", *operands, **options)).tolist()

    assert activated(activation_alpha=[1.0]) == [0, 0, 2]
    assert activated() == [0.5, 1, 2]


@isolates("test_cc_gather_string")
def test_slices_of_strings():
    """Single strings are gathered whole, and of a row only the first arrives."""
    x = np.array([["a", "b"]], object)
    assert run("Gather", x, i64([1, 0]), axis=1) == [["b", "a"]]
    assert run("Gather", x, i64([0]), axis=0) == [["a", ""]]


@isolates("test_cc_imputer_rank_3")
def test_imputed_features():
    """The same row gets both values at rank 2, and the first twice at rank 3."""
    options = {"imputed_value_floats": [5.0, 6.0], "replaced_value_float": 0.0}
    assert ml("Imputer", f32([[0, 0]]), **options) == [[5, 6]]
    assert ml("Imputer", f32([[[0, 0]]]), **options) == [[[5, 5]]]


@isolates("test_cc_labelencoder_nan_key_opset2")
def test_nan_key():
    """The same node finds NaN in version 4, and not in version 2."""
    options = {"keys_floats": [NAN], "values_int64s": [7], "default_int64": -1}
    assert ml("LabelEncoder", f32([NAN]), opset=4, **options) == [7]
    assert ml("LabelEncoder", f32([NAN]), opset=2, **options) == [-1]


@isolates("test_cc_labelencoder_repeated_key")
def test_repeated_key():
    """Exchanging the two values of one key changes the answer to the new first."""
    for values in ([7, 8], [8, 7]):
        options = {"opset": 4, "keys_int64s": [1, 1], "values_int64s": values}
        assert ml("LabelEncoder", i64([1]), **options) == values[:1]


@isolates("test_cc_linearregressor_one_target_logistic")
def test_one_logistic_target():
    """A score of 0 becomes 0.5 as one of two targets, and stays 0 alone."""

    def scores(n):
        options = {"targets": n, "coefficients": [0.0] * n, "post_transform": "LOGISTIC"}
        return ml("LinearRegressor", f32([[1]]), **options)

    assert scores(2) == [[0.5, 0.5]]
    assert scores(1) == [[0]]


@isolates("test_cc_loop_v_initial_string")
def test_scanned_strings():
    """The last row is right if the scanned string is a copy, and empty if it is carried too."""

    def rows(scanned):
        text = f"""(int64 n, string[1] s) => (string[1] last, string[2, 1] y) {{
            last, y = Loop (n, "", s) <body = body (int64 i, bool go, string[1] a)
                => (bool go, string[1] b, string[1] {scanned}) {{
                    b = Identity (a)
                    c = Concat <axis = 0> (a) }}> }}"""
        return run_text(text, n=i64(2), s=np.array(["x"], object))[1]

    assert rows("c") == [["x"], ["x"]]
    assert rows("b") == [["x"], [""]]


@isolates("test_cc_loop_for_ignores_body_condition")
def test_for_loop():
    """Three trips without `cond` become one when the body's condition turns false."""

    def trips(condition):
        text = f"""(int64 n) => (int64[] y) {{
            y = Loop (n, "") <body = body (int64 i, bool go) => (bool on, int64 j) {{
                on = Constant <value = bool {{{condition}}}> ()
                j = Identity (i) }}> }}"""
        return run_text(text, n=i64(3))

    assert trips(1) == [0, 1, 2]
    assert trips(0) == [0]


@isolates("test_cc_matmulinteger_empty_inner")
def test_empty_sum():
    """In one session, a product with an inner dimension of 0 repeats the previous call's result."""
    text = (
        "(uint8[4, K] a, uint8[K, 4] b) => (int32[4, 4] y) { p = MatMulInteger (a, b) y = Abs (p) }"
    )
    calls = [{"a": np.ones((4, k), np.uint8), "b": np.ones((k, 4), np.uint8)} for k in (7, 0)]
    first, second = run_text(text, *calls)
    assert first == second == [[7] * 4] * 4


@isolates("test_cc_matmulinteger_extremes_b_int8", "test_cc_model_qdq_matmul_full_range")
@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="it emulates a processor")
def test_pairs_of_products():
    """On an emulated Haswell, 2 * 255 * 64 is right, and 2 * 255 * 65 comes out as 32767."""
    script = """from experiments import np, run
print(run("MatMulInteger", np.uint8([[255, 255]] * 2), np.int8([[64, 65]] * 2))[0])"""
    command = ["qemu-x86_64", "-cpu", "Haswell", sys.executable, "-c", script]
    printed = subprocess.check_output(command, cwd=Path(__file__).parent, text=True)
    assert printed.strip() == "[32640, 32767]"


@isolates("test_cc_meanvariancenormalization_all_zero")
def test_missing_epsilon():
    """A deviation of 1e-9 gives ±1, as one of 1 does, where the added 1e-9 should halve it."""
    for size in (1, 1e-9):
        y = run("MeanVarianceNormalization", f32([-size, size]), opset=13, axes=[0])
        assert y == pytest.approx([-1, 1])


@isolates("test_cc_nonzero_rank_0")
def test_indices_of_a_scalar():
    """A scalar gets the one row of indices that a vector of length 1 gets."""
    assert run("NonZero", f32(3)) == run("NonZero", f32([3])) == [[0]]


@isolates("test_cc_normalizer_large_integers_int32")
def test_squares_in_int32():
    """(30000, 40000) is normalized to (0.6, 0.8), and twice that only as int64."""
    right = pytest.approx([0.6, 0.8])
    assert ml("Normalizer", i32([30_000, 40_000]), norm="L2") == right
    assert ml("Normalizer", i64([60_000, 80_000]), norm="L2") == right
    assert ml("Normalizer", i32([60_000, 80_000]), norm="L2") != right


@isolates("test_cc_pow_past_2_pow_53")
def test_integer_power():
    """3^33 is below 2^53 and exact. 3^35 is the nearest float64."""
    assert run("Pow", i64([3, 3]), i64([33, 35])) == [3**33, int(float(3**35))] != [3**33, 3**35]


@isolates("test_cc_quantizelinear_float_zero_point_y_zero_point_float8e4m3fn")
def test_float_zero_point():
    """Zero points of 0 and 2 give the same code in float8, and codes 2 apart in int8."""

    def codes(dtype):
        return [run("QuantizeLinear", f32([1]), f32(1), np.array(z, dtype))[0] for z in (0, 2)]

    assert codes(np.int8) == [1, 3]
    assert np.uint8(codes(float8_e4m3fn)).view(float8_e4m3fn).tolist() == [1, 1]


@isolates("test_cc_reducesum_wide_integers_int64")
@pytest.mark.parametrize("op_type", ["ReduceSum", "ReduceL1"])
def test_integer_sum(op_type):
    """2^52 + 1 is exact, and 2^53 + 1 loses its 1."""
    assert run(op_type, i64([2**52, 1])) == [2**52 + 1]
    assert run(op_type, i64([2**53, 1])) == [2**53]


@isolates("test_cc_reducelogsumexp_int32")
def test_integer_exponentials():
    """Ten terms of 0 give 2, but ten of -1 beside a 0 give 0, not 1: each exponential is cut."""
    assert run("ReduceLogSumExp", i32([0] * 10)) == [2]
    assert run("ReduceLogSumExp", i32([0] + [-1] * 10)) == [0]


@isolates("test_cc_resize_not_larger_negative_axes")
def test_negative_axes():
    """Axes (2, 3) are resized, and the same axes as (-2, -1) are left as they are."""

    def shape(axes):
        options = {"axes": axes, "keep_aspect_ratio_policy": "not_larger"}
        x = np.ones((1, 1, 2, 2), np.float32)
        return np.shape(run("Resize", x, None, None, i64([4, 4]), **options))

    assert shape([2, 3]) == (1, 1, 4, 4)
    assert shape([-2, -1]) == (1, 1, 2, 2)


@isolates("test_cc_resize_crop_keeps_size")
def test_crop_of_the_same_size():
    """Half of a row of three is cropped to two or five samples. At three, the row is returned."""

    def cropped(n):
        options = {"mode": "linear", "coordinate_transformation_mode": "tf_crop_and_resize"}
        return run("Resize", f32([[0, 4, 8]]), f32([0, 0, 1, 0.5]), None, i64([1, n]), **options)[0]

    assert (cropped(2), cropped(5)) == ([0, 4], [0, 1, 2, 3, 4])
    assert cropped(3) == [0, 4, 8]


@isolates("test_cc_resize_session_with_crop_nearest_extrapolation_value_fed")
def test_nearest_crop_of_the_same_length():
    """While the rows are resized, half of each is cropped to two samples, but not to three."""

    def cropped(n):
        x, roi = f32([[0, 4, 8]] * 2), f32([0, 0, 1, 0.5])
        mode = {"coordinate_transformation_mode": "tf_crop_and_resize"}
        return run("Resize", x, roi, None, i64([4, n]), **mode)[0]

    assert cropped(2) == [0, 4]
    assert cropped(3) == [0, 4, 8]


@isolates("test_cc_shrink_float64")
def test_shrink():
    """With no bias, 2^24 passes unchanged, and 2^24 + 1 becomes the nearest float32."""
    for dtype in (np.int32, np.float64):
        assert run("Shrink", np.array([2**24, 2**24 + 1], dtype)) == [2**24, 2**24]


@isolates("test_cc_slice_backward_end_int64_max")
def test_backward_slice():
    """An end of INT64_MAX - 1 gives the empty slice, and one more gives the whole axis."""

    def sliced(end):
        return run("Slice", f32([0, 1, 2]), i64([2]), i64([end]), i64([0]), i64([-1]))

    assert sliced(2**63 - 2) == []
    assert sliced(2**63 - 1) == [2, 1, 0]


@isolates("test_cc_splittosequence_chunks_ignore_keepdims")
def test_chunks():
    """Sizes of (1, 1) keep the axis, and the scalar 1, which means the same, drops it."""
    x = f32([[1], [2]])
    assert run("SplitToSequence", x, i64([1, 1]), keepdims=0) == [[[1]], [[2]]]
    assert run("SplitToSequence", x, i64(1), keepdims=0) == [[1], [2]]


@isolates("test_cc_stringsplit_whitespace_tabs_and_newlines")
def test_white_space():
    """A space parts two words, and a tab or a newline in its place does not."""
    x = np.array(["a b", "a\tb", "a\nb"], object)
    assert run("StringSplit", x, outputs=["y", "counts"])[1] == [2, 1, 1]


def stump(x, mode, tracks_true=0, targets=1, **options):
    """One branch on a threshold of 1, whose true leaf is worth 1 and false leaf 2."""
    lists = {
        **dict.fromkeys(("tree_roots", "nodes_featureids", "nodes_truenodeids"), (0,)),
        **dict.fromkeys(("nodes_trueleafs", "nodes_falseleafs", "nodes_falsenodeids"), (1,)),
        "nodes_missing_value_tracks_true": [tracks_true],
        "leaf_targetids": [0, 0],
    }
    tensors = {
        "nodes_modes": np.uint8([mode]),
        "nodes_splits": f32([1]),
        "leaf_weights": f32([1, 2]),
    }
    if mode == MEMBER:
        tensors["membership_values"] = f32([*options.pop("members"), NAN])
    lists |= {name: numpy_helper.from_array(value) for name, value in tensors.items()}
    return ml("TreeEnsemble", f32([[x]]), opset=5, n_targets=targets, **lists, **options)[0]


LEQ, EQ, NEQ, MEMBER = 0, 4, 5, 6


@isolates("test_cc_treeensemble_missing_eq_neq")
def test_missing_at_not_equal():
    """The attribute steers a NaN at BRANCH_EQ, and at BRANCH_NEQ it does not."""
    assert [stump(NAN, EQ, tracks) for tracks in (0, 1)] == [[2], [1]]
    assert [stump(NAN, NEQ, tracks) for tracks in (0, 1)] == [[1], [1]]


@isolates("test_cc_treeensemble_member_between_whole_numbers")
def test_members_truncate():
    """1.5 is no member of {1, 2} or {1, 2.5}, but it is taken for one of {1, 40}."""
    assert [stump(1.5, MEMBER, members=[1, x]) for x in (2, 2.5, 40)] == [[2], [2], [1]]


@isolates("test_cc_treeensemble_softmax")
def test_transform_codes():
    """Of scores (1, 0), code 1 gives the logistic of each, and code 2 their softmax."""
    assert stump(0, LEQ, targets=2, post_transform=1) == pytest.approx([0.7311, 0.5], abs=1e-4)
    assert stump(0, LEQ, targets=2, post_transform=2) == pytest.approx([0.7311, 0.2689], abs=1e-4)


def chain(x, tracks_true=(0, 0), targets=(0, 0)):
    """x == 1 or x == 2, with a leaf worth 1 for each test, and else a leaf worth 5."""
    nodes = {
        "nodeids": range(5),
        "modes": ["BRANCH_EQ"] * 2 + ["LEAF"] * 3,
        "values": [1.0, 2.0, 0.0, 0.0, 0.0],
        "truenodeids": [2, 3, 0, 0, 0],
        "falsenodeids": [1, 4, 0, 0, 0],
        "missing_value_tracks_true": [*tracks_true, 0, 0, 0],
    } | dict.fromkeys(("treeids", "featureids"), (0,) * 5)
    votes = {"treeids": [0] * 3, "nodeids": [2, 3, 4], "ids": [*targets, 0]}
    lists = {f"nodes_{key}": list(value) for key, value in nodes.items()}
    lists |= {f"target_{key}": value for key, value in votes.items()}
    lists["target_weights"] = [1.0, 1.0, 5.0]
    return ml("TreeEnsembleRegressor", f32([[x]]), n_targets=2, **lists)[0]


@isolates("test_cc_treeensembleregressor_chain_other_target")
def test_chain_with_two_targets():
    """The second test's leaf votes for whichever target the first test's leaf has."""
    assert chain(2, targets=(1, 1)) == [0, 1]
    assert chain(2, targets=(0, 1)) == [1, 0]


@isolates("test_cc_treeensembleregressor_chain_missing")
def test_chain_with_a_missing_value():
    """A NaN follows the attribute of the first test, and not that of the second."""
    assert chain(NAN, tracks_true=(1, 0)) == [1, 0]
    assert chain(NAN, tracks_true=(0, 1)) == [5, 0]


@isolates("test_cc_treeensembleclassifier_two_classes")
def test_two_classes():
    """One leaf votes 0.75 and 0.25 for labels 7 and 8. With a third label, 7 wins; without, 1."""

    def label(labels):
        ids = ("treeids", "nodeids", "featureids", "truenodeids", "falsenodeids")
        lists = {f"nodes_{name}": [0] for name in ids} | {"nodes_values": [0.0]}
        lists |= {"class_treeids": [0, 0], "class_nodeids": [0, 0], "class_ids": [0, 1]}
        lists |= {"nodes_modes": ["LEAF"], "class_weights": [0.75, 0.25], "outputs": ["y", "z"]}
        return ml("TreeEnsembleClassifier", f32([[0]]), classlabels_int64s=labels, **lists)[0]

    assert label([7, 8, 9]) == [7]
    assert label([7, 8]) == [1]


@isolates("test_cc_scatternd_big_add_millions_to_few_rows")
@pytest.mark.slow
def test_racing_updates():
    """65,536 rows of ones are added exactly on one thread. On four, some runs lose some of them."""
    graph = """(float[1, 64] x, int64[N, 1] rows, float[N, 64] ones) => (float[1, 64] y) {
        y = ScatterND <reduction = "add"> (x, rows, ones) }"""
    feeds = {
        "x": np.zeros((1, 64), np.float32),
        "rows": np.zeros((1 << 16, 1), np.int64),
        "ones": np.ones((1 << 16, 64), np.float32),
    }

    def loses_updates(threads, tries):
        started = session(parsed(graph), threads)
        return any(started.run(None, feeds)[0].min() < 1 << 16 for _ in range(tries))

    assert not loses_updates(1, 20)
    assert loses_updates(4, 5000)
