"""Checks that a translation keeps the numbers and placeholders of its source."""

from collections import Counter

from tm.text.numbers import map_separators
from tm.text.tokens import NUMBER, PLACEHOLDER


def count_protected_tokens(text):
    return Counter(PLACEHOLDER.findall(text) + NUMBER.findall(PLACEHOLDER.sub("", text)))


def has_all_protected_tokens(source, output, languages):
    """Return whether `output` has each token of `source`, verbatim or, for a number, with the target's separators."""
    expected, actual = count_protected_tokens(source), count_protected_tokens(output)
    localised = Counter(
        token.translate(str.maketrans(map_separators(token, languages))) if NUMBER.fullmatch(token) else token
        for token in (expected - actual).elements()
    )
    return localised <= actual - expected
