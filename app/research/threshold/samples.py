"""The samples for estimating a translator's MT threshold, and the resulting estimate."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, override

from app.research.measures.segment_activity import MT_CONDITIONS, SegmentActivity
from app.research.productivity.speed import COMPARABLE_CONDITIONS, DEFAULT_CUTOFFS, Cutoffs, filter_finished
from app.suggestions.calibration import MIN_CALIBRATION_MATCH
from tm.records.segment import Origin

CONFIDENCE = 0.95
MIN_SAMPLE_COUNT = 30  # Segments of each kind.
MIN_SCORE_RANGE = 10  # Points between the lowest and the highest match.


class TimingSample(NamedTuple):
    is_match: bool  # Else MT.
    score: int | None  # Of the segment's best match, whether or not that was the prefill.
    words: int
    time: int


class ThresholdFinding(StrEnum):
    TOO_LITTLE = "too little data"
    UNCLEAR = "unclear"
    CROSSOVER = "crossover"
    MATCHES_FASTER = "matches faster"
    MT_FASTER = "mt faster"
    REVERSED = "reversed"  # Weak matches were faster than MT, or strong ones slower.


@dataclass(frozen=True, slots=True)
class ThresholdEstimate:
    finding: ThresholdFinding
    match_count: int
    mt_count: int
    observed: tuple[int, int] | None = None  # The score range for which it is valid.
    crossover: float | None = None
    # The interval's ends. One is None where the interval reaches beyond the observed scores.
    lower: float | None = None
    upper: float | None = None
    suggested: int | None = None
    overlapping: bool = False  # MT was also timed on segments that had such matches.

    @property
    def caveat(self) -> str:
        if self.observed is None or self.overlapping:
            return ""
        return (
            "MT was hardly timed on segments that had such matches, so this assumes that it "
            "would take as long there as elsewhere. A calibration tests that."
        )

    @override
    def __str__(self) -> str:
        basis = f"{self.match_count:,} fuzzy matches and {self.mt_count:,} MT segments"
        if self.observed is None:
            return (
                f"There is too little data: {basis}. It takes {MIN_SAMPLE_COUNT} of each, "
                "confirmed, "
                f"with match scores that span {MIN_SCORE_RANGE} points or more."
            )
        low, high = self.observed
        lower = f"{low}% or lower" if self.lower is None else f"{self.lower:.0f}%"
        upper = f"{high}% or higher" if self.upper is None else f"{self.upper:.0f}%"
        interval = f"{CONFIDENCE:.0%} interval: {lower} to {upper}"
        if self.finding is ThresholdFinding.CROSSOVER:
            conclusion = f"A match and MT take you equal time at {self.crossover:.0f}% ({interval})."
        elif self.finding is ThresholdFinding.MATCHES_FASTER:
            conclusion = f"Your crossover seems to lie below {low}%, your weakest match"
            conclusion += f"; it could be as high as {upper}." if self.upper else "."
        elif self.finding is ThresholdFinding.MT_FASTER:
            conclusion = f"Your crossover seems to lie above {high}%, your strongest fuzzy match"
            conclusion += f"; it could be as low as {lower}." if self.lower else "."
        elif self.finding is ThresholdFinding.REVERSED:
            conclusion = "Stronger matches did not gain on MT, so no threshold separates the two."
        else:
            conclusion = "Your times do not yet tell matches and MT apart."
        return f"{conclusion} This rests on {basis}, with matches from {low}% to {high}%."


def collect_samples(activities: Iterable[SegmentActivity], cutoffs: Cutoffs = DEFAULT_CUTOFFS) -> list[TimingSample]:
    """Return the confirmed non-outlier segments with one prefill: a fuzzy match or MT."""
    samples = []
    for activity in filter_finished(activities):
        provenance = activity.provenance
        if activity.condition not in COMPARABLE_CONDITIONS or provenance is None or cutoffs.is_total_outlier(activity):
            continue
        words_and_time = activity.segment.words, activity.effort.time
        if not activity.effort.time:
            continue
        if activity.condition in MT_CONDITIONS:
            samples.append(TimingSample(False, activity.best_match, *words_and_time))
        elif provenance.origin is Origin.TM and MIN_CALIBRATION_MATCH <= (provenance.match or 0) < 100:
            samples.append(TimingSample(True, provenance.match, *words_and_time))
    return samples
