"""Spelling similarity of words in two languages: names, numbers, loanwords and cognates."""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from app.alignment.corpus import Booleans, Floats, Integers

MIN_SIMILARITY = 0.5
MIN_LENGTH = 4

# Cyrillic and Greek become Latin, and letters that often replace each other in loanwords become one.
_TRANSLITERATION = str.maketrans(
    dict(zip("абвгдезиіклмнопрстуфхцыэјђћ", "abvgdesiiclmnoprstufhcieidc", strict=True))
    | dict(zip("αβγδεζηθικλμνοπρστυφχω", "abgdesiticlmnoprstifco", strict=True))
    | dict(zip("kqzyjw", "ccsiiv", strict=True))
    | {"ж": "g", "ч": "ch", "ш": "sh", "щ": "sh", "ю": "iu", "я": "ia", "є": "ie", "ξ": "cs", "ψ": "ps", "x": "cs"}
    | dict.fromkeys(["ь", "ъ", "_", *map(chr, range(0x300, 0x370))], "")
    | dict.fromkeys("“”„«»‘’‚'「」", '"')
    | {"。": ".", "、": ",", "–": "-", "—": "-"}
)


class Spellings:
    """The normalised spelling of each word, and a 64-bit signature of its character bigrams."""

    def __init__(self, words: Sequence[str]) -> None:
        spellings = [normalise_spelling(word) for word in words]
        self.strings = np.array(spellings, object)
        self.lengths = np.array([len(spelling) for spelling in spellings], np.int32)
        self.signatures = np.array([_compute_signature(spelling) for spelling in spellings], np.uint64)


def normalise_spelling(word: str) -> str:
    """Return the folded `word` in Latin letters without diacritics; for a number, its digits."""
    if word[:1].isdecimal():
        return "".join(
            str(int(character)) if character.isdecimal() else character for character in word if character.isalnum()
        )
    return unicodedata.normalize("NFKD", word).translate(_TRANSLITERATION).replace("ph", "f").replace("th", "t") or word


def find_cognates(
    source: Spellings, target: Spellings, source_ids: Integers, target_ids: Integers, is_token_pair: Booleans
) -> tuple[Integers, Floats]:
    """Return the flat indexes of the similar cells [source token, target token, pair], and scores in (0, 1].

    `source_ids` and `target_ids` are word ids [token, pair]. `is_token_pair` is false in the padding.
    """
    first, second = source.signatures[source_ids][:, None], target.signatures[target_ids][None]
    shared_bits = np.bitwise_count(first & second)
    is_candidate = shared_bits * np.uint8(3) >= np.maximum(np.bitwise_count(first), np.bitwise_count(second))
    cells = np.flatnonzero(is_candidate & is_token_pair)
    rows, columns, pairs = np.unravel_index(cells, shared_bits.shape)
    first_ids, second_ids = source_ids[rows, pairs], target_ids[columns, pairs]
    similarities = cpdist(source.strings[first_ids], target.strings[second_ids], scorer=Indel.normalized_similarity)
    is_long = np.minimum(source.lengths[first_ids], target.lengths[second_ids]) >= MIN_LENGTH
    is_cognate = similarities > np.where(is_long, MIN_SIMILARITY, 0.99)
    scores = (similarities[is_cognate] - MIN_SIMILARITY) / (1 - MIN_SIMILARITY)
    return cells[is_cognate].astype(np.int32), scores.astype(np.float32)


def _compute_signature(spelling: str) -> int:
    signature = 0
    for first, second in pairwise(b"^" + spelling.encode(errors="replace")):
        signature |= 1 << (first * 73 + second * 29) % 127 % 64
    return signature
