"""Tokenisation of raw text for the edit distance metrics."""

import regex

from tm.text.words import UNSPACED

_TOKEN = regex.compile(rf"[\w--[{UNSPACED}]]+|\S", regex.V1)


def tokenise(text: str) -> list[str]:
    """Split `text` into words and punctuation marks; unspaced scripts split by character."""
    return _TOKEN.findall(text)
