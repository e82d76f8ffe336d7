"""The NIST score (Doddington 2002).

NLTK's implementation returns only a corpus score, and fails on text without a 5-gram. This one
computes statistics per segment, with n-gram weights from all the references.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import reduce
from operator import or_
from statistics import fmean

ORDER = 5
_BETA = math.log(0.5) / math.log(2 / 3) ** 2  # A length ratio of 2/3 halves the score.


class NgramWeights:
    """An n-gram's weight is log2(count of its first n - 1 words / its own count)."""

    def __init__(self, references: Iterable[Sequence[str]]) -> None:
        self._counts: Counter[tuple[str, ...]] = Counter()
        for reference in references:
            self._counts.update(_iter_ngrams(reference))
            self._counts[()] += len(reference)

    def compute_statistics(self, hypothesis: Sequence[str], references: Sequence[Sequence[str]]) -> list[float]:
        """Return matched weight per order, n-gram count per order, and mean reference length."""
        max_counts = reduce(or_, (Counter(_iter_ngrams(reference)) for reference in references))
        weights = [0.0] * ORDER
        for ngram, count in (Counter(_iter_ngrams(hypothesis)) & max_counts).items():
            weight = math.log2(self._counts[ngram[:-1]] / self._counts[ngram])
            weights[len(ngram) - 1] += count * weight
        ngram_counts = (max(len(hypothesis) - n, 0) for n in range(ORDER))
        return [*weights, *ngram_counts, fmean(map(len, references))]


def compute_nist(statistics: Sequence[float]) -> float:
    """Sum over n of matched weight / n-grams, times exp(beta * ln(min(c / r, 1)) ** 2)."""
    weights, ngram_counts, reference_length = (statistics[:ORDER], statistics[ORDER:-1], statistics[-1])
    if not (ngram_counts[0] and reference_length):
        return 0.0
    brevity = math.exp(_BETA * math.log(min(ngram_counts[0] / reference_length, 1)) ** 2)
    return brevity * sum(m / n for m, n in zip(weights, ngram_counts, strict=True) if n)


def _iter_ngrams(words: Sequence[str]) -> Iterable[tuple[str, ...]]:
    for n in range(1, ORDER + 1):
        yield from zip(*(words[start:] for start in range(n)), strict=False)
