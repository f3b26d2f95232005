"""TfIdfVectorizer."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise, product
from typing import Any

import numpy as np

from pytest_onnx_light.core.element_types import Array

from ..sweep import ARITHMETIC, TRIVIAL, Data, Scenario, mark, operator


def tf_idf(
    x: Array,
    *,
    mode: str,
    min_gram_length: int,
    max_gram_length: int,
    max_skip_count: int,
    ngram_counts: list[int],
    ngram_indexes: list[int],
    pool_int64s: Sequence[int] = (),
    pool_strings: Sequence[str] = (),
    weights: Sequence[float] = (),
) -> Array:
    pool = pool_int64s or pool_strings
    grams = [
        tuple(pool[i : i + n])
        for n, (start, end) in enumerate(pairwise([*ngram_counts, len(pool)]), 1)
        for i in range(start, end, n)
    ]
    y = np.zeros((*x.shape[:-1], max(ngram_indexes) + 1))
    for row in np.ndindex(x.shape[:-1]):
        tokens = x[row].tolist()
        found = Counter(
            tuple(tokens[start : start + n * stride : stride])
            for n in range(min_gram_length, max_gram_length + 1)
            # A 1-gram has nothing to skip, so it is found once.
            for stride in range(1, 2 + (max_skip_count if n > 1 else 0))
            for start in range(len(tokens) - (n - 1) * stride)
        )
        for i, gram in enumerate(grams):
            count = min(found[gram], 1) if mode == "IDF" else found[gram]
            y[(*row, ngram_indexes[i])] = count * (weights[i] if weights and mode != "TF" else 1)
    return y


def counting(
    name: str,
    x: Any,
    grams: Sequence[Sequence[Any]],
    lengths: tuple[int, int] = (1, 3),
    skips: int = 0,
    **options: Any,
) -> Scenario:
    """`grams` is the pool, shortest first."""
    pool = [token for gram in grams for token in gram]
    is_text = isinstance(pool[0], str)
    sizes = [sum(n for gram in grams if len(gram) == n) for n in range(1, len(grams[-1]))]
    attributes: dict[str, Any] = {
        "pool_strings" if is_text else "pool_int64s": pool,
        "ngram_counts": [0, *accumulate(sizes)],
        "ngram_indexes": list(range(len(grams))),
        "min_gram_length": lengths[0],
        "max_gram_length": lengths[1],
        "max_skip_count": skips,
        "mode": "TF",
    }
    return Scenario(name, x, **(attributes | options))


def tokens(*shape: int) -> Data:
    """So few different ones that most n-grams come up several times."""
    return Data(*shape, low=1, high=3)


POOL = [(1,), (3,), (7,), (1, 2), (2, 1), (3, 3), (2, 7), (1, 2, 3), (2, 2, 1), (3, 1, 3)]
WEIGHTS = [0.5, 2, 3, 0.1, -1.5, 7, 4, 0.25, 9, 1.75]
SHUFFLED = [4, 9, 0, 7, 2, 1, 8, 3, 6, 5]
WEIGHINGS: dict[str, dict[str, Any]] = {
    "": {"weights": WEIGHTS},
    "_no_weights": {},
    "_with_skips": {"weights": WEIGHTS, "skips": 2},
    "_weights_follow_pool": {"weights": WEIGHTS, "ngram_indexes": SHUFFLED},
}
TEXT = tokens(3, 61)
WORD_POOL = [
    ("oak",),
    ("",),
    ("日本",),
    ("oak", "elm"),
    ("a", "bc"),
    ("ab", "c"),
    ("elm", "oak", "elm"),
]
WORDS = ["oak", "elm", "oak", "elm", "Oak", "a", "bc", "", "日本", "oak elm", "a", "bc"]
LARGE_POOL = [gram for n in (1, 2) for gram in product(range(20), repeat=n)]
WIDE = 2**32 + 1

operator(
    "TfIdfVectorizer",
    tf_idf,
    ARITHMETIC,
    [
        counting("", TEXT, POOL),
        counting("rank_1", tokens(61), POOL),
        counting("batch_of_1", tokens(1, 61), POOL),
        *(
            counting(f"lengths_{low}_to_{high}_skips_{skips}", TEXT, POOL, (low, high), skips)
            for low, high in ((1, 1), (1, 2), (2, 2), (2, 3), (3, 3))
            for skips in (0, 2)
        ),
        counting("skips_1", TEXT, POOL, skips=1),
        counting("skips_past_row", tokens(4, 5), POOL, skips=9),
        counting("row_shorter_than_gram", [[1, 2], [3, 3]], POOL),
        counting("gram_fills_row", [1, 9, 2, 9, 3], POOL, (3, 3), 1),
        counting("grams_stay_within_rows", [[3, 3, 1], [2, 3, 1], [3, 2, 2]], POOL, (2, 3), 1),
        counting("overlapping_grams", [3] * 6, POOL),
        counting("nothing_found", [[8, 9, 8]], POOL),
        counting("length_1", [3], POOL),
        counting("empty", tokens(0), POOL),
        counting("empty_rows", tokens(2, 0), POOL),
        counting("pool_without_unigrams", TEXT, POOL[3:]),
        counting("pool_without_bigrams", TEXT, POOL[:3] + POOL[7:]),
        counting("four_grams", [1, 2, 1, 2, 1, 2, 3], [(1, 2), (1, 2, 1, 2), (2, 1, 2, 3)], (2, 4)),
        counting("shuffled_indexes", TEXT, POOL, ngram_indexes=SHUFFLED),
        counting("indexes_with_gaps", TEXT, POOL, ngram_indexes=[2 * i + 1 for i in SHUFFLED]),
        counting("tf_ignores_weights", TEXT, POOL, weights=WEIGHTS),
        *(
            counting(f"{mode.lower()}{label}", TEXT, POOL, mode=mode, **options)
            for mode in ("IDF", "TFIDF")
            for label, options in WEIGHINGS.items()
        ),
        counting("negative_and_zero_tokens", [0, -1, 0, -1, 1], [(0,), (-1,), (0, -1)], (1, 2)),
        counting(
            "tokens_past_int32",
            [1, WIDE, 1, 2**53 + 1],
            [(1,), (WIDE,), (2**53,), (WIDE, 1)],
            (1, 2),
        ),
        counting("pool_past_int32", [1, 1, 2], [(WIDE,), (2,)], (1, 1)),
        counting("strings", WORDS, WORD_POOL),
        counting(
            "strings_batch",
            [WORDS[:6], WORDS[6:]],
            WORD_POOL,
            skips=1,
            mode="TFIDF",
            weights=WEIGHTS[:7],
        ),
        counting("large", tokens(2, 1031), POOL, skips=1),
        counting("large_pool", Data(3, 259, low=0, high=21), LARGE_POOL, (1, 2)),
    ],
    benchmarks=[counting("", Data(128, 1024, low=0, high=21), LARGE_POOL, (1, 2), 1)],
)
mark("TfIdfVectorizer", TRIVIAL, "empty*", "nothing_found")
