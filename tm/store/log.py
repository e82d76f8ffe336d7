"""Queries on recordings and events."""

import json
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict
from functools import lru_cache
from operator import itemgetter
from typing import Any

from sqlalchemy import Executable, delete, func, insert, select, update

from tm.records.event import ChangeCause, Event, EventFlag, EventKind, Recording
from tm.store.database import Connection, Store, get_raw_connection
from tm.store.inserted_events import HAS_INSERTED_EVENTS, IS_INSERTED, interleave_events, is_inserted
from tm.store.schema.log import events, recordings
from tm.store.schema.projects import documents, segments
from tm.store.schema.word_links import word_links
from tm.store.staging import erase_rows, is_visible
from tm.text.tagged import EMPTY, TaggedText

_COLUMNS = ", ".join(f'"{name}"' for name in Event._fields)
_TEXT_CACHE_SIZE = 1024  # Most events insert or remove one character.
_KINDS = {kind.value: kind for kind in EventKind}
_CAUSES: dict[int | None, ChangeCause | None] = {None: None} | {cause.value: cause for cause in ChangeCause}
_FLAGS = [EventFlag(bits) for bits in range(2 * max(EventFlag))]


def open_recording(connection: Connection, recording: Recording, staging_id: int | None = None) -> int:
    """Return the row id of `recording`, found by project and UUID. Insert it if it is new."""
    row_id = connection.scalar(_build_recording_query(recording.uuid, recording.project_id, staging_id))
    if row_id is not None:
        return int(row_id)
    row = asdict(recording) | {"id": None, "staging_id": staging_id}
    return connection.execute(insert(recordings), row).lastrowid


@lru_cache  # Building the statement costs more than executing it, and each commit of the journal executes it.
def _build_recording_query(uuid: str, project_id: int, staging_id: int | None) -> Executable:
    conditions = recordings.c.uuid == uuid, recordings.c.project_id == project_id, is_visible(recordings, staging_id)
    return select(recordings.c.id).where(*conditions)


def list_recordings(connection: Connection, project_id: int) -> list[Recording]:
    query = select(*(recordings.c[name] for name in Recording.__dataclass_fields__))
    query = query.where(recordings.c.project_id == project_id, is_visible(recordings))
    return [Recording(*row) for row in connection.execute(query.order_by(recordings.c.id))]


def get_recording_lengths(connection: Connection, project_id: int, staging_id: int | None = None) -> dict[str, int]:
    """Return the number of events appended to each recording, by UUID."""
    query = select(recordings.c.uuid, recordings.c.length)
    filtered_query = query.where(recordings.c.project_id == project_id, is_visible(recordings, staging_id))
    return {row.uuid: row.length for row in connection.execute(filtered_query)}


def append_events(connection: Connection, recording_id: int, new_events: Sequence[Event]) -> None:
    """Add events to a recording, giving them its next sequence numbers."""
    database = get_raw_connection(connection)
    ((last,),) = database.execute(
        "UPDATE recordings SET length = length + ? WHERE id = ? RETURNING length", (len(new_events), recording_id)
    )
    database.executemany(
        f"INSERT INTO events ({_COLUMNS}) VALUES ({', '.join('?' * len(Event._fields))})",
        (_to_row(e, recording_id, number) for number, e in enumerate(new_events, last - len(new_events) + 1)),
    )


def iter_project_events(
    connection: Connection,
    project_id: int,
    kinds: Collection[EventKind] = frozenset(EventKind),
    recording_id: int | None = None,
) -> Iterator[Event]:
    """Yield the events of all recordings, or only of `recording_id`, in the order in which they were logged."""
    selected = [r for r in list_recordings(connection, project_id) if recording_id in (None, r.id)]
    inserted = {
        recording.id: list(filter(is_inserted, _iter_stored_events(connection, [recording.id], {EventKind.LOOKUP})))
        for recording in selected
        if recording.settings.get(HAS_INSERTED_EVENTS)
    }
    stored = _iter_stored_events(connection, [recording.id for recording in selected], kinds)
    return interleave_events(stored, inserted, EventKind.LOOKUP in kinds) if inserted else stored


def insert_lookups(connection: Connection, recording_id: int, lookups: Sequence[Event]) -> None:
    """Add `lookups` to an existing recording. They are read after the last event that is not later."""
    if not lookups:
        return
    query = select(events.c.time, events.c.sequence).where(events.c.recording_id == recording_id, ~IS_INSERTED)
    rows: list[Any] = [(-1, 0), *connection.execute(query.order_by(events.c.id))]
    anchors = (rows[bisect_right(rows, lookup.time, key=itemgetter(0)) - 1][1] for lookup in lookups)
    append_events(connection, recording_id, [e._replace(anchor=a) for e, a in zip(lookups, anchors, strict=True)])
    settings = func.json_set(recordings.c.settings, f"$.{HAS_INSERTED_EVENTS}", func.json("true"))
    connection.execute(update(recordings).where(recordings.c.id == recording_id).values(settings=settings))


def _iter_stored_events(connection: Connection, ids: Sequence[int], kinds: Collection[EventKind]) -> Iterator[Event]:
    id_filter = f"recording_id IN ({', '.join(map(str, ids))})"
    kind_filter = f"kind IN ({', '.join(str(kind.value) for kind in kinds)})"
    # Sorting the ids alone is far cheaper than sorting whole rows.
    rows = get_raw_connection(connection).execute(
        f"SELECT {_COLUMNS} FROM events"
        f" WHERE id IN (SELECT id FROM events WHERE {id_filter}) AND {kind_filter} ORDER BY id"
    )
    unpack, new_tuple, kind_map, cause_map, flag_map = (
        lru_cache(_TEXT_CACHE_SIZE)(TaggedText.unpack), tuple.__new__, _KINDS, _CAUSES, _FLAGS
    )  # fmt: skip
    for (
        kind,
        time,
        segment,
        visit,
        offset,
        anchor,
        removed,
        inserted,
        cause,
        key,
        bits,
        lag,
        detail,
        owner_id,
        sequence,
    ) in rows:
        yield new_tuple(Event, (
            kind_map[kind], time, segment, visit, offset, anchor,
            unpack(removed) if removed else EMPTY, unpack(inserted) if inserted else EMPTY,
            cause_map[cause], key, flag_map[bits], lag, json.loads(detail) if detail else None, owner_id, sequence,
        ))  # fmt: skip


def count_missing_events(connection: Connection, project_id: int) -> dict[str, int]:
    """Return the number of missing events by recording UUID, omitting complete recordings."""
    stored_count = select(func.count()).where(events.c.recording_id == recordings.c.id).scalar_subquery()
    query = select(recordings.c.uuid, recordings.c.length - stored_count)
    rows = connection.execute(query.where(recordings.c.project_id == project_id, is_visible(recordings)))
    return {uuid: missing_count for uuid, missing_count in rows if missing_count}


def mark_unlogged(connection: Connection, segment_ids: Collection[int]) -> None:
    """Flag the targets of `segment_ids` as differing from their last logged state."""
    get_raw_connection(connection).executemany(
        "UPDATE segments SET unlogged = 1 WHERE id = ?", [(row_id,) for row_id in segment_ids]
    )


def erase_log(store: Store, project_id: int) -> None:
    """Erase all of a project's recordings and word links. Its targets stay, and replay resumes from them."""
    with store.begin_write() as connection:
        document_ids = select(documents.c.id).where(documents.c.project_id == project_id)
        statement = update(segments).where(segments.c.document_id.in_(document_ids))
        connection.execute(statement.values(unlogged=func.length(segments.c.target) > 0))
        segment_ids = select(segments.c.id).where(segments.c.document_id.in_(document_ids))
        connection.execute(delete(word_links).where(word_links.c.segment_id.in_(segment_ids)))
    erase_rows(store, recordings, recordings.c.project_id == project_id)


def _to_row(event: Event, recording_id: int, sequence: int) -> tuple[Any, ...]:
    detail = event.detail and json.dumps(event.detail, ensure_ascii=False, separators=(",", ":"))
    return (
        int(event.kind), event.time, event.segment_id, event.visit, event.offset, event.anchor,
        event.removed.pack() or None, event.inserted.pack() or None,
        event.cause and int(event.cause), event.key, int(event.flags), event.lag, detail or None,
        recording_id, sequence,
    )  # fmt: skip
