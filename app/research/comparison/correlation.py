"""Correlation of a metric with human judgements or post-editing time."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

lazy from scipy import stats

_MAX_LEVELS = 11


class Correlation(NamedTuple):
    items: int
    pearson: float | None = None
    pearson_p: float | None = None
    spearman: float | None = None
    spearman_p: float | None = None
    kendall: float | None = None  # Tau-b.
    kendall_p: float | None = None
    by_level: float | None = None  # Pearson's r of each value with its mean score.


def compute_correlation(values: Sequence[float], scores: Sequence[float]) -> Correlation:
    if not _has_variance(values, scores):
        return Correlation(len(values))
    tests = (stats.pearsonr, stats.spearmanr, stats.kendalltau)
    results = [float(number) for test in tests for number in test(values, scores)]
    levels = defaultdict(list)
    for value, score in zip(values, scores, strict=True):
        levels[value].append(score)
    means = list(levels), [fmean(group) for group in levels.values()]
    has_levels = len(levels) <= min(_MAX_LEVELS, len(values) // 2) and _has_variance(*means)
    by_level = float(stats.pearsonr(*means)[0]) if has_levels else None
    return Correlation._make((len(values), *results, by_level))


def _has_variance(first: Sequence[float], second: Sequence[float]) -> bool:
    return len(first) > 2 and all(max(side) - min(side) > 1e-9 for side in (first, second))
