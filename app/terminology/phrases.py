"""Finds the spans of a text that could be terms."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import groupby
from typing import NamedTuple

import regex
lazy from stop_words import safe_get_stop_words

from app.nlp.pos_tagger import Word, tag_sentences
from app.nlp.wordlists import load_word_list
from tm.search.terms_forms import get_word_forms
from tm.text.languages import get_primary_language
from tm.text.tokens import PLACEHOLDER, fold_text

MAX_WORDS = 4
_MAX_LETTERS = 8  # In a script without spaces.

_UNSPACED = r"\p{Han}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[\p{{L}}--[{_UNSPACED}\p{{Hiragana}}]]"
# A word may contain hyphens and mnemonic marks. An elided word, such as "l'", is its own token.
_WORD = regex.compile(
    rf"(?P<letter>[[{_UNSPACED}]&&\p{{L}}]\p{{M}}*)|{_LETTER}{{1,4}}['’](?={_LETTER})"
    rf"|[_~&]?{_LETTER}(?:[-_~&]?[{_LETTER}\p{{M}}\d\u00ad])*",
    regex.V1,
)
_MNEMONIC_MARKS = re.compile("[_~&\u00ad]")
_NOUN_TAGS = frozenset({"NN0", "NN1", "NN2", "NP0"})
NOUN_CAPITALISING_LANGUAGES = ("de", "lb")


class Phrase(NamedTuple):
    key: tuple[str, ...]  # Shared by its inflected forms.
    text: str
    start: int
    end: int
    starts_sentence: bool  # If True, an initial capital is not significant.


class _Token(NamedTuple):
    key: str
    start: int
    end: int
    is_function_word: bool
    is_unspaced: bool


def iter_source_phrases(text: str, language: str) -> Iterator[Phrase]:
    """Yield noun phrases by POS tag for English, otherwise runs of content words."""
    if get_primary_language(language) == "en":
        return _iter_noun_phrases(text)
    phrases = iter_phrases(text, language)
    if get_primary_language(language) in NOUN_CAPITALISING_LANGUAGES:
        return (phrase for phrase in phrases if _is_german_noun_phrase(phrase))
    return phrases


def iter_phrases(text: str, language: str) -> Iterator[Phrase]:
    """Yield every short run of words that neither starts nor ends with a function word."""
    for run in _iter_token_runs(text, language):
        keys = tuple(token.key for token in run)
        for index, first in enumerate(run):
            if first.is_function_word:
                continue
            starts_sentence = _is_sentence_start(text, first.start)
            max_length = _MAX_LETTERS if first.is_unspaced else MAX_WORDS
            for end, last in enumerate(run[index : index + max_length], index + 1):
                if not last.is_function_word and last.end - first.start > 1:
                    phrase_text = _strip_mnemonics(text[first.start : last.end])
                    yield Phrase(keys[index:end], phrase_text, first.start, last.end, starts_sentence)


def _iter_token_runs(text: str, language: str) -> Iterator[list[_Token]]:
    """Yield runs of tokens that are separated by at most one space."""
    if "%" in text or "{" in text:
        text = PLACEHOLDER.sub(lambda match: "#" * len(match[0]), text)
    run: list[_Token] = []
    for match in _WORD.finditer(text):
        start, end = match.span()
        if run and text[run[-1].end : start] not in (" ", "", "\u00a0"):
            yield run
            run = []
        key, is_function_word = _analyse_word(match[0], language)
        run.append(_Token(key, start, end, is_function_word, bool(match["letter"])))
    yield run


@lru_cache(maxsize=200_000)
def _analyse_word(surface_form: str, language: str) -> tuple[str, bool]:
    word = fold_text(_strip_mnemonics(surface_form), language)
    is_function_word = word[-1] in "'’" or word in _load_function_words(get_primary_language(language))
    return get_word_forms(language)[word], is_function_word


@cache
def _load_function_words(language: str) -> frozenset[str]:
    if language == "en":  # The library's English list also contains nouns such as "computer".
        return load_word_list("function_words")
    return frozenset(fold_text(word, language) for word in safe_get_stop_words(language))


def _iter_noun_phrases(text: str) -> Iterator[Phrase]:
    for words in tag_sentences(text):
        for fits, group in groupby(words, _is_noun_phrase_word):
            run = list(group) if fits else []
            for end, last in enumerate(run, 1):
                if last.tag not in _NOUN_TAGS or len(last.text) < 3:
                    continue
                for index in range(max(end - MAX_WORDS, 0), end):
                    part = run[index:end]
                    if index < end - 1 and (part[0].tag == "NN2" or _is_adjective_after_noun(run, index + 1)):
                        continue
                    yield Phrase(
                        (*(word.lower for word in part[:-1]), _singularise_noun(last)),
                        " ".join(word.text for word in part),
                        part[0].start,
                        last.end,
                        part[0] is words[0],
                    )


def _is_noun_phrase_word(word: Word) -> bool:
    fits = word.tag in _NOUN_TAGS or word.tag == "AJ0"
    return fits and len(word.text) > 1 and word.lower not in load_word_list("function_words")


def _is_adjective_after_noun(run: list[Word], index: int) -> bool:
    return run[index].tag == "AJ0" and run[index - 1].tag in _NOUN_TAGS


def _singularise_noun(noun: Word) -> str:
    word = noun.lower
    if noun.tag != "NN2" or not word.endswith("s"):
        return word
    if word.endswith("ies"):
        return f"{word[:-3]}y"
    return word[:-2] if word.endswith(("sses", "shes", "tches", "nches", "xes")) else word[:-1]


def _is_german_noun_phrase(phrase: Phrase) -> bool:
    """Return whether `phrase` is a noun preceded only by adjectives, if anything."""
    *modifiers, noun = phrase.text.split()
    are_adjectives = all(word.islower() and word.endswith(("e", "en", "er", "es")) for word in modifiers)
    has_function_word = any(word in _load_function_words("de") for word in modifiers)
    return noun[0].isupper() and are_adjectives and not has_function_word


def _is_sentence_start(text: str, start: int) -> bool:
    before = text[max(start - 4, 0) : start].rstrip(" \n\ufffc\"“„«»'(¿¡")
    return not before or before[-1] in ".!?:"


def _strip_mnemonics(text: str) -> str:
    return _MNEMONIC_MARKS.sub("", text)
