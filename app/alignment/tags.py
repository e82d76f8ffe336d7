"""Tag placement by word alignment. `mt_connectors.tags` keeps the placed tags complete and well nested."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from app.alignment.aligner import MemoryAligner
from app.alignment.corpus import Floats
from app.alignment.pairs import Span, split_tokens
from mt_connectors.tags import align_proportionally, repair_tags
from tm.text.tagged import TaggedText
from tm.text.tokens import Token

# The terms of a target range's score, where a certain link counts 1. See docs/word-alignment.md for the tuning.
_TOKEN_PENALTY = 0.25
_LENGTH_PENALTY = 0.6  # Times the absolute logarithm of the ratio of actual to expected length.
_VERBATIM_BONUS = 2.0
_PUNCTUATION_PENALTY = 0.5  # For each edge that is punctuation in only one language.
_SHORT_WORD_PENALTY, _SHORT_WORD_LENGTH = 0.3, 3  # For each edge that is a short word only in the target.
_LOWER_CASE_PENALTIES = 0.5, 0.3  # For the first and last word, if the source range starts with a capital.


def place_tags(aligner: MemoryAligner, source: TaggedText, target: TaggedText) -> TaggedText:
    """Return `target` with exactly the codes of `source`. Those that it already has keep their offsets."""
    return repair_tags(source, target, partial(SpanLocator, aligner))


class SpanLocator:
    """A `Locate` that scores every range of target tokens by its links and its shape."""

    def __init__(self, aligner: MemoryAligner, source: str, target: str) -> None:
        self._aligner, self._source, self._target = aligner, source, target
        texts = TaggedText.of(source), TaggedText.of(target)
        self._source_tokens, self._target_tokens = map(split_tokens, texts)
        self._probabilities = aligner.compute_link_probabilities(*texts)

    def __call__(self, span: Span, gaps: Sequence[Span]) -> Span:
        source, tokens, (start, end) = self._source, self._target_tokens, span
        if self._probabilities is None:
            return align_proportionally(source, self._target)(span, gaps)
        is_inside = np.array([token.start < end and token.end > start for token in self._source_tokens])
        starts, ends = np.array([(token.start, token.end) for token in tokens]).T
        is_allowed = np.triu(np.any([(starts[:, None] >= low) & (ends <= high) for low, high in gaps], axis=0))
        if not (is_inside.any() and is_allowed.any()):
            return align_proportionally(source, self._target)(span, gaps)
        locator = self
        if any(token.start < offset < token.end for token in self._source_tokens for offset in span):
            # The tag may be all that separates two words.
            locator = SpanLocator(self._aligner, f"{source[:start]} {source[start:end]} {source[end:]}", self._target)
            start, end = start + 1, end + 1
        scores = locator._score_ranges(start, end)
        first, last = np.unravel_index(np.argmax(np.where(is_allowed, scores, -np.inf)), scores.shape)
        return tokens[first].start, tokens[last].end

    def _score_ranges(self, start: int, end: int) -> Floats:
        """Return the scores [first target token, last target token] for the source offsets `start:end`."""
        text, target, tokens = self._source[start:end], self._target, self._target_tokens
        is_inside = np.array([token.start < end and token.end > start for token in self._source_tokens])
        gains = np.full(len(tokens), -_TOKEN_PENALTY)
        if (probabilities := self._probabilities) is not None:
            gains += np.minimum(probabilities[is_inside].sum(axis=0), 1)
            gains -= np.minimum(probabilities[~is_inside].sum(axis=0), 1)
        totals = np.concatenate([[0], np.cumsum(gains)])
        scores: Floats = totals[1:] - totals[:-1, None]
        starts, ends = np.array([(token.start, token.end) for token in tokens]).T
        lengths, expected_length = ends - starts[:, None], len(text) * len(target) / len(self._source)
        scores -= _LENGTH_PENALTY * np.abs(np.log(np.maximum(lengths, 1) / expected_length))
        starts_with_text = np.array([target.startswith(text, token.start) for token in tokens])
        scores += _VERBATIM_BONUS * (starts_with_text[:, None] & (lengths == len(text)))
        first, last = (self._source_tokens[index] for index in np.flatnonzero(is_inside)[[0, -1]])
        first_penalty, last_penalty = _LOWER_CASE_PENALTIES if text[0].isupper() else (0.0, 0.0)
        scores -= self._score_edge_mismatch(first, first_penalty)[:, None]
        return scores - self._score_edge_mismatch(last, last_penalty)

    def _score_edge_mismatch(self, source_token: Token, lower_case_penalty: float) -> Floats:
        """Return each target token's penalty for being at the edge at which the source has `source_token`."""
        is_word, is_long = source_token.word[:1].isalnum(), len(source_token.word) > _SHORT_WORD_LENGTH
        return np.array(
            [
                _PUNCTUATION_PENALTY * (token.word[:1].isalnum() != is_word)
                + _SHORT_WORD_PENALTY * (is_long and token.word.isalnum() and len(token.word) <= _SHORT_WORD_LENGTH)
                + lower_case_penalty * self._target[token.start].islower()
                for token in self._target_tokens
            ]
        )
