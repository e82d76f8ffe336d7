"""Nine heuristics that flag a unit as noise from an alignment or a conversion.

The rules and their thresholds are from ACCURAT deliverable 5.4 (Tilde, 2012). They target training
corpora, while a memory legitimately holds numbers and product names, so they are advisory.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from enum import StrEnum

from tm.search.cleaning_alphabets import compile_foreign_letter_pattern


class CleaningRule(StrEnum):
    LONG_WORD = "long-word"
    LONG_TEXT = "long-text"
    FUSED_WORDS = "fused-words"
    FOREIGN_LETTERS = "foreign-letters"
    SPACED_LETTERS = "spaced-letters"
    DIGITS = "digits"
    SYMBOLS = "symbols"
    LENGTH_RATIO = "length-ratio"
    IDENTICAL = "identical"

    @property
    def description(self) -> str:
        return _DESCRIPTIONS[self]


_MAX_WORD_LENGTH = 50
_MAX_TEXT_LENGTH = 1000
_MAX_DIGIT_PERCENT = 36  # Of the non-space characters.
_MIN_ALNUM_PERCENT = 65  # as is this, digits included.
_LENGTH_RATIO_LIMIT = 3

_DESCRIPTIONS = {
    CleaningRule.LONG_WORD: f"A word of over {_MAX_WORD_LENGTH} characters",
    CleaningRule.LONG_TEXT: f"A text of over {_MAX_TEXT_LENGTH:,} characters",
    CleaningRule.FUSED_WORDS: "Three capitalised words fused",
    CleaningRule.FOREIGN_LETTERS: "Letters of another language",
    CleaningRule.SPACED_LETTERS: "Five single characters in a row",
    CleaningRule.DIGITS: f"Over {_MAX_DIGIT_PERCENT}% digits",
    CleaningRule.SYMBOLS: f"Under {_MIN_ALNUM_PERCENT}% letters and digits",
    CleaningRule.LENGTH_RATIO: "One side three times as long",
    CleaningRule.IDENTICAL: "Both sides the same",
}

# The rules read a text's shape, in which each character stands for its class: A and a for capital
# and other letters, 0 for a digit, a space, and a full stop for the rest. In scripts without
# spaces a letter is h, or t where a word takes about four of them; h is about half a word.
_UNSPACED = {
    "CJK": "h", "HIRAGANA": "h", "KATAKANA": "h", "KATAKANA-HIRAGANA": "h", "HALFWIDTH": "h",
    "IDEOGRAPHIC": "h", "THAI": "t", "LAO": "t", "KHMER": "t", "MYANMAR": "t",
}  # fmt: skip
_CLASSES = {"Lu": "A", "Lt": "A", "Nd": "0", "Cf": ""}
_WORD = re.compile(r"[Aa0][^ ht]*")
_FUSED = re.compile(r"Aa++Aa++Aa")
_SPACED = re.compile(r" [^ ] [^ ] [^ ] [^ ] [^ ] ")
_LONG_WORD = re.compile(rf"(?<![Aa0])[Aa0]{{{_MAX_WORD_LENGTH + 1}}}")


class _ShapeTable(dict[int, str]):
    def __missing__(self, code_point: int) -> str:
        character = chr(code_point)
        category = unicodedata.category(character)
        if character.isspace():
            shape = " "
        elif category[0] in "LM" and category not in _CLASSES:
            shape = _UNSPACED.get(unicodedata.name(character, "").partition(" ")[0], "a")
        else:
            shape = _CLASSES.get(category, ".")
        self[code_point] = shape
        return shape


_SHAPES = _ShapeTable()
_LATIN_1_SHAPES = "".join(_SHAPES[point] or "a" for point in range(256)).encode()


def find_violated_rules(languages: Sequence[str], texts: Sequence[str]) -> set[CleaningRule]:
    """Return the rules that a unit's plain `texts` violate. The first is paired with each other."""
    violations: set[CleaningRule] = set()
    composed = [unicodedata.normalize("NFC", text) for text in texts]
    lengths = []
    for language, text in zip(languages, composed, strict=True):
        shape = _compute_shape(text)
        violations.update(_find_text_violations(language, text, shape))
        lengths.append(len(_WORD.findall(shape)) + shape.count("h") / 2 + shape.count("t") / 4)
    for text, length in zip(composed[1:], lengths[1:], strict=True):
        shorter, longer = sorted((length, lengths[0]))
        if longer and longer >= _LENGTH_RATIO_LIMIT * (shorter and max(shorter, 1)):
            violations.add(CleaningRule.LENGTH_RATIO)
        if text.strip() == composed[0].strip():
            violations.add(CleaningRule.IDENTICAL)
    return violations


def _compute_shape(text: str) -> str:
    try:  # Ten times as fast, for most text in western languages.
        return text.encode("latin-1").translate(_LATIN_1_SHAPES).decode()
    except UnicodeEncodeError:
        return text.translate(_SHAPES)


def _find_text_violations(language: str, text: str, shape: str) -> Iterator[CleaningRule]:
    nonspace_count = len(shape) - shape.count(" ")
    if len(text) > _MAX_WORD_LENGTH and _LONG_WORD.search(shape):
        yield CleaningRule.LONG_WORD
    if len(text) > _MAX_TEXT_LENGTH:
        yield CleaningRule.LONG_TEXT
    if "aAa" in shape and _FUSED.search(shape):
        yield CleaningRule.FUSED_WORDS
    if not text.isascii() and (foreign := compile_foreign_letter_pattern(language)) and foreign.search(text):
        yield CleaningRule.FOREIGN_LETTERS
    if _SPACED.search(f" {shape} "):
        yield CleaningRule.SPACED_LETTERS
    if 100 * shape.count("0") > _MAX_DIGIT_PERCENT * nonspace_count:
        yield CleaningRule.DIGITS
    if 100 * (nonspace_count - shape.count(".")) < _MIN_ALNUM_PERCENT * nonspace_count:
        yield CleaningRule.SYMBOLS
