"""Subgraphs: what they see, what zero trips give, and what long loops cost."""

import numpy as np
import pytest

from pytest_onnx_light import ReferenceEvaluator
from pytest_onnx_light.core.releases import ONNX_RELEASE
from pytest_onnx_light.reference.hooks import Hooks
from pytest_onnx_light.reference.native import lib


def run(model, *inputs):
    return ReferenceEvaluator(model).run_in_order(*map(np.asarray, inputs))


def test_nested_bodies_read_every_enclosing_scope(parse_model):
    model = parse_model("""g (int64 n, int64 x) => (ys) {
        outer = Add(x, x)
        ys = Loop(n, "") <body = b (i, c) => (c, y) {
            middle = Mul(i, x)
            first = Less(middle, x)
            y = If(first) <
                then_branch = t () => (outer) {},
                else_branch = e () => (sum) { sum = Add(middle, outer) }>
        }>
    }""")
    assert run(model, 3, 5)[0].tolist() == [10, 15, 20]


def test_without_the_input_the_condition_is_ignored(parse_model):
    model = parse_model("""g (int64 n) => (ys) {
        ys = Loop(n, "") <body = b (i, c) => (no, i) { no = Less(i, i) }>
    }""")
    assert run(model, 3)[0].tolist() == [0, 1, 2]


LOOP = 'ys = Loop(n, "") <body = b (int64 i, bool c) => (c, y) { y = Concat<axis = 0>(x, x) }>'
FUNCTION = f'<domain: "local", opset_import: ["": 21]> f (n, x) => (ys) {{ {LOOP} }}'


@pytest.mark.parametrize("text", [f"{{ {LOOP} }}", f"{{ ys = local.f(n, x) }} {FUNCTION}"])
def test_zero_trips_infer_an_undeclared_scan_output(parse_model, text):
    if FUNCTION in text and ONNX_RELEASE == (1, 20):
        pytest.skip("this onnx infers no type there once the function is inlined")
    (ys,) = run(parse_model(f"g (int64 n, double[3] x) => (ys) {text}"), 0, np.zeros(3))
    assert (ys.dtype, ys.shape) == (np.float64, (0, 6))


def test_zero_trips_infer_the_output_of_a_scan(parse_model):
    model = parse_model("""g (double[3, n] x) => (ys) {
        ys = Scan(x) <num_scan_inputs = 1, scan_input_axes = [1], scan_output_axes = [-1],
                      body = b (column) => (y) { y = IsNaN(column) }>
    }""")
    (ys,) = run(model, np.zeros((3, 0)))
    assert (ys.dtype, ys.shape) == (bool, (3, 0))


def test_zero_trips_do_not_guess_an_unknowable_type(parse_model):
    model = parse_model(f"g (int64 n, x) => (ys) {{ {LOOP} }}")
    assert run(model, 1, [7])[0].tolist() == [[7, 7]]
    with pytest.raises(ValueError, match="does not declare the type"):
        run(model, 0, [7])


def test_batched_scan_stops_at_each_length(parse_model):
    graph = """g (lengths, start, x) => (total, sums) {
        total, sums = Scan(lengths, start, x) <num_scan_inputs = 1, directions = [1],
            body = b (s, e) => (r, r) { r = Add(s, e) }>
    }"""
    x = [[1, 2, 3], [4, 5, 6], [7, 8, 9]]
    total, sums = run(parse_model(graph, opset=8), [0, 2, 3], [10, 20, 30], x)
    assert total.tolist() == [10, 29, 54]
    assert sums.tolist() == [[0, 0, 0], [25, 29, 0], [39, 47, 54]]


def test_memory_stays_flat_over_a_long_loop(parse_model):
    model = parse_model("""g (int64 n, double[64] x) => (y) {
        y = Loop(n, "", x) <body = b (i, c, v) => (c, next) { next = Neg(v) }>
    }""")
    evaluator, used = ReferenceEvaluator(model), []
    hooks = Hooks(evaluator.program, lambda *_: used.append(lib.ol_memory_in_use()))
    evaluator.run_in_order(np.array(2000), np.ones(64), hooks=hooks)
    assert len(used) > 2000
    assert max(used) <= max(used[:3])


def test_long_loop_gathers_a_sequence_and_a_scan_output(parse_model):
    model = parse_model("""g (int64 n, bool go) => (joined, scanned) {
        empty = SequenceEmpty<dtype = 7>()
        all, scanned = Loop(n, go, empty) <body = b (i, c, s) => (c, longer, i) {
            longer = SequenceInsert(s, i)
        }>
        joined = ConcatFromSequence<axis = 0, new_axis = 1>(all)
    }""")
    for result in run(model, 50_000, True):
        np.testing.assert_array_equal(result, np.arange(50_000))


def test_extending_a_sequence_leaves_it_as_it_was(parse_model):
    model = parse_model("""g (a, b, c) => (one, two, left, right) {
        empty = SequenceEmpty<dtype = 7>()
        one = SequenceInsert(empty, a)
        two = SequenceInsert(one, a)
        left = SequenceInsert(two, b)
        right = SequenceInsert(two, c)
    }""")
    assert run(model, 1, 2, 3) == [[1], [1, 1], [1, 1, 2], [1, 1, 3]]
