"""Speed beside the error score, over the same text (after Tilde's ACCURAT evaluation, 2012)."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import pstdev

from app.research.measures.segment_activity import SegmentActivity, StartCondition
from app.research.productivity.speed import Cutoffs, filter_finished
from app.review.assessment import Review
from app.review.scoring import Score

_HOUR_MS = 3_600_000


@dataclass(frozen=True, slots=True)
class Grouping:
    """How activities are grouped: by start condition, or by a study's conditions."""

    study_title: str = ""
    get_condition: Callable[[SegmentActivity], str] = lambda activity: activity.condition
    baseline: str = StartCondition.SCRATCH
    get_reviewed_ids: Callable[[SegmentActivity], Sequence[int]] = lambda activity: (activity.segment.id,)


BY_START_CONDITION = Grouping()


@dataclass(frozen=True, slots=True)
class Assignment:
    """One person's reviewed share of one document, under one condition."""

    participant: str
    condition: str
    timed_words: float  # Time outliers are excluded from the speed, but not from the score.
    hours: float
    score: Score


@dataclass(frozen=True, slots=True)
class Outcome:
    words_per_hour: float | None  # Total words over total hours.
    spread: float | None  # The population standard deviation of the assignments' speeds.
    score: Score


def compute_outcome(assignments: Sequence[Assignment]) -> Outcome:
    timed = [a for a in assignments if a.hours]
    speeds = [a.timed_words / a.hours for a in timed]
    return Outcome(
        sum(e.timed_words for e in timed) / sum(e.hours for e in timed) if timed else None,
        pstdev(speeds) if len(speeds) > 1 else None,
        Score.pool_scores(a.score for a in assignments),
    )


def compute_outcomes(assignments: Iterable[Assignment]) -> dict[str | None, dict[str, Outcome]]:
    """Return outcomes by participant (None for all participants), then by condition."""
    groups: dict[str | None, dict[str, list[Assignment]]] = {None: {}}
    for assignment in assignments:
        for participant in (None, assignment.participant):
            groups.setdefault(participant, {}).setdefault(assignment.condition, []).append(assignment)
    return {
        code: {name: compute_outcome(group) for name, group in by_condition.items()}
        for code, by_condition in groups.items()
    }


def group_reviewed_activities(
    activities: Iterable[SegmentActivity], review: Review, grouping: Grouping
) -> dict[tuple[str, str, int], dict[SegmentActivity, list[int]]]:
    """Group reviewed activities and their segment ids by participant, condition and document.

    A segment's errors count against the activity that translated it, never a revision.
    """
    groups: dict[tuple[str, str, int], dict[SegmentActivity, list[int]]] = {}
    for activity in filter_finished(activities) if review.scored else ():
        reviewed_ids = [i for i in grouping.get_reviewed_ids(activity) if i in review.reviewed_segments]
        if reviewed_ids and (grouping.study_title or activity.condition is not StartCondition.REVISION):
            key = (
                activity.participant,
                grouping.get_condition(activity),
                review.reviewed_segments[reviewed_ids[0]].document_id,
            )
            groups.setdefault(key, {})[activity] = reviewed_ids
    return groups


def build_assignments(
    activities: Iterable[SegmentActivity], review: Review, cutoffs: Cutoffs, grouping: Grouping
) -> list[Assignment]:
    assignments = []
    for (participant, condition, _), group in group_reviewed_activities(activities, review, grouping).items():
        timed = [activity for activity in group if not cutoffs.is_total_outlier(activity)]
        words, time = sum(w.segment.words for w in timed), sum(w.effort.time for w in timed)
        score = review.score_segments([*reviewed_ids for reviewed_ids in group.values()])
        assignments.append(Assignment(participant, condition, words, time / _HOUR_MS, score))
    return assignments
