import re

import numpy as np
import pytest

from pytest_onnx_light import ReferenceEvaluator

PRELUDE = """
    a = Constant<value = float[2] {1, 2}>()
    b = Constant<value = float[1, 2] {1, 2}>()
    three = Constant<value_int = 3>()
    both = Constant<value_ints = [0, 1]>()
    pair = SequenceConstruct(a, b)
    empty = SequenceEmpty()
    nothing = Optional<type = float>()
"""

BAD = [
    ("SequenceAt(pair, three)", "index 3 is out of range for size 2"),
    ("SequenceAt(pair, both)", "position must have one element"),
    ("SequenceAt(a, three)", "input 0 has a type"),
    ("SequenceErase(empty)", "index -1 is out of range for size 0"),
    ("SequenceInsert(pair, a, three)", "index 3 is out of range"),
    ("SequenceInsert(pair, three)", "cannot hold both float32 and int64"),
    ("SequenceConstruct(a, three)", "must have the same type"),
    ("SequenceEmpty<dtype = 99>()", "no element type"),
    ("SequenceLength(nothing)", "input 0 has a type"),
    ("SplitToSequence(a, both)", "adds up to 1, but axis 0 has length 2"),
    ("SplitToSequence(three)", "out of range for rank 0"),
    ("ConcatFromSequence<axis = 0>(empty)", "the sequence is empty"),
    ("ConcatFromSequence<axis = 0>(pair)", "may differ only on axis 0"),
    ("ConcatFromSequence<axis = 0, new_axis = 1>(pair)", "each tensor must have shape (2)"),
    ("OptionalGetElement(nothing)", "the optional is empty"),
]


@pytest.mark.parametrize(("call", "message"), BAD)
def test_bad_node_names_the_cause(parse_model, call, message):
    model = parse_model(f"g () => (y) {{ {PRELUDE} y = {call} }}")
    with pytest.raises(ValueError, match=f"node 7.*{re.escape(message)}"):
        ReferenceEvaluator(model).run(None, {})


def test_scalar_split_must_be_positive(run_node):
    with pytest.raises(ValueError, match="must be positive, but is 0"):
        run_node("SplitToSequence", [1.0], 0)


def test_countless_empty_parts_are_refused(run_node):
    with pytest.raises(MemoryError, match=r"node 0.*cannot allocate"):
        run_node("SplitToSequence", np.zeros((2**40, 0)))
