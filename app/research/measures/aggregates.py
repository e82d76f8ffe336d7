"""Segment activities aggregated by document and by participant, with process phases."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from app.research.log.model import Log
from app.research.measures.effort import Effort
from app.research.measures.segment_activity import SegmentActivity
from app.research.measures.visits import Visit
from tm.records.project import Task


class Phases(NamedTuple):
    """Milliseconds. Drafting runs from the first edit until the last segment is first confirmed."""

    orientation: int = 0
    drafting: int = 0
    revision: int = 0


@dataclass(frozen=True, slots=True)
class ActivityTotal:
    participant: str
    task: Task
    document: str  # Empty in a participant's total.
    activities: tuple[SegmentActivity, ...]
    effort: Effort
    words: int
    phases: Phases


def aggregate_by_document(log: Log, activities: Iterable[SegmentActivity]) -> list[ActivityTotal]:
    editable_segments = (s for s in log.segments.values() if s.number and s.source and not s.locked)
    last_segment_ids = {segment.document: segment.id for segment in editable_segments}
    groups: dict[tuple[str, Task, str], list[SegmentActivity]] = {}
    for activity in activities:
        if activity.visits:
            groups.setdefault((activity.participant, activity.task, activity.segment.document), []).append(activity)
    return [
        _build_total(*key, group, _compute_phases(log, group, last_segment_ids.get(key[2])))
        for key, group in sorted(groups.items(), key=lambda group: group[0][0])
    ]


def aggregate_by_participant(documents: Iterable[ActivityTotal]) -> list[ActivityTotal]:
    groups: dict[tuple[str, Task], list[ActivityTotal]] = {}
    for total in documents:
        groups.setdefault((total.participant, total.task), []).append(total)
    return [
        _build_total(
            *key,
            "",
            [*total.activities for total in group],
            Phases(*map(sum, zip(*(total.phases for total in group), strict=True))),
        )
        for key, group in groups.items()
    ]


def list_visits_chronologically(log: Log, activities: Iterable[SegmentActivity]) -> list[tuple[SegmentActivity, Visit]]:
    """Return the visits of `activities`, sorted by start."""

    def get_sort_key(pair: tuple[SegmentActivity, Visit]) -> tuple[int, int, int]:
        opening = pair[1].start_event
        return log.recordings[opening.recording_id].started, opening.recording_id, opening.sequence

    return sorted(((activity, visit) for activity in activities for visit in activity.visits), key=get_sort_key)


def _build_total(
    participant: str, task: Task, document: str, activities: Sequence[SegmentActivity], phases: Phases
) -> ActivityTotal:
    effort = Effort.compute_total(activity.effort for activity in activities)
    words = sum(activity.segment.words for activity in activities)
    return ActivityTotal(participant, task, document, tuple(activities), effort, words, phases)


def _compute_phases(log: Log, activities: Sequence[SegmentActivity], last_segment_id: int | None) -> Phases:
    elapsed, first_edit, drafting_end = 0, None, None
    for activity, visit in list_visits_chronologically(log, activities):
        start = visit.start_event.time
        if first_edit is None and visit.first_edit is not None:
            first_edit = elapsed + visit.compute_active_time(start, visit.first_edit)
        confirmation_time = visit.first_confirmation
        if drafting_end is None and activity.segment.id == last_segment_id and confirmation_time is not None:
            drafting_end = elapsed + visit.compute_active_time(start, confirmation_time)
        elapsed += visit.effort.time
    drafting_end = elapsed if drafting_end is None else drafting_end
    orientation_end = drafting_end if first_edit is None else min(first_edit, drafting_end)
    return Phases(orientation_end, drafting_end - orientation_end, elapsed - drafting_end)
