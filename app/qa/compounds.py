"""Compound word recognition, for languages whose compounds no dictionary can list in full."""

import re
from collections.abc import Callable
from pathlib import Path

COMPOUNDING_LANGUAGES = ("da", "de", "nb", "nl", "nn", "sv")

_MIN_PART_LENGTH, _MAX_PART_LENGTH = 4, 18
_LINKED_ENDINGS = ("ungs", "ings", "ions", "täts", "eits", "afts")
_HEADWORD_PREFIX = re.compile(rf"^[^/\s]{{3,{_MIN_PART_LENGTH}}}", re.MULTILINE)


class CompoundSplitter:
    """Tests whether a word is a concatenation of dictionary words."""

    def __init__(self, path: Path, is_known: Callable[[str], bool]) -> None:
        self._is_known = is_known
        # Hunspell rejects words slowly, so a word is split only where a headword could begin. ASCII
        # letters suffice for that, and are the same in all of Hunspell's encodings.
        headwords = path.read_bytes().decode("ascii", "ignore").lower()
        self._prefixes = set(_HEADWORD_PREFIX.findall(headwords))

    def is_compound(self, word: str) -> bool:
        cuts = [
            cut
            for cut in range(_MIN_PART_LENGTH, len(word) - _MIN_PART_LENGTH + 1)
            if word[cut:].encode("ascii", "ignore")[:_MIN_PART_LENGTH].decode() in self._prefixes
        ]
        starts = [0]  # Offsets reachable through known parts.
        for cut in cuts:
            heads = (
                word[start:cut].capitalize() if start else word[:cut]
                for start in reversed(starts)
                if _MIN_PART_LENGTH <= cut - start <= _MAX_PART_LENGTH
            )
            if any(map(self._is_valid_modifier, heads)):
                starts.append(cut)
        # The shortest ending first, since a longer one may be a compound itself.
        endings = (word[start:] for start in reversed(starts[1:]))
        return any(len(end) <= _MAX_PART_LENGTH and self._is_known(end.capitalize()) for end in endings)

    def _is_valid_modifier(self, part: str) -> bool:
        return self._is_known(part[:-1] if part.endswith(_LINKED_ENDINGS) else part)
