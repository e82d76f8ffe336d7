"""Paired bootstrap resampling (Koehn 2004), with sacreBLEU's draws and formulas.

sacreBLEU's own test serves only its three metrics, holds every sample in memory at once, and
calls two identical systems significantly different.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from app.metrics.scorers import Statistics

SAMPLE_COUNT, SEED = 1000, 12345


@dataclass(frozen=True, slots=True)
class Estimate:
    score: float
    low: float  # The 95% interval.
    high: float
    p: float | None  # Against the first system.


def run_paired_bootstrap(
    systems: Sequence[Sequence[Statistics]], score: Callable[[Statistics], float]
) -> list[Estimate]:
    """Return an estimate for each of `systems`, given as its statistics per segment."""
    statistics = np.array(systems, dtype=float)
    count = statistics.shape[1]
    rng = np.random.default_rng(SEED)
    sample_scores = np.empty((len(systems), SAMPLE_COUNT))
    for sample in range(SAMPLE_COUNT):
        draw_counts = np.bincount(rng.integers(count, size=count), minlength=count)
        sums = np.einsum("n,snk->sk", draw_counts.astype(float), statistics)
        sample_scores[:, sample] = [score(row) for row in sums.tolist()]
    corpus_scores = [score(row) for row in statistics.sum(axis=1).tolist()]
    estimates = []
    for index, scores in enumerate(sample_scores):
        differences = np.abs(scores - sample_scores[0])
        extreme_count = int(np.sum(differences - differences.mean() >= abs(corpus_scores[index] - corpus_scores[0])))
        low, high = np.sort(scores)[[SAMPLE_COUNT // 40, -1 - SAMPLE_COUNT // 40]].tolist()
        p = (extreme_count + 1) / (SAMPLE_COUNT + 1) if index else None
        estimates.append(Estimate(corpus_scores[index], low, high, p))
    return estimates
