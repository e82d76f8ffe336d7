"""Word alignment from an encoder's subword vectors.

An HMM over the cosines gives each link a posterior. A logistic regression then decides, which also attaches a word
without a counterpart, such as an article, to its neighbour's link.
"""

from collections.abc import Sequence
from itertools import batched
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.alignment.encoder import EncodedSentence, Encoder
from app.alignment.pairs import Link
from app.alignment.training import MAX_TOKENS
from app.alignment.weights import load_weights
from app.alignment.words import TokenPair, compute_similarity_posteriors
from tm.progress import Progress, ignore_progress

type Array = NDArray[Any]

_BATCH_SIZE = 256  # Pairs whose vectors are held at once.
_SHARPNESS, _NULL_SIMILARITY = 32.0, 0.47


def align_encoded_corpus(
    pairs: Sequence[TokenPair], encoder: Encoder, progress: Progress = ignore_progress
) -> list[list[Link]]:
    """Return the sorted links of each pair. They do not depend on the other pairs."""
    links: list[list[Link]] = []
    for batch in batched(pairs, _BATCH_SIZE, strict=False):
        progress(len(links), len(pairs))
        sentences = encoder.encode_words([*pair for pair in batch])
        links += map(_align_pair, batch, sentences[::2], sentences[1::2], strict=True)
    return links


def find_link_candidates(
    pair: TokenPair, source: EncodedSentence, target: EncodedSentence
) -> tuple[Array, dict[str, Array]]:
    """Return the plausible (source index, target index) rows, and each feature's values for them."""
    subword_similarities = source.vectors.astype(np.float32) @ target.vectors.astype(np.float32).T
    similarities = _pool_subwords(subword_similarities, source, target)
    word_posteriors = subword_posteriors = compute_similarity_posteriors(similarities, _SHARPNESS, _NULL_SIMILARITY)
    if max(subword_similarities.shape) <= MAX_TOKENS:  # The HMM's cost is cubic in the length.
        subword_posteriors = compute_similarity_posteriors(subword_similarities, _SHARPNESS, _NULL_SIMILARITY)
        subword_posteriors = _pool_subwords(subword_posteriors, source, target)
    posteriors = (word_posteriors + subword_posteriors) / 2
    is_punctuation = [np.array([not any(map(str.isalnum, word)) for word in words]) for words in pair]
    # Without a corpus to count in, shortness stands for being a function word.
    shortness = [np.clip([word.isalpha() * (5 - len(word)) / 2 for word in words], 0, 1) for words in pair]
    features: dict[str, Array] = {
        "bias": np.ones(posteriors.shape),
        "word_posterior": word_posteriors,
        "subword_posterior": subword_posteriors,
        "mutual_posterior": np.maximum(2 * posteriors - 1, 0),
        "similarity": similarities,
        "punctuation_mismatch": is_punctuation[0][:, None] != is_punctuation[1],
    }
    is_candidate = posteriors > 0.03
    for side in (0, 1):
        links, side_similarities = posteriors.swapaxes(0, side), similarities.swapaxes(0, side)
        availability = np.clip(1 - links.sum(axis=1, keepdims=True) + links, 0, 1)  # Of a word with no other link.
        padded = np.pad(links, [(1, 1), (0, 0)])
        after_linked, before_linked = padded[:-2] * availability, padded[2:] * availability
        is_shorter = shortness[side][:, None] * (1 - shortness[1 - side])
        side_features = {
            "availability": availability,
            "after_linked": after_linked,
            "before_linked": before_linked,
            "short_after_linked": after_linked * is_shorter,
            "short_before_linked": before_linked * is_shorter,
            "similarity_deficit": side_similarities.max(axis=1, keepdims=True) - side_similarities,
        }
        features |= {name: features.get(name, 0) + values.swapaxes(0, side) for name, values in side_features.items()}
        is_candidate |= (after_linked + before_linked > 0.2).swapaxes(0, side)
    return np.argwhere(is_candidate), {name: values[is_candidate] for name, values in features.items()}


def _align_pair(pair: TokenPair, source: EncodedSentence, target: EncodedSentence) -> list[Link]:
    if not all(pair):
        return []
    points, features = find_link_candidates(pair, source, target)
    weights = load_weights()["word_links"]
    log_odds = np.sum([weights[name] * values for name, values in features.items()], axis=0)
    return [(source_index, target_index) for source_index, target_index in points[log_odds > 0].tolist()]


def _pool_subwords(values: Array, source: EncodedSentence, target: EncodedSentence) -> Array:
    """Return the maximum of `values` over the subwords of each source word and each target word."""
    for axis, sentence in enumerate((source, target)):
        values = np.maximum.reduceat(values, np.flatnonzero(np.diff(sentence.word_indices, prepend=-1)), axis=axis)
    return values
