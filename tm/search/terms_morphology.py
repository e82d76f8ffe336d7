"""What stemmers miss: lemmas, and the particles and endings of Arabic, Hebrew, Korean and Japanese.

Lemmas come from simplemma, affixes from `resources/languages`, and letter variants from Unicode properties.
"""

import unicodedata
from collections.abc import Callable, Iterator
from functools import cache

import regex
lazy from simplemma.strategies import DefaultStrategy
lazy from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

lazy from tm.text.language_data import load_language_data

SEMITIC_BLOCKS = {"ar": range(0x600, 0x700), "he": range(0x590, 0x600)}
MIN_STEM_LENGTH = 3
KOREAN_ENDING_LENGTH = 3  # The copula has thousands of forms, which are recognised by this many first syllables.

# Snowball covers their regular forms, and a dictionary would slow the most common pairs.
_LANGUAGES_WITHOUT_LEMMAS = ("de", "en")
_SIMPLEMMA_NAMES = {"bs": "hbs", "fil": "tl", "hr": "hbs", "sr": "hbs"}
_MAX_WORD_LENGTH = 60  # A longer string is no word, and is slow to decompose.
_MIN_BASE_LENGTH = 2
_MAX_AFFIX_LENGTH = 7
# The parts of a Unicode name that distinguish a variant from the letter that writers often type instead.
_VARIANT_NAME = regex.compile(r"FINAL |(?<=ALEF) (?:WITH .*|WASLA)")
_SUBSTITUTE_NAMES = {
    "ARABIC LETTER ALEF MAKSURA": "ARABIC LETTER YEH",
    "ARABIC LETTER TEH MARBUTA": "ARABIC LETTER HEH",
}

_KATAKANA = r"[\p{Katakana}ー]"
# Inside a run of katakana: after only one letter, or before only one letter or one that starts no word.
_KATAKANA_HEAD = regex.compile(f"(?<={_KATAKANA})(?<!{_KATAKANA}{{2}}){_KATAKANA}")
_KATAKANA_TAIL = regex.compile(rf"(?<={_KATAKANA})(?=\p{{Katakana}})(?:[\p{{Line_Break=CJ}}ン]|.(?!{_KATAKANA}))")
_HAN = regex.compile(r"\p{Han}")


class SemiticAffixes:
    """The affixes of normalised words. Their stems follow the light stemming of Larkey et al. (2007)."""

    def __init__(self, language: str) -> None:
        data = load_language_data(language)
        self.spelling = build_spelling_table(language)
        self._article: str = data["article"]
        self._proclitics = frozenset(data["proclitics"])  # Sequences of conjunction, preposition and article.
        self._suffixes = frozenset(data["suffixes"])

    def iter_hosts(self, word: str) -> Iterator[str]:
        """Yield `word` without each prefix that can be a sequence of particles."""
        for length in range(1, min(len(word) - _MIN_BASE_LENGTH, _MAX_AFFIX_LENGTH) + 1):
            if word[:length] in self._proclitics:
                yield word[length:]

    def stem_word(self, word: str) -> str:
        """Return `word` without its article and its longest suffix."""
        if len(word) >= len(self._article) + MIN_STEM_LENGTH:
            word = word.removeprefix(self._article)
        for length in range(max(MIN_STEM_LENGTH, len(word) - _MAX_AFFIX_LENGTH), len(word)):
            if word[length:] in self._suffixes:
                return word[:length]
        return word


def build_spelling_table(language: str) -> dict[int, str | None]:
    """Return a translation table that unifies the letter variants of Arabic or Hebrew and removes vowel points."""
    table: dict[int, str | None] = {}
    for code in SEMITIC_BLOCKS[language]:
        name = unicodedata.name(chr(code), "")
        if unicodedata.category(chr(code)) in ("Mn", "Lm"):
            table[code] = None
        elif (base_name := _SUBSTITUTE_NAMES.get(name) or _VARIANT_NAME.sub("", name)) != name:
            table[code] = unicodedata.lookup(base_name)
    return table


def is_korean_ending(ending: str, noun: str) -> bool:
    """Return whether `noun` with `ending` attached is a form of that noun."""
    if noun + ending[0] in _load_korean_words("homographs"):
        return False
    if _is_noun_ending(ending, noun[-1]):
        return True
    # A longer noun also makes verbs, and takes suffixes of one syllable. With one syllable, that gives other words.
    is_verb = ending[0] in _load_korean_words("verb_syllables")
    return len(noun) > 1 and (is_verb or _is_noun_ending(ending[1:], ending[0]))


def _is_noun_ending(ending: str, previous: str) -> bool:
    """Return whether `ending` can follow the letter `previous`: a plural suffix, then particles or the copula."""
    if ending[:1] in _load_korean_words("plurals"):
        previous, ending = ending[0], ending[1:]
    particles, copula_forms = _get_korean_endings(previous)
    if not ending or ending in particles or ending[:KOREAN_ENDING_LENGTH] in copula_forms:
        return True
    return any(
        ending[:length] in particles and ending[length:] in _get_korean_endings(ending[length - 1])[0]
        for length in range(1, min(len(ending), _MAX_AFFIX_LENGTH))
    )


def _get_korean_endings(previous: str) -> tuple[frozenset[str], frozenset[str]]:
    """Return the particles and the forms of the copula that agree with the final sound of the letter `previous`."""
    name = unicodedata.name(unicodedata.normalize("NFD", previous)[-1], "")
    if name.startswith("HANGUL JONGSEONG"):
        return _load_korean_endings("rieul" if name.endswith(" RIEUL") else "consonant")
    return _load_korean_endings("vowel") if name.startswith("HANGUL") else _load_korean_endings("vowel", "consonant")


@cache
def _load_korean_words(kind: str) -> frozenset[str]:
    return frozenset(load_language_data("ko")[kind])


@cache
def _load_korean_endings(*sounds: str) -> tuple[frozenset[str], frozenset[str]]:
    data = load_language_data("ko")
    particles, copula_forms = (frozenset({*data[kind][s] for s in sounds}) for kind in ("particles", "copula"))
    return particles, copula_forms


def splits_katakana_word(text: str, start: int, end: int) -> bool:
    """Return whether `start:end` leaves a part of a katakana word that cannot be a word, as ログ does in プログラム."""
    return bool(_KATAKANA_HEAD.match(text, start) or _KATAKANA_TAIL.match(text, end))


def list_japanese_forms(term: str) -> list[str]:
    """Return the stems that a Japanese verb or adjective in its dictionary form takes before its endings."""
    conjugations = load_language_data("ja")["conjugations"]
    if len(term) > 2 and term[-2:] in conjugations:  # A noun with する.
        return [term[:-2] + ending for ending in conjugations[term[-2:]]]
    # Without a kanji, a word that ends like a verb is more likely a noun or a particle.
    endings = conjugations.get(term[-1], ())
    return [term[:-1] + ending for ending in endings] if endings and _HAN.search(term[-4:-1]) else []


def build_lemmatiser(language: str) -> Callable[[str], str | None] | None:
    """Return a function from a word to its lemma, if known, or None if `language` has no dictionary."""
    name = _SIMPLEMMA_NAMES.get(language, language)
    if language in _LANGUAGES_WITHOUT_LEMMAS or name not in SUPPORTED_LANGUAGES:
        return None
    return lambda word: _create_strategy().get_lemma(word, name) if len(word) <= _MAX_WORD_LENGTH else None


@cache
def _create_strategy() -> DefaultStrategy:
    return DefaultStrategy(low_memory=True)
