"""The forward-backward algorithm of the HMM alignment model (Vogel, Ney and Tillmann 1996).

One sentence's tokens are the states, and the other's are the observations. A null state keeps the
previous position (Och and Ney 2003). The last axis of each array is the sentence pair in a padded batch.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from app.alignment.corpus import Floats, Integers

MAX_JUMP = 7  # Longer jumps in each direction share one weight.

_MAX_COUNTED_STATES = 64  # Counting the jumps of longer sentences is slow, and changes the weights little.
_MIN_PROBABILITY = 1e-12  # Avoids subnormal numbers, on which arithmetic is many times slower.
_JUMPS = np.arange(-MAX_JUMP, MAX_JUMP + 1)
DEFAULT_JUMP_WEIGHTS: Floats = (np.where(_JUMPS > 0, 1.0, 0.5) / (1 + np.abs(_JUMPS - 1)) ** 2).astype(np.float32)


class Posteriors(NamedTuple):
    links: Floats  # [observation, state, pair]: the probability that the state emitted the observation.
    jump_counts: Floats  # The expected count of each jump, from -MAX_JUMP to MAX_JUMP.


def compute_posteriors(
    emissions: Floats, null_emissions: Floats, state_counts: Integers, jump_weights: Floats, count_jumps: bool = True
) -> Posteriors:
    """Run forward-backward on `emissions` [observation, state, pair], which are 0 in the padding.

    `null_emissions` [observation, pair] must be positive, also in the padding. `state_counts` is
    each pair's number of states. Without `count_jumps`, which only training needs, the jump counts are 0.
    """
    length, state_count, pair_count = emissions.shape
    jump_indexes, jump_shares = _build_jump_table(state_count)
    weights = jump_weights[jump_indexes] * jump_shares  # Row 0 is the position before the first token.
    positions = np.arange(state_count + 1)[:, None]
    row_scales = 1 / (weights @ (positions[1:] <= state_counts).astype(np.float32))
    departures = np.empty((length, state_count + 1, pair_count), np.float32)
    arrivals = np.empty((length, state_count, pair_count), np.float32)
    scales = np.empty((length, pair_count), np.float32)
    forward = np.zeros((state_count + 1, pair_count), np.float32)
    forward[0] = 1
    for step in range(length):
        np.multiply(forward, row_scales, out=departures[step])
        transitions = weights.T @ departures[step]
        np.multiply(transitions, emissions[step], out=arrivals[step])
        forward *= null_emissions[step]
        forward[1:] += arrivals[step]
        forward *= np.reciprocal(forward.sum(axis=0), out=scales[step])
        forward[0] += _MIN_PROBABILITY
    # The last jump goes to the position after the last token. Padding steps stay in the null state.
    backward = jump_weights[np.clip(state_counts + 1 - positions, -MAX_JUMP, MAX_JUMP) + MAX_JUMP]
    backward /= (backward * forward).sum(axis=0)
    transitions = np.zeros_like(weights)
    for step in reversed(range(length)):
        backward *= scales[step]
        arrivals[step] *= backward[1:]
        emitted = backward[1:] * emissions[step]
        if count_jumps and state_count <= _MAX_COUNTED_STATES:
            transitions += departures[step] @ emitted.T
        backward *= null_emissions[step]
        backward += (weights @ emitted) * row_scales
    return Posteriors(arrivals, np.bincount(jump_indexes.ravel(), (transitions * weights).ravel(), len(_JUMPS)))


@lru_cache(maxsize=64)
def _build_jump_table(state_count: int) -> tuple[Integers, Floats]:
    """Return the weight index of each transition [from, to], and its share of that weight."""
    jumps = np.arange(1, state_count + 1) - np.arange(state_count + 1)[:, None]
    shares = np.where(np.abs(jumps) >= MAX_JUMP, 1 / max(state_count / 3, 1), 1).astype(np.float32)
    return np.clip(jumps, -MAX_JUMP, MAX_JUMP) + MAX_JUMP, shares
