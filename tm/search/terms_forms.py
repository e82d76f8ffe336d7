"""Matching the inflected forms of a term's words."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import override

import Stemmer
lazy from rapidfuzz.distance import Prefix

from tm.search.terms_morphology import (
    SEMITIC_BLOCKS,
    SemiticAffixes,
    build_lemmatiser,
    is_korean_ending,
    list_japanese_forms,
)
from tm.text.languages import get_primary_language
from tm.text.tagged import CodeKind, TaggedText
lazy from tm.text.tokens import fold_text, stem_word

_MAX_CACHED_WORDS = 500_000
_MAX_KOREAN_WORD_LENGTH = 30
_ROOT_LENGTH = 3  # Without a stemmer, a word's forms share this many first letters.
# Full-width and half-width characters, and the presentation forms of Latin, Hebrew and Arabic letters.
_COMPATIBILITY_CHARACTER = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\uff01-\uffee][\uff9e\uff9f]?")


class UnformattedText:
    """Tagged text without paired codes, so that formatting splits neither words nor terms."""

    __slots__ = ("_code_offsets", "text")

    def __init__(self, tagged: TaggedText) -> None:
        self._code_offsets: list[int] = []  # Offsets in `text` of the removed paired codes.
        parts = tagged.parts
        if len(parts) == 1 and isinstance(parts[0], str):
            self.text = parts[0]
            return
        runs, length = [], 0
        for part in parts:
            if isinstance(part, str) or part.kind is CodeKind.STANDALONE:
                runs.append(part if isinstance(part, str) else "\ufffc")
                length += len(runs[-1])
            else:
                self._code_offsets.append(length)
        self.text = "".join(runs)

    def map_span(self, start: int, end: int) -> tuple[int, int]:
        """Convert a span of `text` to offsets into the tagged text."""
        if not self._code_offsets:
            return start, end
        first = start + bisect_right(self._code_offsets, start)
        return first, max(first, end + bisect_left(self._code_offsets, end))


def fold_width(text: str) -> str:
    """Return `text` with ordinary characters for its full-width, half-width and presentation forms."""
    return text if text.isascii() else _COMPATIBILITY_CHARACTER.sub(_normalise_match, text)


def map_folded_offsets(text: str) -> list[int]:
    """Return the offset in `text` of each character of `fold_width(text)`, and of its end."""
    offsets: list[int] = []
    end = 0
    for match in _COMPATIBILITY_CHARACTER.finditer(text):
        offsets += [*range(end, match.start()), *[match.start()] * len(_normalise_match(match))]
        end = match.end()
    return [*offsets, *range(end, len(text) + 1)]


def _normalise_match(match: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", match[0])


class WordForms(dict[str, str]):
    """Maps a word as written to a key that its regular forms share. It stems, and uses no dictionary."""

    # Whether a form's key can differ from its term's. If so, `iter_keys` gives the candidates.
    has_irregular_keys = False
    has_attached_particles = False

    def __init__(self, language: str) -> None:
        self._language = language
        self._primary = get_primary_language(language)
        self._uses_stemmer = _has_stemmer(self._primary)

    def __missing__(self, surface: str) -> str:
        if len(self) > _MAX_CACHED_WORDS:
            self.clear()
        key = self[surface] = self._stem_word(self.normalise_text(surface))
        return key

    def normalise_text(self, text: str) -> str:
        # "_File" marks a shortcut.
        return fold_text(text, self._language).lstrip("_") or text

    def list_spellings(self, term: str) -> list[str]:
        """Return the texts under which `term` is indexed."""
        term = fold_width(term)
        return [term, *list_japanese_forms(term)] if self._primary == "ja" and term else [term]

    def iter_keys(self, surface: str) -> Iterator[str]:
        """Yield the keys of the words that `surface` can be a form of, the most likely first."""
        yield self[surface]

    def get_root(self, term_word: str) -> str:
        """Return the prefix of `term_word` that regular inflection and compounding do not change."""
        if self._uses_stemmer:
            return self[term_word]
        word = self.normalise_text(term_word)
        return word[: max(_ROOT_LENGTH, len(word) - 2)]

    def get_lemma(self, surface: str) -> str:
        """Return the normalised dictionary form of `surface`, or `surface` normalised if that is unknown."""
        return self.normalise_text(surface)

    def is_inflection(self, surface: str, term_word: str) -> bool:
        """Return whether `surface`, which shares a key with `term_word`, is a form of it."""
        word, base = self.normalise_text(surface), self.normalise_text(term_word)
        if word == base:
            return True
        if not self._uses_stemmer:
            shared = Prefix.similarity(word, base)
            return word.startswith(self.get_root(term_word)) and len(word) - shared <= 3
        if self._primary == "en":
            # The stemmer also joins derivations: "organ" and "organization", "set" and "setting".
            return _is_english_form(word, base) or (base.endswith("s") and _is_english_form(base, word))
        return len(word) >= len(base) - 3

    def _stem_word(self, word: str) -> str:
        if self._uses_stemmer:
            return stem_word(word, self._language)
        return word[:_ROOT_LENGTH] if word[0].isalpha() else word


class _LemmaForms(WordForms):
    """Adds the forms whose stem changes, such as Polish "karcie" for "karta". The dictionary loads on first use."""

    has_irregular_keys = True

    def __init__(self, language: str, lemmatise: Callable[[str], str | None]) -> None:
        super().__init__(language)
        self._lemmatise = lru_cache(maxsize=_MAX_CACHED_WORDS)(lemmatise)

    @override
    def get_lemma(self, surface: str) -> str:
        return self.normalise_text(self._lemmatise(fold_text(surface, self._language).replace("_", "")) or surface)

    @override
    def iter_keys(self, surface: str) -> Iterator[str]:
        yield self[self.get_lemma(surface)]
        yield self[surface]

    @override
    def is_inflection(self, surface: str, term_word: str) -> bool:
        if self.get_lemma(surface) in (self.get_lemma(term_word), self.normalise_text(term_word)):
            return True
        return self[surface] == self[term_word] and super().is_inflection(surface, term_word)


class _SemiticForms(_LemmaForms):
    """Adds the conjunctions, prepositions and articles that Arabic and Hebrew attach to the front of a word."""

    has_attached_particles = True

    def __init__(self, language: str, lemmatise: Callable[[str], str | None]) -> None:
        super().__init__(language, lemmatise)
        self._affixes = SemiticAffixes(self._primary)

    @override
    def normalise_text(self, text: str) -> str:
        return super().normalise_text(text).replace("_", "").translate(self._affixes.spelling) or text

    @override
    def iter_keys(self, surface: str) -> Iterator[str]:
        yield from super().iter_keys(surface)
        yield from map(self.__getitem__, self._affixes.iter_hosts(self.normalise_text(surface)))
        for host in self._affixes.iter_hosts(surface):
            yield self[self.get_lemma(host)]

    @override
    def get_root(self, term_word: str) -> str:
        return self[term_word]

    @override
    def is_inflection(self, surface: str, term_word: str) -> bool:
        return not set(super().iter_keys(term_word)).isdisjoint(self.iter_keys(surface))

    @override
    def _stem_word(self, word: str) -> str:
        return self._affixes.stem_word(word)


class _KoreanForms(WordForms):
    """Korean attaches particles and endings to an unchanged noun, which may be in Latin letters."""

    has_irregular_keys = has_attached_particles = True

    @override
    def iter_keys(self, surface: str) -> Iterator[str]:
        word = self.normalise_text(surface)
        yield word
        for length in range(min(len(word) - 1, _MAX_KOREAN_WORD_LENGTH), 0, -1):
            if not word[length].isascii() and is_korean_ending(word[length:], word[:length]):
                yield word[:length]

    @override
    def get_root(self, term_word: str) -> str:
        return self.normalise_text(term_word)

    @override
    def is_inflection(self, surface: str, term_word: str) -> bool:
        return self.normalise_text(term_word) in self.iter_keys(surface)

    @override
    def _stem_word(self, word: str) -> str:
        return word[:2] if word[0].isalpha() else word  # A Korean letter is a syllable.


@lru_cache(maxsize=16)
def get_word_forms(language: str) -> WordForms:
    primary = get_primary_language(language)
    if lemmatise := build_lemmatiser(primary):
        return (_SemiticForms if primary in SEMITIC_BLOCKS else _LemmaForms)(language, lemmatise)
    return _KoreanForms(language) if primary == "ko" else WordForms(language)


def _is_english_form(word: str, base: str) -> bool:
    roots = (base, base[:-1], f"{base[:-1]}i", base + base[-1])  # save, sav-, copi-, stopp-
    return word == f"{base}s" or any(word == root + ending for root in roots for ending in ("es", "ed", "ing"))


def _has_stemmer(language: str) -> bool:
    try:
        Stemmer.Stemmer("no" if language in ("nb", "nn") else language)
    except KeyError, UnicodeError:
        return False
    return True
