"""The text that each segment started from, traced through splits and merges."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from app.recording.recorder import FILL_CAUSES
from tm.records.event import EventKind
from tm.records.project import Task
from tm.records.segment import Origin, Segment
from tm.store.database import Connection
from tm.store.log import iter_project_events
from tm.store.segments import get_segments, load_successors
from tm.store.starting_texts import iter_starting_texts
from tm.text.tagged import TaggedText

_PROVENANCE_KEYS = ("origin", "match", "system")


@dataclass(frozen=True, slots=True)
class StartingText:
    parts: Mapping[int, str]  # In order, by the id of the segment that was filled. Empty for a typed target.
    is_unrecorded: bool = False  # A part was edited in a format-1 store while recording was off.
    is_inherited: bool = False  # The parts belong to segments that were split or merged.
    is_shared: bool = False  # After a split, the parts also cover other segments.


def load_starting_texts(
    connection: Connection, project_id: int, segments: Sequence[Segment], task: Task
) -> dict[int, StartingText]:
    """Return the starting texts by segment id. `segments` are all of the project's live segments."""
    successors = load_successors(connection, project_id)
    by_id = {segment.id: segment for segment in (*segments, *get_segments(connection, successors))}
    prefills = _load_logged_prefills(connection, project_id, by_id.values()) | {
        segment_id: target
        for segment_id, target, provenance in iter_starting_texts(connection, project_id)
        if (segment := by_id.get(segment_id)) and segment.edited and segment.provenance == provenance
    }
    starts = {segment.id: _get_own_start(segment, prefills, task) for segment in by_id.values()}
    for old_segments, new_segments in _iter_resegmentations(by_id, successors):
        old_starts = [starts[segment.id] for segment in old_segments]
        inherited = StartingText(
            {segment_id: text for start in old_starts for segment_id, text in start.parts.items()},
            is_unrecorded=any(start.is_unrecorded for start in old_starts),
            is_inherited=True,
            is_shared=len(new_segments) > 1 or any(start.is_shared for start in old_starts),
        )
        is_revised = task is Task.REVISE and bool(inherited.parts)
        for index, segment in enumerate(new_segments):
            got_target = index == 0 and any(old.target for old in old_segments)
            if is_revised or not (segment.id in prefills or _has_own_start(segment, old_segments, got_target)):
                starts[segment.id] = inherited
    return starts


def _load_logged_prefills(
    connection: Connection, project_id: int, segments: Iterable[Segment]
) -> dict[int, TaggedText]:
    """Return by segment id the last logged fill that has the segment's current provenance.

    An imported log, and work from a format-1 store, have no stored starting texts.
    """
    expected = {s.id: [s.provenance.detail[key] for key in _PROVENANCE_KEYS] for s in segments if s.edited}
    return {
        event.segment_id: event.inserted
        for event in iter_project_events(connection, project_id, [EventKind.CHANGE])
        if event.cause in FILL_CAUSES
        and event.detail
        and event.segment_id is not None
        and expected.get(event.segment_id) == [event.detail.get(key) for key in _PROVENANCE_KEYS]
    }


def _iter_resegmentations(
    by_id: Mapping[int, Segment], successors: Mapping[int, Sequence[int]]
) -> Iterator[tuple[list[Segment], list[Segment]]]:
    """Yield the old and the new segments of each split and merge, oldest first."""
    predecessors: dict[tuple[int, ...], list[Segment]] = {}
    for old_id, new_ids in successors.items():
        # Undo retires segments in favour of older ones, which have lower ids.
        if new_ids and all(new_id > old_id and new_id in by_id for new_id in new_ids):
            predecessors.setdefault(tuple(new_ids), []).append(by_id[old_id])
    for key in sorted(predecessors):
        old_segments = sorted(predecessors[key], key=lambda segment: (segment.anchor.position, segment.anchor.offset))
        new_segments = [by_id[new_id] for new_id in key]
        if _join_sources(old_segments) == _join_sources(new_segments):  # A document update changes the source.
            yield old_segments, new_segments


def _join_sources(segments: Iterable[Segment]) -> str:
    return "".join(word for segment in segments for word in segment.source.plain.split())


def _has_own_start(segment: Segment, predecessors: Iterable[Segment], got_target: bool) -> bool:
    """Whether `segment` was filled or retyped after it replaced `predecessors`.

    `got_target` is false for the second half of a split, into which the user moves text from the first.
    """
    if not segment.edited:  # A split or merge marks the target that it carries over as edited.
        return bool(segment.target)
    if segment.provenance.origin is Origin.TYPED and not got_target:
        return False
    return all(segment.provenance != old.provenance for old in predecessors)


def _get_own_start(segment: Segment, prefills: Mapping[int, TaggedText], task: Task) -> StartingText:
    if task is Task.REVISE and segment.imported:
        return StartingText({segment.id: segment.imported.plain})
    if _is_typed(segment) or (segment.is_empty and not segment.edited):
        return StartingText({})
    imported = segment.imported if segment.provenance.origin is Origin.FILE else None
    text = prefills.get(segment.id, imported) if segment.edited else segment.target
    if text is None:
        return StartingText({}, is_unrecorded=segment.provenance.origin.is_automatic or bool(segment.imported))
    is_imported_copy = segment.edited and text == segment.imported == segment.source  # It counts as empty.
    return StartingText({} if is_imported_copy else {segment.id: text.plain})


def _is_typed(segment: Segment) -> bool:
    """Whether the target was written from nothing, or over a copy of the source that the user made."""
    provenance = segment.provenance
    is_user_copy = provenance.origin is Origin.SOURCE and not provenance.system
    return segment.touched and (provenance.origin is Origin.TYPED or is_user_copy)
