"""Word error rate, and its position-independent form (Tillmann et al. 1997)."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein


class EditCount(NamedTuple):
    edits: int  # Word insertions, deletions and substitutions, and in TER block shifts.
    words: int  # In the reference.

    @property
    def rate(self) -> float:
        return self.edits / self.words if self.words else float(self.edits > 0)

    @property
    def hter(self) -> float:
        """Edits / words of the post-edit, capped at 1 as published HTER is."""
        return min(self.rate, 1.0)


def count_word_errors(hypothesis: Sequence[str], reference: Sequence[str]) -> EditCount:
    """Return the word-level Levenshtein distance."""
    return EditCount(Levenshtein.distance(hypothesis, reference), len(reference))


def count_unordered_errors(hypothesis: Sequence[str], reference: Sequence[str]) -> EditCount:
    """Return the greater length minus the number of common words, so surplus words count too."""
    common_count = (Counter(hypothesis) & Counter(reference)).total()
    return EditCount(max(len(hypothesis), len(reference)) - common_count, len(reference))
