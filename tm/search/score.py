"""The match score of two tagged texts.

With L the longer length in words and d the Levenshtein distance, in integers:

    score = max(0, 50 * (2*L - d_stems - d_words) // L - penalties)
"""

import unicodedata
from bisect import bisect_left
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance.Levenshtein import distance

from tm.records.memory import Penalty
from tm.text.tagged import TaggedText
from tm.text.tokens import GENERIC, TOKEN, build_atom_analyser, get_token_pattern, split_atoms

CASE = Penalty("case", 1)
PUNCTUATION = Penalty("punctuation", 1)
NUMBERS = Penalty("numbers", 1)
TAGS = Penalty("tags", 1)

_MAX_CACHED_ATOMS = 20_000  # Per language.


@dataclass(frozen=True, slots=True)
class Score:
    value: int
    penalties: tuple[Penalty, ...] = ()


IDENTICAL = Score(100)
NO_MATCH = Score(0)


class TextProfile(NamedTuple):
    """The features of a text that scoring uses. Create one with `from_text`."""

    text: TaggedText
    forms: list[str]  # The words with their case.
    words: list[str]
    stems: list[str]
    numbers: list[str]  # And placeholders.
    marks: list[str]  # Every other character except single spaces.

    @staticmethod
    def from_text(text: TaggedText, language: str) -> TextProfile:
        cache = get_atom_cache(language)
        forms, words, stems, numbers, marks = [], [], [], [], []
        for atom in split_atoms(text.plain):
            analysis = cache[atom]
            if analysis is None:
                marks.append(atom)
                continue
            word = analysis[0]
            if word is GENERIC:
                numbers.append(atom)
            forms.append(word if word is GENERIC else atom)
            words.append(word)
            stems.append(analysis[1])
        return TextProfile(text, forms, words, stems, numbers, marks)


def compute_score(query: TaggedText, source: TaggedText, language: str) -> int:
    """Return a score from 0 to 100, without memory penalties or the context bonus."""
    return compare_profiles(TextProfile.from_text(query, language), TextProfile.from_text(source, language)).value


def compare_profiles(query: TextProfile, source: TextProfile) -> Score:
    if not (query.words and source.words):
        is_equal = _to_nfc(query.text) == _to_nfc(source.text) and not _has_tag_mismatch(query, source)
        return IDENTICAL if is_equal and query.text else NO_MATCH
    length = max(len(query.words), len(source.words))
    edit_count = distance(query.words, source.words)
    if edit_count:
        # If words differ, marks and numbers cannot be aligned, so their order is ignored.
        marks_differ = sorted(query.marks) != sorted(source.marks)
        numbers_differ = sorted(query.numbers) != sorted(source.numbers)
    else:
        marks_differ = _extract_separators(query.text) != _extract_separators(source.text)
        numbers_differ = query.numbers != source.numbers
    penalties = (
        (CASE,) * (distance(query.forms, source.forms) > edit_count)
        + (PUNCTUATION,) * marks_differ
        + (NUMBERS,) * numbers_differ
        + (TAGS,) * _has_tag_mismatch(query, source)
    )
    similarity = 50 * (2 * length - distance(query.stems, source.stems) - edit_count) // length
    return Score(max(0, similarity - len(penalties)), penalties)


class _AtomCache(dict[str, tuple[str, str] | None]):
    def __init__(self, language: str) -> None:
        self._analyse_atom = build_atom_analyser(language)

    def __missing__(self, atom: str) -> tuple[str, str] | None:
        if len(self) > _MAX_CACHED_ATOMS:
            self.clear()
        analysis = self[atom] = self._analyse_atom(atom)
        return analysis


get_atom_cache = lru_cache(maxsize=8)(_AtomCache)


def _to_nfc(text: TaggedText) -> str:
    return unicodedata.normalize("NFC", text.plain)


def _extract_separators(text: TaggedText) -> list[str]:
    composed = _to_nfc(text)
    return get_token_pattern(composed).split(composed)


def _has_tag_mismatch(query: TextProfile, source: TextProfile) -> bool:
    query_text, source_text = query.text, source.text
    if len(query_text.parts) == len(source_text.parts) == 1 and query.words and source.words:
        return False
    first, second = query_text.structure, source_text.structure
    if query_text.plain == source_text.plain or not (first and second):
        return first != second
    if [code[1:] for code in first] != [code[1:] for code in second]:
        return True
    # In different texts, tags align if equally many words precede them, or follow them.
    growth = len(query.words) - len(source.words)
    pairs = zip(_count_words_before_tags(query_text), _count_words_before_tags(source_text), strict=True)
    return any(left - right not in (0, growth) for left, right in pairs)


def _count_words_before_tags(text: TaggedText) -> list[int]:
    starts = [match.start() for match in TOKEN.finditer(text.plain)]
    return [bisect_left(starts, code[0] - index) for index, code in enumerate(text.structure)]
