import re

import pytest

from pytest_onnx_light import ReferenceEvaluator

PRELUDE = """
    yes = Constant<value = bool {1}>()
    flags = Constant<value = bool[2] {1, 1}>()
    two = Constant<value_int = 2>()
    v = Constant<value_ints = [1, 2]>()
    w = Constant<value_ints = [1, 2, 3]>()
    m = Constant<value = int64[2, 1] {1, 2}>()
"""
GIVES_V = "b () => (r) { r = Identity(v) }"
COPY = "body = b (x) => (r) { r = Identity(x) }"
ADD = "body = b (s, x) => (r) { r = Add(s, x) }"

BAD = [
    (f"If<then_branch = {GIVES_V}, else_branch = {GIVES_V}>(flags)", "cond must have one element"),
    (
        f"If<then_branch = {GIVES_V}, else_branch = b () => (v, w) {{}}>(yes)",
        "else_branch must have 0 inputs and 1 outputs, but has 0 and 2",
    ),
    ("Loop<body = b (i, c) => (c, i) {}>(two, yes, v)", "body must have 3 inputs and 2 outputs"),
    ("Loop<body = b (i, c) => (c, i) {}>(v, yes)", "M must have one element"),
    ("Loop<body = b (i, c) => (i, i) {}>(two, yes)", "the condition must be a tensor of bool"),
    ("Loop<body = b (i, c) => (flags, i) {}>(two, yes)", "the condition must have one element"),
    (
        "Loop<body = b (i, c) => (c, r) { r = Range(i, two, two) s = Gather(v, two) }>(two, yes)",
        "node 1 of body of node 6",
    ),
    (
        "Loop<body = b (i, c) => (c, r) { r = NonZero(i) }>(two, yes)",
        "changes from int64(0, 0) to int64(0, 1)",
    ),
    (
        "Loop<body = b (i, c) => (c, r) { r = SequenceEmpty() }>(two, yes)",
        "a scan output must be a tensor",
    ),
    (f"Scan<num_scan_inputs = 2, {COPY}>(v)", "num_scan_inputs is 2, but must be from 1 to 1"),
    (f"Scan<num_scan_inputs = 2, {ADD}>(v, w)", "the scan inputs have lengths 2 and 3"),
    (f"Scan<num_scan_inputs = 1, {COPY}>(two)", "axis 0 is out of range for rank 0"),
    (f"Scan<num_scan_inputs = 1, scan_input_axes = [0, 0], {COPY}>(v)", "must have 1 elements"),
    (f"Scan<num_scan_inputs = 1, scan_output_axes = [1], {COPY}>(v)", "axis 1 is out of range"),
    (f"Scan<num_scan_inputs = 1, scan_input_directions = [2], {COPY}>(v)", "only 0 and 1"),
    (
        "Scan<num_scan_inputs = 1, body = b (s, x) => (r) { r = Concat<axis = 0>(s, s) }>(v, v)",
        "a state must have shape (4), but has (8)",
    ),
    (f"s = SplitToSequence(v) t = SplitToSequence(w) y = SequenceMap<{ADD}>(s, t)", "2 and 3"),
    (
        "s = SplitToSequence(v) y = SequenceMap<body = b (x) => (s) {}>(s)",
        "the body must return tensors",
    ),
]


@pytest.mark.parametrize(("nodes", "message"), BAD)
def test_bad_node_names_the_cause(parse_model, nodes, message):
    nodes = nodes if " y = " in nodes else f"y = {nodes}"
    with pytest.raises(ValueError, match=re.escape(message)):
        ReferenceEvaluator(parse_model(f"g () => (y) {{ {PRELUDE} {nodes} }}")).run(None, {})


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ('"", v, v', "must have a batch axis and a sequence axis"),
        ('"", w, m', "input 1 must have the batch size 2"),
        ("w, v, m", "sequence_lens must have shape (2)"),
        ("v, v, m", "sequence_lens has 2, which is outside [0, 1]"),
    ],
)
def test_bad_batched_scan_names_the_cause(parse_model, inputs, message):
    graph = f"""g () => (y)
        <int64[2] v = {{1, 2}}, int64[3] w = {{1, 2, 3}}, int64[2, 1] m = {{1, 2}}>
        {{ y = Scan<num_scan_inputs = 1, {ADD}>({inputs}) }}"""
    with pytest.raises(ValueError, match=re.escape(message)):
        ReferenceEvaluator(parse_model(graph, opset=8)).run(None, {})
