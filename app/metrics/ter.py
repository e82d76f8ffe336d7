"""Translation edit rate (Snover et al. 2006), by sacreBLEU with its default settings."""

from collections.abc import Iterable

from app.metrics.normalisation import normalise_inputs
from app.metrics.shifts import count_edits_with_shifts
from app.metrics.tokens import tokenise
from app.metrics.wer import EditCount


@normalise_inputs
def count_edits(hypothesis: str, reference: str) -> EditCount:
    """Count the TER edits on whitespace-separated tokens, ignoring case."""
    words = reference.lower().split()
    return EditCount(count_edits_with_shifts(hypothesis.lower().split(), words), len(words))


@normalise_inputs
def count_untokenised_edits(hypothesis: str, reference: str) -> EditCount:
    """Like `count_edits`, after splitting both texts into words and punctuation marks."""
    return count_edits(" ".join(tokenise(hypothesis)), " ".join(tokenise(reference)))


def sum_edit_counts(counts: Iterable[EditCount]) -> EditCount:
    return EditCount(*map(sum, zip((0, 0), *counts, strict=True)))
