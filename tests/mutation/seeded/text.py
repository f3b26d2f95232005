"""Seeded bugs in text."""

import numpy as np
from seeding import bug
from slips import amended, misread


@bug("StringNormalizer", "type")
def stringnormalizer_raises_only_ascii(node):
    if node.attributes["case_change_action"] != b"UPPER":
        return node.run()
    (kept,) = node.run(case_change_action="NONE")
    raised = [word.encode().upper().decode() for word in kept.flat]
    return [np.array(raised, object).reshape(kept.shape)]


@bug("StringNormalizer", "combination")
def stringnormalizer_does_not_fold_its_stopwords(node):
    words = node.attributes.get("stopwords", [])
    lower = [word for word in words if word == word.lower()]
    return misread(node, not node.attributes["is_case_sensitive"], stopwords=lower or None)


@bug("StringSplit", "combination")
def stringsplit_ignores_maxsplit_on_whitespace(node):
    return misread(node, not node.attributes.get("delimiter"), maxsplit=None)


@bug("StringSplit", "coincidence")
def stringsplit_takes_one_character_of_the_delimiter(node):
    return misread(node, delimiter=node.attributes.get("delimiter", b"").decode()[:1] or None)


@bug("StringConcat", "size")
def stringconcat_has_a_fixed_buffer(node):
    return amended(node, np.vectorize(lambda text: text[:255], otypes=[object]))


@bug("RegexFullMatch", "combination")
def regexfullmatch_anchors_without_grouping(node):
    pattern = node.attributes["pattern"].decode()
    return misread(node, pattern=f"(?s:.*)(?:^{pattern}$)(?s:.*)")


@bug("TfIdfVectorizer", "ignored")
def tfidfvectorizer_ignores_weights(node):
    return misread(node, weights=None)


@bug("TfIdfVectorizer", "ignored")
def tfidfvectorizer_writes_in_pool_order(node):
    return misread(node, ngram_indexes=sorted(node.attributes["ngram_indexes"]))
