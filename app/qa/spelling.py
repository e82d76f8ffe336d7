"""Misspelt words, and words typed twice."""

import re
from collections.abc import Iterator
from itertools import pairwise
from operator import eq

from app.qa.check_input import CheckInput, quote_excerpt
from app.qa.finding import Violation
from tm.text.languages import get_primary_language
lazy from app.qa.spell_checker import strip_shortcut_marks

# Doubled on purpose, as in "die, die die" or "nous nous".
_REPEATABLE_WORDS = {
    "en": "had that", "de": "die der das den dem sie", "fr": "nous vous", "nl": "je dat die ze het",
    "da": "for er så", "nb": "for er så", "sv": "för var så om",
}  # fmt: skip
_REDUPLICATING_LANGUAGES = ("af", "fil", "hi", "id", "ms", "sw", "tr", "ur", "vi")


def check_spelling(pair: CheckInput) -> Iterator[Violation]:
    """Report unknown words, except those in the source or in its terms' translations."""
    speller = pair.references.speller
    unknown = speller.find_misspellings(pair.target, pair.source) if speller else []
    if not unknown:
        return
    accepted_text = " ".join([pair.source, *(*hit.translations for hit in pair.hits)])
    accepted_text = strip_shortcut_marks(accepted_text).casefold()
    for start, word in unknown:
        if not _contains_word(accepted_text, strip_shortcut_marks(word).casefold()):
            message = f"{quote_excerpt(word)} is not in the dictionary."
            yield pair.flag_target(message, start, start + len(word))


def check_repeated_words(pair: CheckInput) -> Iterator[Violation]:
    words = pair.target.lower().split()
    if not any(map(eq, words, words[1:], strict=False)):
        return
    language = get_primary_language(pair.segment.languages.target)
    source_words = pair.source.lower().split()
    if language in _REDUPLICATING_LANGUAGES or any(map(eq, source_words, source_words[1:], strict=False)):
        return
    for first, second in pairwise(re.finditer(r"\S+", pair.target)):
        word = second[0]  # It must be in lower case: "wissen Wissen" is two words.
        is_repeated = word == first[0].lower() and len(word) > 1 and word.isalpha()
        if is_repeated and word not in _REPEATABLE_WORDS.get(language, "").split():
            yield pair.flag_target(f"{quote_excerpt(word)} is there twice.", *second.span())


def _contains_word(text: str, word: str) -> bool:
    """Return whether `text` contains `word`, ignoring a plural or genitive "s"."""
    stem = word.removesuffix("s").rstrip("'’")
    start = text.find(stem)
    while start >= 0:
        rest = text[start + len(stem) : start + len(stem) + 2].removeprefix("s")
        if not text[start - 1 : start].isalpha() and not rest[:1].isalpha():
            return True
        start = text.find(stem, start + 1)
    return False
