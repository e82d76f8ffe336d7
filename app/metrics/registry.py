"""The metric registry: the scorer factory of each metric name."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from math import isnan
from typing import NamedTuple

from app.metrics import scorers
from app.metrics.edit_distance import compute_relative_edit_distance
from app.metrics.joint_fuzzy import compute_joint_fuzzy_score
from app.metrics.normalisation import normalise_unicode
from app.metrics.scorers import References, Scorer, Statistics
from app.metrics.similar_text import similar_text
from app.metrics.wer import count_unordered_errors, count_word_errors
from tm.progress import Progress

type ScorerFactory = Callable[[References], Scorer]

# These measure post-editing against a single reference, so an engine comparison omits them.
_EDIT_METRICS: dict[str, ScorerFactory] = {
    "hter": scorers.make_hter_scorer,
    "jfs": partial(scorers.make_mean_scorer, "JFS", "case:kept|tokens:words+marks", compute_joint_fuzzy_score),
    "edit-distance": partial(scorers.make_mean_scorer, "RED", "case:kept|characters", compute_relative_edit_distance),
    "similar-text": partial(scorers.make_mean_scorer, "Similar text", "case:kept|utf-8|reference-first", similar_text),
}
METRICS: frozendict[str, ScorerFactory] = frozendict(
    _EDIT_METRICS,
    bleu=scorers.make_bleu_scorer,
    chrf=scorers.make_chrf_scorer,
    ter=scorers.make_ter_scorer,
    wer=partial(scorers.make_error_rate_scorer, "WER", count_word_errors),
    per=partial(scorers.make_error_rate_scorer, "PER", count_unordered_errors),
    gtm=scorers.make_gtm_scorer,
    nist=scorers.make_nist_scorer,
    meteor=scorers.make_meteor_scorer,
)
COMPARISON_METRICS = tuple(name for name in METRICS if name not in _EDIT_METRICS)


class Scores(NamedTuple):
    segments: list[float | None]
    overall: float | None
    signature: str  # The settings that produced the scores.


def create_scorer(name: str, references: References) -> Scorer:
    """Return the scorer of the metric `name`, with every hypothesis and reference normalised to NFC."""
    scorer = METRICS[name](replace(references, lines=[list(map(normalise_unicode, line)) for line in references.lines]))

    def compute_statistics(hypothesis: str, refs: Sequence[str]) -> Statistics:
        return scorer.statistics(normalise_unicode(hypothesis), list(map(normalise_unicode, refs)))

    return replace(scorer, statistics=compute_statistics)


def score_pairs(name: str, pairs: Sequence[tuple[str, str]], language: str, progress: Progress) -> Scores:
    """Score each (hypothesis, reference) of `pairs`, and all of them together. An undefined score is None."""
    scorer = create_scorer(name, References([(reference,) for _, reference in pairs], language))
    statistics = []
    for done, (hypothesis, reference) in enumerate(pairs):
        progress(done, len(pairs))
        statistics.append(scorer.statistics(hypothesis, (reference,)))
    scores = (scorer.score_corpus(statistics), *map(scorer.score_segment, statistics))
    overall, *segments = (None if isnan(score) else score for score in scores)
    return Scores(segments, overall, scorer.signature)
