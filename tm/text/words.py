"""Word counts for quotes and billing."""

import re

import regex

from tm.text.tagged import TaggedText

# The scripts that are written without spaces, for a character class of the `regex` module.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# These separate words as a space does: dashes other than hyphens, East Asian punctuation other than the marks
# inside numbers, the Ethiopic and Tibetan separators, the zero-width space and the ellipsis.
_SEPARATORS = r"\u2012-\u2015\u2e3a\u2e3b[[\p{ea=W}\p{ea=F}]&&\p{P}--[，．：－]]\u1361\u0f0b\u200b…"
# The `regex` module tests Unicode properties slowly, so each character is classified once. The first match applies.
_CLASS_PATTERNS = {
    "P": "[ーｰ]",  # Counts as an unspaced letter, unless it follows a spaced word.
    "U": rf"[[{UNSPACED}]&&\p{{L}}]",
    "D": rf"[[{UNSPACED}]&&\d]",
    "N": rf"[[{UNSPACED}]&&\p{{N}}]",
    " ": rf"[\s{UNSPACED}{_SEPARATORS}]",
    "v": "[ﾞﾟ]",  # Half-width voicing marks.
    "0": r"\d",
    "a": r"[\p{L}\p{N}]",
    ",": "[，：]",
    "-": "-",
    ".": "(?s:.)",
}
_WORD = re.compile(r"[a0vDN][a0vP.]*+(?:(?:,(?=[0D])|-(?!-))[a0vP.]*+)*+|[UP]v?")  # Matches a string of classes.


class _CharacterClasses(dict[int, str]):
    """A table for `str.translate` that is filled on demand."""

    def __missing__(self, code_point: int) -> str:
        names = (name for name, pattern in _CLASS_PATTERNS.items() if regex.match(pattern, chr(code_point), regex.V1))
        self[code_point] = name = next(names)
        return name


_CLASSES = _CharacterClasses()


def count_words(text: TaggedText) -> int:
    """Count the spans between spaces or dashes that have a letter or digit; unspaced scripts count per letter."""
    classes = text.plain.translate(_CLASSES)
    # Matches are slow. Removing the space between two letters joins exactly two words, and saves one.
    joined = classes.replace("a a", "aa")
    return len(classes) - len(joined) + len(_WORD.findall(joined))
