"""Links as human annotators draw them: a word with no counterpart joins a neighbour's link.

The HMM's links are mostly one-to-one, which suits a lexicon. An annotator also links "the" in "the house"
to Russian "дом". A linear classifier adds such links, and drops links between unlike kinds of token.
"""

import numpy as np

from app.alignment.batches import Batch
from app.alignment.corpus import Booleans, Floats, Sentences

# Logistic regression, fitted on the development sets of five language pairs; see docs/word-alignment.md.
_THRESHOLD = 3.0
_PROBABILITY_WEIGHT = 3.2
_AVAILABILITY_WEIGHT = 1.7  # For each of the two tokens, if it has no other link.
_NEIGHBOUR_WEIGHT = 1.0  # For a token with no other link, next to one that is linked to the same token.
_FUNCTION_WORD_WEIGHT = 3.3  # In addition, if it is a function word before that neighbour.
_FUNCTION_WORD_PENALTY = 0.2
_FREQUENCY_MISMATCH_PENALTY = 1.3
_PUNCTUATION_MISMATCH_PENALTY = 2.2


class AnnotationDecoder:
    """A `Decoder` for the corpus of `source` and `target`."""

    def __init__(self, source: Sentences, target: Sentences) -> None:
        self._function_scores = [_score_function_words(side) for side in (source, target)]
        self._is_punctuation = [np.array([not word[:1].isalnum() for word in side.words]) for side in (source, target)]

    def __call__(self, batch: Batch, probabilities: Floats) -> Booleans:
        function_scores = [self._function_scores[side][batch.word_ids[side]] for side in (0, 1)]
        is_punctuation = [self._is_punctuation[side][batch.word_ids[side]] for side in (0, 1)]
        scores = _PROBABILITY_WEIGHT * probabilities
        scores -= _FREQUENCY_MISMATCH_PENALTY * np.abs(function_scores[0][:, None] - function_scores[1])
        scores -= _PUNCTUATION_MISMATCH_PENALTY * (is_punctuation[0][:, None] != is_punctuation[1])
        is_candidate = probabilities > 0.02
        for side in (0, 1):
            links = probabilities.swapaxes(0, side)
            availability = np.clip(1 - links.sum(axis=1, keepdims=True) + links, 0, 1)
            padded = np.pad(links, [(1, 1), (0, 0), (0, 0)])
            previous, following = padded[:-2] * availability, padded[2:] * availability
            is_function_word = function_scores[side][:, None]
            scores += (
                _AVAILABILITY_WEIGHT * availability
                + _NEIGHBOUR_WEIGHT * (previous + following)
                + _FUNCTION_WORD_WEIGHT * following * is_function_word * (1 - function_scores[1 - side])
                - _FUNCTION_WORD_PENALTY * is_function_word
            ).swapaxes(0, side)
            is_candidate |= (previous + following > 0.2).swapaxes(0, side)
        is_link: Booleans = is_candidate & (scores * batch.masks[0][:, None] * batch.masks[1] > _THRESHOLD)
        return is_link


def _score_function_words(sentences: Sentences) -> Floats:
    """Return a score for each word id: from 0 at a relative frequency of 0.1%, to 1 at 2%."""
    frequencies = np.bincount(sentences.word_ids) / max(len(sentences.word_ids), 1000)
    scores: Floats = np.clip(np.log(1000 * frequencies) / 3, 0, 1) * [word.isalpha() for word in sentences.words]
    return scores
