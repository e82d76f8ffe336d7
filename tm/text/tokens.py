"""Tokenisation for matching: words are NFC and case-folded, each with exactly one stem.

In scripts written without spaces, each letter is a word. All numbers and placeholders map to one
generic word.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, lru_cache

import regex
import Stemmer

from tm.text.languages import get_primary_language

GENERIC = "0"  # The word of any number or placeholder. No other word starts with a digit.

_NUMBER = r"\d+(?:[.,]\d+|[\u00a0\u202f]\d{3}(?!\d))*"
_UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}ーｰ\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&\p{L}]"
_LETTER = rf"[\p{{L}}--{_UNSPACED}]"
_INNER = r"\d_\u00ad\u200c\u200d"  # Allowed inside a word, besides letters and their marks.


def _build_placeholder_regex(letter: str) -> str:
    name = rf"[{letter}\d_.]"
    return (
        rf"%(?<!\d%)(?:\d+\$|\({name}+\))?[-+#]*[\d*]*(?:\.[\d*]+)?(?:hh?|ll?|[zjtLq])?[a-zA-Z@]"
        rf"|%\d+|\{{\{{ ?{name}+ ?\}}\}}|[$%]?\{{{name}*(?:[:!][^{{}} ]{{1,20}})?\}}"
    )


NUMBER = regex.compile(_NUMBER)
# A number that may be a version or section number, and has no other value in any notation.
VERSION_LIKE = regex.compile(r"\d+\.\d{1,2}")
# Those of them that are more likely amounts, since a chapter rarely has 20 sections and none is numbered 0.
AMOUNT_LIKE = regex.compile(r"\d+\.[02-9]\d|0\.\d{1,2}")
LABEL_WORD = (  # It precedes a section or version number.
    r"§|\b(?i:annex|appendix|article|chapter|clause|fig|figure|item|no|paragraph|release"
    r"|revision|section|step|table|version)"
)
UNSPACED = regex.compile(_UNSPACED, regex.V1)
PLACEHOLDER = regex.compile(_build_placeholder_regex(_LETTER), regex.V1)
_WORD = rf"_{{0,3}}{_LETTER}[{_LETTER}\p{{M}}{_INNER}]*|{_UNSPACED}\p{{M}}*"
TOKEN = regex.compile(rf"{_WORD}|{_NUMBER}|{PLACEHOLDER.pattern}", regex.V1)
_ATOM = r"(?s)(?: (?! ))?({}|.)"

# The same for Latin and Cyrillic text, in the standard library's engine: three times as fast.
# Such text has no combining marks, so it is in NFC already.
_SIMPLE_LETTER = r"a-zA-ZªµºÀ-ÖØ-öø-\u024f\u0400-\u0481"
_NOT_SIMPLE = re.compile(r"[^\0-\u024f\u0400-\u0481\u2002-\u206f\u20ac\u2122\u2190-\u21ff\ud800]")
_SIMPLE_WORD = rf"[{_SIMPLE_LETTER}][{_SIMPLE_LETTER}{_INNER}]*+"
_SIMPLE_TOKEN = re.compile(
    rf"{_SIMPLE_WORD}|_{{1,3}}{_SIMPLE_WORD}|{_NUMBER}|{_build_placeholder_regex(_SIMPLE_LETTER)}", re.ASCII
)
_SIMPLE_ATOM = re.compile(_ATOM.format(_SIMPLE_TOKEN.pattern), re.ASCII)

# Increment the first number whenever the tokenisation of words or marks changes.
TOKENISER_VERSION = (
    f"tokens 3, Unicode {unicodedata.unidata_version}, regex {regex.__version__}, stemmer {Stemmer.version()}"
)

END = "\ud800"  # Terminates each text's atoms. No stored text contains a lone surrogate.

_TEXT_SEPARATOR = f" {END} "
_DOTLESS = ("tr", "az")  # Languages in which "I" is the capital of "ı".
_DOTTED_I = str.maketrans("Iİ", "ıi")
_STEMMER_NAMES = {"nb": "no", "nn": "no"}


@dataclass(frozen=True, slots=True)
class Token:
    word: str
    start: int  # Offsets into the original string.
    end: int


def get_token_pattern(text: str) -> re.Pattern[str] | regex.Pattern[str]:
    """Return `TOKEN`, or a faster pattern that is equivalent for `text`."""
    return _SIMPLE_TOKEN if _is_simple(text) else TOKEN


def tokenise(text: str, language: str = "") -> list[Token]:
    matches = get_token_pattern(text).finditer(text)
    return [Token(normalise_token(match[0], language), *match.span()) for match in matches]


def extract_words(text: str, language: str = "") -> list[str]:
    return [normalise_token(token, language) for token in get_token_pattern(text).findall(text)]


def normalise_token(token: str, language: str = "") -> str:
    """Return `GENERIC` for a number or placeholder, else the folded `token`."""
    return GENERIC if is_generic(token) else fold_text(token, language)


def is_generic(token: str) -> bool:
    """Return whether `token` is a number or placeholder."""
    return token[0] in "%${" or (not token[0].isalpha() and bool(NUMBER.match(token)))


def is_token(atom: str) -> bool:
    return len(atom) > 1 or TOKEN.match(atom) is not None


def fold_text(text: str, language: str = "") -> str:
    """Return `text` case-folded, in NFC and without soft hyphens."""
    if language and get_primary_language(language) in _DOTLESS:
        text = unicodedata.normalize("NFC", text).translate(_DOTTED_I)
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", text.replace("\u00ad", "").casefold())


def stem_word(word: str, language: str) -> str:
    """Return the stem of the folded `word`, or `word` if `language` has no stemmer.

    Underscores are removed, because they often mark a shortcut key or emphasis.
    """
    return _get_stemmer(language)(word.replace("_", "")) or word


def build_atom_analyser(language: str) -> Callable[[str], tuple[str, str] | None]:
    """Return a function that maps a token to its word and stem, and any other atom to None."""
    stemmer, is_dotless = _get_stemmer(language), get_primary_language(language) in _DOTLESS

    def analyse_atom(atom: str) -> tuple[str, str] | None:
        if atom.isalpha():
            word = atom.lower() if atom.isascii() and not is_dotless else fold_text(atom, language)
            return word, stemmer(word) or word
        if not is_token(atom):
            return None
        if is_generic(atom):
            return GENERIC, GENERIC
        word = fold_text(atom, language)
        return word, stem_word(word, language)

    return analyse_atom


def split_atoms(text: str) -> list[str]:
    """Return the raw tokens and all other characters, except single spaces between them."""
    padded = f" {text} ."
    return (_SIMPLE_ATOM.findall(padded) if _is_simple(text) else _split_unicode_atoms(padded))[:-1]


def split_all_atoms(texts: Iterable[str]) -> list[str]:
    """Return the atoms of one or more `texts` in one list, with `END` after each text."""
    joined = f" {_TEXT_SEPARATOR.join(texts)} {END}"
    atoms: list[str] = []
    offset = 0
    while match := _NOT_SIMPLE.search(joined, offset):
        start = joined.rfind(END, 0, match.start()) + 1
        atoms += _SIMPLE_ATOM.findall(joined, offset, start)
        offset = joined.find(END, start) + 1
        atoms += _split_unicode_atoms(joined[start:offset])
    return atoms + _SIMPLE_ATOM.findall(joined, offset)


def has_spaced_token(text: str) -> bool:
    """Return whether a token in `text` may contain a space, as `{{ name }}` does."""
    return "{{ " in text or " }}" in text


def _is_simple(text: str) -> bool:
    return text.isascii() or not _NOT_SIMPLE.search(text)


def _split_unicode_atoms(text: str) -> list[str]:
    return _compile_atom_pattern().findall(unicodedata.normalize("NFC", text))


@cache
def _compile_atom_pattern() -> regex.Pattern[str]:
    return regex.compile(_ATOM.format(TOKEN.pattern), regex.V1)


@lru_cache(maxsize=64)
def _get_stemmer(language: str) -> Callable[[str], str]:
    name = get_primary_language(language)
    try:
        # Without its cache, a stemmer is faster and safe to share between threads.
        stemmer: Callable[[str], str] = Stemmer.Stemmer(_STEMMER_NAMES.get(name, name), 0).stemWord
    except KeyError, UnicodeError:
        return str
    return stemmer
