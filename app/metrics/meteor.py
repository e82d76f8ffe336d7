"""METEOR (Banerjee and Lavie 2005), with exact and stem matches and no synonyms."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from tm.text.tokens import stem_word

_ALPHA = 0.9  # The weight of recall in the harmonic mean.


def compute_meteor(hypothesis: Sequence[str], reference: Sequence[str], language: str) -> float:
    """Return 10PR / (R + 9P) * (1 - 0.5 * (chunks / matches) ** 3), ignoring case."""
    alignment: dict[int, int] = {}  # Hypothesis index to reference index.
    for get_key in (str, partial(stem_word, language=language)):
        aligned, candidates = set(alignment.values()), defaultdict(list)
        for index, word in enumerate(reference):
            if index not in aligned:
                candidates[get_key(word.lower())].append(index)
        # Repeated words are paired from the end of both texts, which gives the same scores as NLTK.
        for index in reversed(range(len(hypothesis))):
            if index not in alignment and (indexes := candidates[get_key(hypothesis[index].lower())]):
                alignment[index] = indexes.pop()
    if not alignment:
        return 0.0
    precision, recall = len(alignment) / len(hypothesis), len(alignment) / len(reference)
    mean = precision * recall / (_ALPHA * precision + (1 - _ALPHA) * recall)
    chunk_count = sum(alignment.get(index - 1) != match - 1 for index, match in alignment.items())
    return (1 - 0.5 * (chunk_count / len(alignment)) ** 3) * mean
