"""Numbers written as words, in any language that CLDR covers: numerals, month names and magnitudes."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex
lazy from anyascii import anyascii
lazy from unicode_rbnf import FormatPurpose
lazy from unicode_rbnf.engine import RbnfError

from tm.text.cldr import find_locale, list_month_names, load_number_rules
from tm.text.language_data import load_language_data
from tm.text.languages import get_primary_language, is_right_to_left
from tm.text.tokens import UNSPACED, fold_text

_MAX_SPELLED_VALUE = 10**15
_MIN_INFLECTED_LENGTH = 5  # A word this long is recognised whatever its last letter and its ending.
_MAX_ABBREVIATION_LENGTH = 4
_HAN_NUMERAL = regex.compile(r"[\p{Han}&&\P{Numeric_Type=None}]{1,30}", regex.V1)
_LATIN = regex.compile(r"\p{Latin}")
_VOWEL_POINTS = regex.compile(r"[\p{Mn}&&[\p{Block=Arabic}\p{Block=Hebrew}]]", regex.V1)
_PATTERN_SYNTAX = regex.compile(r"[0'.\p{Cf}]")
_SEPARATORS = regex.compile(r"[\s\-\p{Cf}]+")


class Magnitude(NamedTuple):
    factor: int
    length: int  # Of its text.
    is_certain: bool  # False if the text can also be a unit or another word: "5 m", 5千米.


def is_spelled_out(value: int, text: str, language: str) -> bool:
    """Return whether `text` has `value` as a cardinal or ordinal word, a Han numeral or a month name."""
    if not text.isascii() and value in map(_parse_han_numeral, _HAN_NUMERAL.findall(text)):
        return True
    return _has_word(text, _list_spellings(value, language), language)


def has_minus_word(text: str, language: str) -> bool:
    """Return whether `text` has a word for minus, or for zero as in "below zero"."""
    return _has_word(text, _list_minus_words(language), language)


def _has_word(text: str, words: tuple[str, ...], language: str) -> bool:
    """Return whether a word in `text` starts with one of `words`, ignoring spaces and hyphens inside it."""
    folded = _VOWEL_POINTS.sub("", fold_text(text, language))
    return bool(words) and _compile_words(words, language).search(folded) is not None


@lru_cache(maxsize=1024)
def _compile_words(words: tuple[str, ...], language: str) -> re.Pattern[str]:
    # Arabic and Hebrew attach prepositions to the front of a word.
    has_word_start = not (is_right_to_left(language) or any(map(UNSPACED.search, words)))
    unpointed = (_VOWEL_POINTS.sub("", word) for word in words)
    stems = {word[:-1] if len(word) >= _MIN_INFLECTED_LENGTH else word for word in unpointed}
    alternatives = "|".join(r"[\s-]?".join(map(re.escape, _SEPARATORS.split(stem))) for stem in stems)
    return re.compile(rf"{r'\b' * has_word_start}(?:{alternatives})")


@lru_cache(maxsize=1024)
def _list_spellings(value: int, language: str) -> tuple[str, ...]:
    # Han numerals are parsed instead, so that 十三 does not pass for 三.
    words = [word for word in _spell_number(value, language) if not _HAN_NUMERAL.search(word)]
    words += _get_other_words(value, language)
    for width in ("wide", "abbreviated"):
        words += [name.rstrip(".") for month, name in list_month_names(language, width) if month == value]
    return tuple({fold_text(word, language) for word in words if word and not any(map(str.isdecimal, word))})


@lru_cache(maxsize=16)
def _list_minus_words(language: str) -> tuple[str, ...]:
    ones = sorted(_spell_number(1, language), key=len, reverse=True)
    words = [*_get_other_words(-1, language), *_spell_number(0, language, ordinals=False)]
    for negative in _spell_number(-1, language, ordinals=False):
        words += [negative.replace(one, "").strip() for one in ones if one in negative][:1]
    return tuple({fold_text(word, language) for word in words if word.isalpha()})


def _get_other_words(value: int, language: str) -> list[str]:
    """Return the words for `value` that CLDR lacks, such as "negative" for the sign of -1."""
    words_by_value = load_language_data("number-words")["words"].get(get_primary_language(language), {})
    return list(words_by_value.get(str(value), ()))


def _spell_number(value: int, language: str, *, ordinals: bool = True) -> set[str]:
    """Return `value` in words, in every gender and case."""
    rules = load_number_rules(language)
    if rules is None or value >= _MAX_SPELLED_VALUE:
        return set()
    words: set[str] = set()
    for purpose in (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL)[: 1 + ordinals]:
        try:
            words.update(rules.format_number(value, purpose).text_by_ruleset.values())
        except RbnfError, ValueError:  # The language has no rule for this purpose or value.
            continue
    return words


def _parse_han_numeral(numeral: str) -> int:
    """Return the value of a numeral with magnitudes (三万五千) or with positional digits (二〇二一)."""
    total = section = digits = 0
    for character in numeral:
        value = int(unicodedata.numeric(character, 0))
        if value < 10:
            digits = digits * 10 + value
        elif value < 10_000:
            section, digits = section + (digits or 1) * value, 0
        else:
            total, section, digits = total + (section + digits or 1) * value, 0, 0
    return total + section + digits


@lru_cache(maxsize=10_000)
def match_magnitude(word: str, language: str) -> Magnitude | None:
    """Return the magnitude that the letters `word` start with or abbreviate, such as "million", "mln" or 万."""
    names, folded = _load_magnitude_names(language), fold_text(word, language)
    for name, factor in names:
        if len(name) == 1 and not name.isascii() and folded.startswith(name) and not name.islower():
            # 千 and 百 also start units, 兆 is also "mega", and each Korean syllable has other meanings.
            return Magnitude(factor, 1, 10_000 <= factor < 10**12 and bool(UNSPACED.match(name)))
        if len(name) >= _MIN_INFLECTED_LENGTH and folded.startswith(name[:-1]) and _is_inflection(folded, name):
            return Magnitude(factor, len(word), factor > 1000)
        if folded == name or (UNSPACED.match(name) and folded.startswith(name)):
            return Magnitude(factor, len(name), False)
    if len(folded) <= _MAX_ABBREVIATION_LENGTH:
        pattern = ".*".join(map(re.escape, folded))
        factors = [factor for name, factor in names if re.match(pattern, name)]
        return Magnitude(min(factors), len(word), False) if factors else None
    # A loanword in another script, such as Hindi मिलियन.
    if _LATIN.match(folded):
        return None
    loanwords, prefix = _load_magnitude_names("en"), anyascii(folded[:4])[:3]
    return next((Magnitude(factor, len(word), False) for name, factor in loanwords if name[:3] == prefix), None)


def has_magnitude_names(language: str) -> bool:
    return any(len(name) > 1 or not name.isascii() for name, _ in _load_magnitude_names(language))


def _is_inflection(word: str, name: str) -> bool:
    """Return False for a longer word with the same start, such as "millisecond" beside "million"."""
    return word.startswith(name) or len(word) <= len(name) + 3


@lru_cache(maxsize=16)
def _load_magnitude_names(language: str) -> list[tuple[str, int]]:
    """Return (folded name, factor) for each of the language's magnitudes, longest name first."""
    names = {"k": 1000}
    # Indian English has lakh and crore, and other English texts use them too.
    for tag in (language, "en-IN") if get_primary_language(language) == "en" else (language,):
        names |= {fold_text(name, language): factor for name, factor in _iter_magnitude_names(tag)}
    return sorted(names.items(), key=lambda item: -len(item[0]))


def _iter_magnitude_names(language: str) -> Iterator[tuple[str, int]]:
    if (locale := find_locale(language)) is None:
        return
    for width in ("short", "long"):
        for patterns in locale.compact_decimal_formats[width].values():
            for threshold, number_pattern in patterns.items():
                name = _PATTERN_SYNTAX.sub("", number_pattern.pattern).strip()
                zero_count = number_pattern.pattern.count("0")
                if name and zero_count:
                    yield name, int(threshold) // 10 ** (zero_count - 1)
    # The compact formats lack 百 and 千, and in English the Indian magnitudes.
    for factor in (100, 1000, 10**5, 10**7):
        for spelling in _spell_number(factor, language, ordinals=False):
            one, _, name = spelling.rpartition(" ")
            if one in _spell_number(1, language) and factor > 1000:
                yield name, factor
            elif factor <= 1000 and unicodedata.east_asian_width(spelling[-1]) == "W":
                yield spelling[-1], factor
