"""Finding the words that translate a span, from a model's attention."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mt_connectors.tags import Span, align_proportionally, find_word_spans

# Chosen on the tuning half of the tag benchmark.
_THRESHOLD = 0.45  # A word belongs to a span that gets more than this share of its attention.
_SMOOTHING = 0.1  # Added to each word's total attention, so that an unaligned word joins no span.
_EDGE_BONUS = 0.3  # For matching the source span's initial capital or edge punctuation.
_COPY_BONUS = 1.0  # For target text identical to the source span.


class AttentionAligner:
    """A span locator that picks the run of target words with most attention on the source span."""

    def __init__(
        self,
        source: str,
        target: str,
        source_pieces: Sequence[Span],
        target_pieces: Sequence[Span],
        attention: NDArray[np.float32],  # A row per target piece, a column per source piece.
    ) -> None:
        self._source, self._target = source, target
        self._columns = np.array(source_pieces)
        self._words = np.array(find_word_spans(target))
        rows = np.array(target_pieces)
        overlaps = (rows[:, 0] < self._words[:, 1:]) & (rows[:, 1] > self._words[:, :1])
        by_word = overlaps @ attention / np.maximum(overlaps.sum(1, keepdims=True), 1)
        # Weight each source piece towards the target word that attends to it most.
        self._attention = by_word**2 / (by_word.max(0) + 1e-6)

    def __call__(self, span: Span, gaps: Sequence[Span]) -> Span:
        starts, ends = self._words.T
        allowed = np.zeros((len(starts), len(starts)), bool)
        for low, high in gaps:
            allowed |= (starts >= low)[:, None] & (ends <= high)
        allowed = np.triu(allowed)
        if not allowed.any():
            return align_proportionally(self._source, self._target)(span, gaps)
        first, last = np.unravel_index(np.where(allowed, self._score_runs(span), -np.inf).argmax(), allowed.shape)
        return int(starts[first]), int(ends[last])

    def _score_runs(self, span: Span) -> NDArray[np.float64]:
        """Return the score of each run of target words, indexed by [first word, last word]."""
        mask = (self._columns[:, 0] < span[1]) & (self._columns[:, 1] > span[0])
        gains = self._attention[:, mask].sum(1) / (self._attention.sum(1) + _SMOOTHING) - _THRESHOLD
        text = self._source[span[0] : span[1]]
        words = [self._target[start:end] for start, end in self._words]
        is_punct = np.array([not word[0].isalnum() for word in words])
        # Punctuation attends to its neighbours, so ignore it. An ellipsis ends a command name.
        gains = np.where(is_punct, 0, gains)
        opening = np.where(is_punct, -1.0, 0.0) if text[0].isalnum() else _score_edge(words, text[0])
        closing = np.where(is_punct, -1.0, 0.0) if text[-1].isalnum() else _score_edge(words, text[-1])
        if "…" not in self._source:
            closing = np.where([word == "…" for word in words], _EDGE_BONUS, closing)
        if text[0].isupper() and span[0]:
            opening += _EDGE_BONUS * np.array([word[0].isupper() for word in words])
        cumulative = np.cumsum(gains)
        scores: NDArray[np.float64] = (cumulative + closing) - (cumulative - gains - opening)[:, None]
        starts, ends = self._words.T
        is_copy = np.array([self._target.startswith(text, start) for start in starts])
        scores += _COPY_BONUS * (is_copy[:, None] & (ends - starts[:, None] == len(text)))
        return scores


def _score_edge(words: Sequence[str], character: str) -> NDArray[np.float64]:
    return np.array([_EDGE_BONUS * (word == character) for word in words])
