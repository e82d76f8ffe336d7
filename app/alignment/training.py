"""Training of the word alignment model: one HMM for each direction, trained by agreement.

A link's expected count is the product of both directions' posteriors (Liang, Taskar and Klein 2006).
"""

from collections.abc import Callable
from functools import reduce

import numpy as np

from app.alignment.batches import Batch, build_batches, split_evenly
from app.alignment.corpus import Booleans, CorpusLinks, Floats, Integers, Sentences
from app.alignment.counts import AlignedCorpus, Prior
from app.alignment.emissions import CountTable, combine_emissions
from app.alignment.hmm import DEFAULT_JUMP_WEIGHTS, compute_posteriors
from tm.progress import Progress, ignore_progress

MAX_TOKENS = 500  # A pair with a longer side gets no links, since time grows with the cube of the length.

_SHARD_CELLS = 16_000_000  # A larger corpus is trained in independent shards, which bounds memory.
# Whether each iteration uses jumps. More iterations do not lower the error.
_SMALL_CORPUS_SCHEDULE, _LARGE_CORPUS_SCHEDULE = (False, True, True), (False, True)
_DIAGONAL_TENSION = 4.0  # As in fast_align (Dyer, Chahuneau and Smith 2013).
_JUMP_SMOOTHING = 200.0  # The jumps assumed to have followed the prior weights.
_LINK_THRESHOLD = 0.45
# In a small corpus, short prefixes let more word forms share their counts.
_SMALL_CORPUS_TOKENS = 200_000
_SMALL_CORPUS_PREFIXES, _LARGE_CORPUS_PREFIXES = (3, 5), (6,)

# Maps a batch and its link probabilities [source token, target token, pair] to a mask of the links.
type Decoder = Callable[[Batch, Floats], Booleans]


class _Model:
    def __init__(self, source: Sentences, target: Sentences, pair_indexes: Integers, prior: Prior) -> None:
        self.batches = build_batches(source, target, pair_indexes)
        token_count = len(source.word_ids) + sum(weight * len(corpus.source.word_ids) for corpus, weight in prior)
        prefix_lengths = _SMALL_CORPUS_PREFIXES if token_count < _SMALL_CORPUS_TOKENS else _LARGE_CORPUS_PREFIXES
        self._tables = [CountTable([source, target], self.batches, length, prior) for length in prefix_lengths]
        self.jump_weights = self._prior_jump_weights = _get_prior_jump_weights(prior)

    def run_iteration(self, use_jumps: bool) -> None:
        """Update the counts batch by batch. Without `use_jumps`, positions are independent (IBM model 2)."""
        jump_counts = _JUMP_SMOOTHING * self._prior_jump_weights
        for index, batch in enumerate(self.batches):
            forward, backward, batch_jump_counts = self._compute_posteriors(index, use_jumps)
            jump_counts += batch_jump_counts
            links = np.multiply(forward, backward, order="C")
            for table in self._tables:
                table.add_counts(index, links - batch.links)
            batch.links = links
        self.jump_weights = jump_counts / jump_counts.sum(axis=1, keepdims=True)

    def compute_probabilities(self, batch_index: int) -> Floats:
        """Return the mean of both directions' posteriors [source token, target token, pair]."""
        forward, backward, _ = self._compute_posteriors(batch_index, use_jumps=True, count_jumps=False)
        return (forward + backward) / 2

    def _compute_posteriors(
        self, batch_index: int, use_jumps: bool, count_jumps: bool = True
    ) -> tuple[Floats, Floats, Floats]:
        """Return both directions' posteriors [source token, target token, pair], and their jump counts."""
        batch, estimates = self.batches[batch_index], [table.estimate_emissions(batch_index) for table in self._tables]
        posteriors, jump_counts = [], np.zeros_like(self.jump_weights)
        for side in (0, 1):  # The side of the observations.
            emissions, null_emissions = reduce(combine_emissions, [estimate[side] for estimate in estimates])
            if use_jumps:
                state_counts, weights = batch.lengths[1 - side], self.jump_weights[side]
                links, jump_counts[side] = compute_posteriors(
                    emissions, null_emissions, state_counts, weights, count_jumps
                )
            else:
                weights = np.exp(-_DIAGONAL_TENSION * batch.compute_diagonal_distances()).swapaxes(0, side)
                emissions *= weights
                links = emissions / (emissions.sum(axis=1) + null_emissions * weights.sum(axis=1))[:, None]
            posteriors.append(links.swapaxes(0, side))
        return posteriors[0], posteriors[1], jump_counts


def align_sentences(
    source: Sentences,
    target: Sentences,
    prior: Prior = (),
    train: bool = True,
    progress: Progress = ignore_progress,
    decode: Decoder = lambda batch, probabilities: probabilities > _LINK_THRESHOLD,
    max_tokens: int = MAX_TOKENS,
) -> AlignedCorpus:
    """Link the words of each pair, using the counts in `prior` and, if `train` is set, the pairs themselves."""
    cell_counts = _count_cells(source, target, max_tokens)
    schedule = _SMALL_CORPUS_SCHEDULE if len(source.word_ids) < _SMALL_CORPUS_TOKENS else _LARGE_CORPUS_SCHEDULE
    shards = split_evenly(np.flatnonzero(cell_counts), cell_counts, _SHARD_CELLS)
    columns, jump_weights = [np.zeros((3, 0), np.int32)], _get_prior_jump_weights(prior)
    for shard_index, pair_indexes in enumerate(shards):
        model = _Model(source, target, pair_indexes, prior)
        for iteration, use_jumps in enumerate(schedule if train else ()):
            progress(shard_index * len(schedule) + iteration, len(shards) * len(schedule))
            model.run_iteration(use_jumps)
        for index, batch in enumerate(model.batches):
            sources, targets, pairs = np.nonzero(decode(batch, model.compute_probabilities(index)))
            columns.append(np.array([batch.pair_indexes[pairs], sources, targets], np.int32))
        jump_weights = model.jump_weights
        del model  # Frees the shard's arrays before the next ones are allocated.
    links = np.concatenate(columns, axis=1)
    links = links[:, np.argsort(links[0], kind="stable")]
    offsets = np.searchsorted(links[0], np.arange(len(cell_counts) + 1))
    return AlignedCorpus(source, target, CorpusLinks(links[1:].astype(np.int16), offsets), jump_weights)


def compute_link_probabilities(source: Sentences, target: Sentences, prior: Prior) -> Floats | None:
    """Return the probabilities [source token, target token] of a single pair; None if it is empty or too long."""
    pair_indexes = np.flatnonzero(_count_cells(source, target, MAX_TOKENS))
    if not len(pair_indexes):
        return None
    return _Model(source, target, pair_indexes, prior).compute_probabilities(0)[..., 0]


def _count_cells(source: Sentences, target: Sentences, max_tokens: int) -> Integers:
    """Return each pair's cell count, or 0 for a pair with a side over `max_tokens`."""
    return np.where(np.maximum(source.lengths, target.lengths) > max_tokens, 0, source.lengths * target.lengths)


def _get_prior_jump_weights(prior: Prior) -> Floats:
    """Return the jump weights [direction, jump] of the largest corpus in `prior`, or the default ones."""
    corpora = [corpus for corpus, weight in prior if weight > 0]
    if not corpora:
        return np.stack([DEFAULT_JUMP_WEIGHTS / DEFAULT_JUMP_WEIGHTS.sum()] * 2)
    return max(corpora, key=lambda corpus: len(corpus.source.word_ids)).jump_weights
