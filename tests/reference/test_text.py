"""What the text operators do where the specification leaves it to the runtime."""

import io
import unicodedata

import numpy as np
import pytest
from PIL import Image


@pytest.mark.parametrize(("action", "method"), [("UPPER", str.upper), ("LOWER", str.lower)])
def test_case_mapping_agrees_with_python(run_node, action, method):
    """On the letters of Unicode 3.2, so that the version of Python does not matter."""

    def is_old(text):
        return len(text) == 1 and unicodedata.ucd_3_2_0.category(text) not in ("Cn", "Cs")

    letters = [c for c in map(chr, range(1, 0x10500)) if is_old(c) and is_old(method(c))]
    (y,) = run_node("StringNormalizer", letters, case_change_action=action)
    assert y.tolist() == [method(letter) for letter in letters]


@pytest.mark.parametrize(
    ("words", "options", "expected"),
    [
        (["straße"], {"case_change_action": "UPPER"}, ["STRAßE"]),
        (["iı"], {"case_change_action": "UPPER", "locale": "tr_TR.UTF-8"}, ["İI"]),
        (["İI"], {"case_change_action": "LOWER", "locale": "az"}, ["iı"]),
        (["ΟΔΟΣ", "ı", "I"], {"stopwords": ["οδος", "i"]}, ["ı"]),
    ],
)
def test_case_is_mapped_letter_for_letter(run_node, words, options, expected):
    assert run_node("StringNormalizer", words, **options)[0].tolist() == expected


def test_split_takes_all_of_unicodes_white_space(run_node):
    parts, _ = run_node("StringSplit", "\ta\u3000é\nb c ", outputs=2, maxsplit=2)
    assert parts.tolist() == ["a", "é", "b c"]


def encoded(pixels, image_format):
    Image.fromarray(pixels).save(stream := io.BytesIO(), image_format)
    return np.frombuffer(stream.getvalue(), np.uint8)


def test_16_bit_grey_is_scaled(run_node):
    stream = encoded(np.array([[0, 0x1234, 0xFFFF]], np.uint16), "PNG")
    (image,) = run_node("ImageDecoder", stream, pixel_format="Grayscale")
    assert image.tolist() == [[[0], [0x12], [0xFF]]]


@pytest.mark.parametrize(("image_format", "length"), [("PNG", 0), ("PNG", 45), ("GIF", None)])
def test_truncated_or_unlisted_image_is_empty(run_node, image_format, length):
    stream = encoded(np.arange(256, dtype=np.uint8).reshape(16, 16), image_format)[:length]
    assert run_node("ImageDecoder", stream)[0].shape == (0, 0, 3)


def test_rows_that_threads_share_are_counted_apart(twins):
    x = np.random.default_rng(0).integers(0, 4, (300, 200))
    pool = {"pool_int64s": [1, 2, 0, 3], "ngram_counts": [0, 2], "ngram_indexes": [0, 1, 2]}
    lengths = {"min_gram_length": 1, "max_gram_length": 2, "max_skip_count": 0}
    [y], _ = twins("TfIdfVectorizer", x, mode="TF", **pool, **lengths)
    found = x == 1, x == 2, (x[:, :-1] == 0) & (x[:, 1:] == 3)
    np.testing.assert_array_equal(y, np.stack([rows.sum(1) for rows in found], 1))
