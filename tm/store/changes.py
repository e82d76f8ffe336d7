"""The only writer of targets: the text and its events are committed together."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import override

from tm.errors import CaesuraError
from tm.limits import check_target_length
from tm.records.change import SegmentChange
from tm.records.event import ChangeCause, Event, EventKind, Recording
from tm.records.project import READ_ONLY_MESSAGE
from tm.records.segment import Segment
from tm.store.database import Connection, get_raw_connection
from tm.store.log import append_events, open_recording
from tm.store.projects import get_revision, increment_revision
from tm.store.segment_rows import (
    STATE_COLUMNS,
    SegmentRow,
    get_document_id,
    get_packed_target,
    get_provenance,
    to_row,
    to_state_row,
)
from tm.store.segments import add_rows
from tm.store.starting_texts import add_starting_text
from tm.text.tagged import EMPTY, TaggedText

_ASSIGNMENTS = ", ".join(f'"{name}" = ?' for name in (*STATE_COLUMNS, "unlogged", "revision", "changed"))
_INSERT_VERSION = """
    INSERT INTO versions (segment_id, time, target, status, origin, "match", system, aid)
    SELECT id, changed, target, status, origin, "match", system, aid FROM segments
    WHERE id = ?1 AND target != '' AND target IS NOT
        (SELECT target FROM versions WHERE segment_id = ?1 ORDER BY id DESC LIMIT 1)
"""


class ReadOnlyDocumentError(CaesuraError):
    """A write was directed at a document that a log import created."""

    @override
    def __str__(self) -> str:
        return READ_ONLY_MESSAGE


@dataclass(slots=True)
class _StoredTarget:
    target: TaggedText
    unlogged: bool
    document_id: int


def check_writable(connection: Connection, document_ids: Iterable[int]) -> None:
    """Raise ReadOnlyDocumentError if any document in `document_ids` is read-only."""
    query = "SELECT 1 FROM documents WHERE read_only AND id IN (SELECT value FROM json_each(?))"
    if get_raw_connection(connection).execute(query, (json.dumps(list(set(document_ids))),)).fetchall():
        raise ReadOnlyDocumentError


def commit_changes(
    connection: Connection, recording: Recording, entries: Sequence[SegmentChange | Event]
) -> int | None:
    """Apply and log `entries` in order. Return the new revision, or None if there is no
    `SegmentChange`.

    The log stays exact whatever else has happened to a segment: an unrecorded change is logged as a
    gap, and a target that another process has changed meanwhile is logged as replaced.
    """
    database = get_raw_connection(connection)
    entries = _drop_removed_segments(connection, recording.project_id, entries)
    states = _load_targets(connection, entries)
    check_writable(connection, (segment.document_id for segment in states.values()))
    has_changes = any(isinstance(entry, SegmentChange) for entry in entries)
    revision = increment_revision(connection, recording.project_id) if has_changes else None
    events: list[Event] = []
    for entry in entries:
        if isinstance(entry, SegmentChange):
            state = states[entry.before.id]
            if entry.add_to_history or state.target != entry.before.target:
                database.execute(_INSERT_VERSION, (entry.before.id,))
            if entry.after.edited and not entry.before.edited and entry.before.target:
                add_starting_text(database, entry.before)
            events += _iter_change_events(entry, state)
            state.target = entry.after.target
            values = (*to_state_row(entry.after), state.unlogged, revision, int(time.time()))
            database.execute(f"UPDATE segments SET {_ASSIGNMENTS} WHERE id = ?", (*values, entry.after.id))
        elif entry.kind is EventKind.VISIT_START and entry.segment_id is not None:
            state = states[entry.segment_id]
            if state.unlogged:
                database.execute("UPDATE segments SET unlogged = 0 WHERE id = ?", (entry.segment_id,))
            events += (*_flush_gap(entry, state), entry._replace(inserted=state.target))
        else:
            events.append(entry)
    if events:
        append_events(connection, open_recording(connection, recording), events)
    return revision


def create_segments(
    connection: Connection,
    recording: Recording,
    segments: Sequence[Segment],
    cause: ChangeCause,
    timestamp: int | None,
    staging_id: int | None = None,
) -> list[int]:
    """Add `segments`, log their initial targets at `timestamp` (None while not recording), and return their ids."""
    check_target_length(max((len(segment.target) for segment in segments), default=0))
    return create_segments_from_rows(connection, recording, list(map(to_row, segments)), cause, timestamp, staging_id)


def create_segments_from_rows(
    connection: Connection,
    recording: Recording,
    rows: Sequence[SegmentRow],
    cause: ChangeCause,
    timestamp: int | None,
    staging_id: int | None = None,
) -> list[int]:
    """Like `create_segments`, for segments whose length has been checked and that `to_row` has converted."""
    check_writable(connection, map(get_document_id, rows))
    ids = add_rows(connection, rows)
    filled_rows = list(compress(zip(ids, rows, strict=True), map(get_packed_target, rows)))
    if timestamp is None:
        get_raw_connection(connection).executemany(
            "UPDATE segments SET unlogged = 1 WHERE id = ?", [(row_id,) for row_id, _ in filled_rows]
        )
    elif filled_rows:
        prefills = [
            Event(
                EventKind.CHANGE, timestamp, row_id, None, 0, None, EMPTY, TaggedText.unpack(get_packed_target(row)),
                cause, detail=get_provenance(row).detail,
            )
            for row_id, row in filled_rows
        ]  # fmt: skip
        append_events(connection, open_recording(connection, recording, staging_id), prefills)
    return list(ids)


def _drop_removed_segments(
    connection: Connection, project_id: int, entries: Sequence[SegmentChange | Event]
) -> Sequence[SegmentChange | Event]:
    """Drop the entries of a file that another process has removed. They would block all others from being saved."""
    ids = [entry.before.id if isinstance(entry, SegmentChange) else entry.segment_id for entry in entries]
    query = "SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM segments WHERE id = value)"
    rows = get_raw_connection(connection).execute(query, (json.dumps(list(set(ids) - {None})),))
    if not (removed_ids := {segment_id for (segment_id,) in rows}):
        return entries
    get_revision(connection, project_id)  # Raises if the whole project is deleted.
    return [entry for entry, segment_id in zip(entries, ids, strict=True) if segment_id not in removed_ids]


def _load_targets(connection: Connection, entries: Sequence[SegmentChange | Event]) -> dict[int, _StoredTarget]:
    ids = {
        entry.before.id if isinstance(entry, SegmentChange) else entry.segment_id
        for entry in entries
        if isinstance(entry, SegmentChange) or entry.kind is EventKind.VISIT_START
    }
    rows = get_raw_connection(connection).execute(
        "SELECT id, target, unlogged, document_id FROM segments WHERE id IN (SELECT value FROM json_each(?))",
        (json.dumps(list(ids)),),
    )
    return {
        segment_id: _StoredTarget(TaggedText.unpack(target), bool(unlogged), document_id)
        for segment_id, target, unlogged, document_id in rows
    }


def _iter_change_events(change: SegmentChange, state: _StoredTarget) -> Iterator[Event]:
    if not change.events:
        state.unlogged |= state.target != change.after.target
        return
    first = change.events[0]
    yield from _flush_gap(first, state)
    if state.target != change.before.target:
        yield Event(
            EventKind.CHANGE, first.time, first.segment_id, first.visit, 0, None,
            state.target, change.before.target, ChangeCause.RESTORE,
        )  # fmt: skip
    yield from change.events


def _flush_gap(next_event: Event, state: _StoredTarget) -> Iterator[Event]:
    if state.unlogged:
        state.unlogged = False
        yield Event(EventKind.GAP, next_event.time, next_event.segment_id, inserted=state.target)
