import numpy as np
import pytest

TEXT = ["ab  c,,é\n", ""]


@pytest.fixture
def tokenize(run_node):
    pytest.importorskip("re2")

    def run(texts, **attributes):
        attributes = {"mark": 0, "mincharnum": 1, "pad_value": "#", **attributes}
        x = np.array(texts, object)
        return run_node("Tokenizer", x, domain="com.microsoft", opset=1, **attributes)[0]

    return run


@pytest.mark.parametrize(
    ("attributes", "tokens"),
    [
        ({"tokenexp": "[a-z]+|é"}, ["ab", "c", "é"]),
        ({"tokenexp": "([a-z])+"}, ["ab", "c"]),
        ({"tokenexp": "[a-z]*"}, ["ab", "c"]),
        ({"tokenexp": "a|ab"}, ["ab"]),
        ({"tokenexp": "[a-z]+|é", "mincharnum": 2}, ["ab"]),
        ({"tokenexp": "."}, list(TEXT[0])),
        ({"separators": [""]}, list(TEXT[0])),
        ({"separators": [" ", ",+"]}, ["ab", "c", "é\n"]),
    ],
)
def test_tokens_are_found_and_padded(tokenize, attributes, tokens):
    assert tokenize(TEXT, **attributes).tolist() == [tokens, ["#"] * len(tokens)]


def test_marks_come_before_the_padding(tokenize):
    result = tokenize([["a"], [""]], tokenexp="a", mark=1)
    assert result.tolist() == [[["\x02", "a", "\x03"]], [["\x02", "\x03", "#"]]]


def test_no_tokens_give_an_empty_axis(tokenize):
    assert tokenize([["b"], [""]], tokenexp="a", mark=1).shape == (2, 1, 0)


@pytest.mark.parametrize(
    ("texts", "attributes", "message"),
    [
        (TEXT, {}, "exactly one of separators and tokenexp"),
        (TEXT, {"tokenexp": "("}, "not valid RE2 syntax"),
        (TEXT, {"tokenexp": "a", "mincharnum": 0}, "mincharnum must be positive"),
        ([[TEXT]], {"tokenexp": "a"}, "rank 1 or 2"),
    ],
)
def test_bad_use_is_named(tokenize, texts, attributes, message):
    with pytest.raises(ValueError, match=message):
        tokenize(texts, **attributes)
