"""Proportions, significance tests and inter-rater agreement."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

lazy from scipy.special import betaincinv
lazy from scipy.stats import binomtest

Z = 1.96
# Without a minimum, a 1:0 vote has a margin of zero and wins. No smaller unanimous vote passes
# under Wilson's interval either.
MIN_VOTES = 4


class Agreement(NamedTuple):
    items: int
    observed: float
    expected: float

    @property
    def kappa(self) -> float | None:
        """None if all answers are identical, since kappa is then undefined."""
        return (self.observed - self.expected) / (1 - self.expected) if self.expected < 1 else None


class Icc(NamedTuple):
    single: float  # The reliability of one judge.
    group: float  # The reliability of the mean of all judges.


def compute_margin(share: float, count: int) -> float:
    """Return the half-width of the normal 95% interval: 1.96 * sqrt(p * (1 - p) / n)."""
    return Z * math.sqrt(share * (1 - share) / count)


def compute_exact_interval(hits: float, count: float) -> tuple[float, float]:
    """Return the 95% interval of the proportion `hits / count` (Clopper and Pearson 1934)."""
    low = betaincinv(hits, count - hits + 1, 0.025) if hits else 0
    high = betaincinv(hits + 1, count - hits, 0.975) if hits < count else 1
    return float(low), float(high)


def is_winner(vote_count: int, other_count: int) -> bool:
    """Return whether the share of `vote_count` minus its margin exceeds 0.5 (Tilde 2012)."""
    count = vote_count + other_count
    return count >= MIN_VOTES and vote_count / count - compute_margin(vote_count / count, count) > 0.5


def run_sign_test(first: int, second: int) -> float | None:
    """Return the two-sided p-value under equal probabilities, or None if both counts are 0."""
    return float(binomtest(first, first + second).pvalue) if first + second else None


def compute_sample_size(max_margin: float, population: int | None = None) -> int:
    """Return Z ** 2 * 0.25 / max_margin ** 2, corrected for finite `population` (Cochran 1977)."""
    size = Z**2 * 0.25 / max_margin**2
    if population:
        size /= 1 + (size - 1) / population
    return math.ceil(round(size, 6))


def compute_fleiss_kappa(items: Iterable[Sequence[Hashable]]) -> Agreement | None:
    """Compute Fleiss' (1971) kappa over the equally weighted `items` with two or more answers."""
    observed: list[float] = []
    shares: dict[Hashable, float] = {}
    for answers in items:
        if (count := len(answers)) > 1:
            answer_counts = Counter(answers)
            observed.append(sum(n * (n - 1) for n in answer_counts.values()) / (count * (count - 1)))
            for answer, n in answer_counts.items():
                shares[answer] = shares.get(answer, 0) + n / count
    if not observed:
        return None
    expected = sum((share / len(observed)) ** 2 for share in shares.values())
    return Agreement(len(observed), fmean(observed), expected)


def compute_icc(ratings: Sequence[Sequence[float]]) -> Icc | None:
    """Two-way random, absolute agreement (Shrout and Fleiss 1979). A row per item, all full.

    With mean squares R (items), C (judges) and E: single = (R - E) / (R + (k - 1)E + k(C - E)/n),
    and group = (R - E) / (R + (C - E)/n).
    """
    n, k = len(ratings), len(ratings[0]) if ratings else 0
    if n < 2 or k < 2:
        return None
    mean = fmean(*row for row in ratings)
    item_squares = k * sum((fmean(row) - mean) ** 2 for row in ratings)
    judge_squares = n * sum((fmean(column) - mean) ** 2 for column in zip(*ratings, strict=True))
    total_squares = sum((rating - mean) ** 2 for row in ratings for rating in row)
    r, c = item_squares / (n - 1), judge_squares / (k - 1)
    e = (total_squares - item_squares - judge_squares) / ((n - 1) * (k - 1))
    single, group = r + (k - 1) * e + k * (c - e) / n, r + (c - e) / n
    return Icc((r - e) / single, (r - e) / group) if min(single, group) > 1e-12 else None


def compute_clustered_interval(clusters: Sequence[tuple[int, int]]) -> tuple[float, float]:
    """Return the 95% interval of a share from each item's (hit count, vote count).

    Votes on one item are correlated, so both totals are divided by the design effect: the
    variance between items over the binomial variance, and at least 1 (Korn and Graubard 1998).
    """
    hit_count, vote_count = map(sum, zip(*clusters, strict=True))
    share = hit_count / vote_count
    if 0 < share < 1:
        squares = sum((hits - share * votes) ** 2 for hits, votes in clusters)
        design_effect = max(1, squares / (vote_count * share * (1 - share)))
    else:  # Unanimous votes give no estimate, so each item counts once.
        design_effect = vote_count / len(clusters)
    return compute_exact_interval(hit_count / design_effect, vote_count / design_effect)
