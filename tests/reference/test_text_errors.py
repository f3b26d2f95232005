import re
import sys

import numpy as np
import pytest

from pytest_onnx_light import Unsupported

GRAMS = {
    "mode": "TF",
    "min_gram_length": 1,
    "max_gram_length": 2,
    "max_skip_count": 0,
    "ngram_counts": [0, 1],
    "ngram_indexes": [0, 1],
    "pool_int64s": [5, 5, 6],
}
STREAM = np.zeros(4, np.uint8)

BAD = [
    ("StringConcat", [["a", "b"], ["a", "b", "c"]], {}, "do not broadcast"),
    ("StringNormalizer", [[["a"], ["b"]]], {}, "must have shape (C) or (1, C), but has (2, 1)"),
    ("StringNormalizer", [["a"]], {"case_change_action": "TITLE"}, "NONE|LOWER|UPPER"),
    ("StringSplit", [[1]], {"outputs": 2}, "input 0 has a type"),
    ("TfIdfVectorizer", [5], GRAMS, "1 or 2 axes"),
    ("TfIdfVectorizer", [["a"]], GRAMS, "the pool does not hold strings"),
    ("TfIdfVectorizer", [[5]], GRAMS | {"pool_strings": ["a"]}, "and not both"),
    ("TfIdfVectorizer", [[5]], GRAMS | {"mode": "BM25"}, "mode is 'BM25'"),
    ("TfIdfVectorizer", [[5]], GRAMS | {"ngram_counts": [0, 2]}, "whole 2-grams"),
    ("TfIdfVectorizer", [[5]], GRAMS | {"ngram_counts": [0, 9]}, "whole 1-grams"),
    ("TfIdfVectorizer", [[5]], GRAMS | {"ngram_indexes": [0]}, "the pool has 2 n-grams"),
    ("TfIdfVectorizer", [[5]], GRAMS | {"ngram_indexes": [0, -1]}, "must not be negative"),
    ("TfIdfVectorizer", [[5]], GRAMS | {"weights": [1.0]}, "weights must have shape (2)"),
    ("TfIdfVectorizer", [[5]], GRAMS | {"min_gram_length": 3}, "from 1 to max_gram_length"),
    ("TfIdfVectorizer", [[5]], GRAMS | {"max_skip_count": -1}, "must not be negative"),
    ("RegexFullMatch", [["a"]], {}, "'pattern' is missing"),
    ("RegexFullMatch", [["a"]], {"pattern": r"(a)\1"}, "not valid RE2 syntax: invalid escape"),
    ("ImageDecoder", [STREAM], {"pixel_format": "CMYK"}, "pixel_format is 'CMYK'"),
]


@pytest.mark.parametrize(("op_type", "inputs", "options", "message"), BAD)
def test_bad_node_names_the_cause(run_node, op_type, inputs, options, message):
    with pytest.raises(ValueError, match=f"{op_type}.*{re.escape(message)}"):
        run_node(op_type, *inputs, **options)


@pytest.mark.parametrize(
    ("module", "op_type", "x", "options"),
    [("re2", "RegexFullMatch", ["a"], {"pattern": "a"}), ("PIL.Image", "ImageDecoder", STREAM, {})],
)
def test_missing_library_names_its_package(run_node, monkeypatch, module, op_type, x, options):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(Unsupported, match=r"node 0.*pip install (google-re2|Pillow)"):
        run_node(op_type, x, **options)
