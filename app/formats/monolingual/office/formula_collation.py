"""Finding the pairs of texts whose alphabetical order depends on the locale in which a workbook is opened."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from string import ascii_lowercase

import regex

from app.formats.monolingual.office.xlsx_texts import Text

# By language, the ASCII digraphs that its current or traditional collation moves.
_DIGRAPHS = {
    **dict.fromkeys(("da", "fo", "kl", "nb", "nn", "no"), "aa"),
    **dict.fromkeys(("br", "cs", "dsb", "hsb", "sk"), "c'?h"),
    **dict.fromkeys(("bs", "hr", "sr"), "[ln]j"),
    **dict.fromkeys(("ceb", "fil", "tl", "to"), "ng"),
    "cy": "[cprt]h|dd|ff|ll|ng",
    "ee": "dz|gb|kp|ny|ts",
    "es": "ch|ll",
    "ha": "sh|ts",
    "hu": "cc?s|dd?z|gg?y|ll?y|nn?y|ss?z|tt?y|zz?s",
    "ig": "[cgs]h|gb|[gkn]w|kp|ny",
    "om": "[cdkps]h|ny",
    "sq": "[dstxz]h|[gn]j|ll|rr",
    "uz": "[cs]h|[go]['\u2018\u02bb]",
    "vi": "[cknpt]h|gi|ng|qu|tr",
    "yo": "gb",
}
# The ASCII letters that a collation moves, each with the letters that it then precedes or equals.
_MOVED_LETTERS = {
    "e": "bcd", "i": "bcdfgh", "o": "bcdfghjklmn", "u": "bcdfghjklmnpqrst",  # Hawaiian.
    "q": "lmnop",  # Azerbaijani.
    "w": "v",  # Estonian, Finnish and Swedish.
    "x": "ijklmnopqrstuvw",  # Azerbaijani and Ewe.
    "y": "ijklmnopqrstuvwx",  # Frisian, Latvian and Lithuanian.
    "z": "tuvwxy",  # Estonian.
}  # fmt: skip
_SWAPPED_LETTERS = {
    letter: _MOVED_LETTERS.get(letter, "")
    + "".join(moved for moved, others in _MOVED_LETTERS.items() if letter in others)
    for letter in ascii_lowercase
}
_ACCENTED_LETTER = r".[\u0300-\u036f]"  # After NFD.
_VARIABLE_PART = regex.compile("|".join([_ACCENTED_LETTER, *_DIGRAPHS.values()]), regex.POSIX)

type _Entry = tuple[str, Text]  # The first item is from `_mark_characters`.


class PrefixIndex:
    """A trie of `texts` by `get_string(text)`, whose nodes are built on demand."""

    def __init__(self, texts: Iterable[Text], get_string: Callable[[Text], str]) -> None:
        self._get_string = get_string
        self._root = _TrieNode([(_mark_characters(get_string(text)), text) for text in texts], 0)

    def iter_ambiguous_texts(self, text: Text) -> Iterator[Text]:
        """Yield some of the texts, if any, that first differ from `text` in a character which a locale moves."""
        node = self._root
        for character in _mark_characters(self._get_string(text)):
            swapped_letters = _SWAPPED_LETTERS.get(character, "")
            for sibling in node.children if _is_variable(character) else (*node.variable_characters, *swapped_letters):
                if sibling != character and sibling in node.children:
                    yield node.children[sibling].entries[0][1]
            if character not in node.children:
                return
            node = node.children[character]
            if len(node.entries) == 1 and node.entries[0][1] is text:
                return


class _TrieNode:
    """The `entries` that share their first `depth` characters."""

    def __init__(self, entries: list[_Entry], depth: int) -> None:
        self.entries, self._depth = entries, depth

    @cached_property
    def children(self) -> dict[str, _TrieNode]:
        groups: defaultdict[str, list[_Entry]] = defaultdict(list)
        for entry in self.entries:
            if len(entry[0]) > self._depth:
                groups[entry[0][self._depth]].append(entry)
        return {character: _TrieNode(entries, self._depth + 1) for character, entries in groups.items()}

    @cached_property
    def variable_characters(self) -> list[str]:
        return list(filter(_is_variable, self.children))


def _mark_characters(string: str) -> str:
    """Return `string` in lower case and NFD, with each digraph and accented ASCII letter in upper case.

    Digraphs of different languages overlap, as in "csh", so the longest match at every offset counts.
    """
    string = unicodedata.normalize("NFD", string.replace("I", "\u0131").lower())  # As in Turkish.
    offsets = {*range(*match.span()) for match in _VARIABLE_PART.finditer(string, overlapped=True)}
    return "".join([c.upper() if offset in offsets and c.isascii() else c for offset, c in enumerate(string)])


def _is_variable(character: str) -> bool:
    """Some collations ignore hyphens and apostrophes."""
    return character.isupper() or character in "-'" or not character.isascii()
