"""English words with their parts of speech, from HanTa. The model loads at the first call.

Tags are the British National Corpus's (C5): NN1 and NN2 for singular and plural nouns, NP0 for
names, AJ0 for adjectives, VVB, VVI, VVZ, VVD, VVG and VVN for the forms of a verb, and so on.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

lazy from HanTa.HanoverTagger import HanoverTagger

from tm.text.tokens import PLACEHOLDER

LITERAL = "LIT"  # A placeholder, tag, path or identifier: a name that is not English.
PUNCTUATION_TAG = "PUN"

_SHORTCUT = r"(?:[_~&](?=[^\W\d_]))?"
_TOKEN = re.compile(
    rf"{_SHORTCUT}[^\W\d_]+(?=n['’]t\b)|n['’]t\b|(?<=\w)['’](?:s|re|ve|ll|d|m)\b"
    r"|\b(?:e\.g|i\.e|etc|vs|cf)\."
    rf"|(?:--?|[%$@~&/\\.](?<!\w.))?\w+(?:(?:[-‑./\\~&@=]|::|://)\w+)*(?:\(\))?|\S"
)
_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:[-‑][^\W\d_]+)*|\d[\d.,]*|n't|'[a-z]+|[a-z.]+\.")
_WORD_WITH_SHORTCUT = re.compile(r"[_~&][A-Za-z][a-z-]*|[A-Z][a-z]*[_~&][a-z]+")
_INNER_CAPITAL = re.compile("[a-z][A-Z]")
_MAX_WORD_LENGTH = 28  # Tagging an unknown word takes time quadratic in its length.
_MAX_SENTENCE_WORDS = 400
_SENTENCE_TERMINATORS = frozenset(".!?")


class Word(NamedTuple):
    text: str  # Without a shortcut mark.
    lower: str
    tag: str
    start: int
    end: int


def tag_sentences(text: str) -> list[list[Word]]:
    """Split and tag `text`, normally `UnformattedText(source).text`. U+FFFC is tagged `LITERAL`."""
    return [_tag_sentence(sentence) for sentence in _split_sentences(text)]


@lru_cache(maxsize=50_000)
def get_tag_scores(word: str) -> dict[str, float]:
    """Return each possible tag of `word` with its log frequency in English."""
    return dict(_load_model().tag_word(word[:_MAX_WORD_LENGTH], cutoff=6, casesensitive=False))


def is_known_word(word: str) -> bool:
    """Return whether the lower-case `word` is an English stem in the model's lexicon."""
    return word in _load_stems()


def _split_sentences(text: str) -> Iterator[list[Word]]:
    masked = text
    if "%" in text or "{" in text:
        masked = PLACEHOLDER.sub(lambda match: "$".ljust(len(match[0]), "_"), text)
    sentence: list[Word] = []
    for match in _TOKEN.finditer(masked):
        start, end = match.span()
        if sentence and _is_sentence_boundary(sentence, text, start):
            yield sentence
            sentence = []
        sentence.append(Word(*_parse_token(text[start:end]), start, end))
    if sentence:
        yield sentence


def _is_sentence_boundary(sentence: list[Word], text: str, start: int) -> bool:
    last = sentence[-1]
    is_terminated = last.text in _SENTENCE_TERMINATORS and last.end < start
    return is_terminated or "\n\n" in text[last.end : start] or len(sentence) >= _MAX_SENTENCE_WORDS


@lru_cache(maxsize=100_000)
def _parse_token(token: str) -> tuple[str, str, str]:
    """Return the word, its lower-case form, and its tag ("" if that depends on context)."""
    if _WORD_WITH_SHORTCUT.fullmatch(token):
        token = re.sub("[_~&]", "", token)
    word = token.replace("’", "'") if len(token) > 1 else token
    if len(word) == 1 and not word.isalnum():
        tag = LITERAL if word == "\ufffc" else PUNCTUATION_TAG
    elif len(word) > _MAX_WORD_LENGTH or not _PLAIN_WORD.fullmatch(word) or _INNER_CAPITAL.search(word):
        tag = LITERAL
    else:
        tag = ""
    return word, word.lower(), tag


def _tag_sentence(sentence: list[Word]) -> list[Word]:
    tokens = [_get_substitute_token(word) if word.tag else word.text for word in sentence]
    # In title case, the tagger would take capitalised words for proper nouns.
    long_words = [word.text for word in sentence if not word.tag and len(word.text) > 3]
    is_title_case = not any(text[0].islower() for text in long_words)
    tags = _load_model().tag_sent(tokens, taglevel=0, casesensitive=not is_title_case)
    return [
        word if word.tag else Word(word.text, word.lower, tag, word.start, word.end)
        for word, tag in zip(sentence, tags, strict=True)
    ]


def _get_substitute_token(word: Word) -> str:
    if word.tag == LITERAL:
        return "London"
    return word.text if word.text in ".,;:!?()" else '"' if word.text in "\"'“”‘’`" else ","


@cache
def _load_stems() -> frozenset[str]:
    model = _load_model()
    return frozenset(model.cache).union(*model.LP_m_t.values())


@cache
def _load_model() -> Any:
    # Use the full path: given a bare name, HanTa would unpickle a file in the working directory.
    model = HanoverTagger(str(files("HanTa") / "morphmodel_en.pgz"))
    # HanTa does not cache its analysis of rare words.
    model._tag_word = lru_cache(maxsize=100_000)(model._tag_word)
    return model
