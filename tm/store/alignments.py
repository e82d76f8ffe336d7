"""Queries on the memories' word alignments, and on the units that no alignment holds yet."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, delete, insert, select, update

from tm.store.database import Connection, Store, get_raw_connection
from tm.store.schema.alignments import alignment_pieces, alignments

_PIECE_BYTES = 65_000
_PIECES_PER_TRANSACTION = 8
_PAUSE_SECONDS = 0.005  # Between transactions, so that a waiting writer can take the lock.
_VISIBLE_BATCHES = """
    SELECT batches.id FROM batches JOIN memories ON memories.id = memory_id
    WHERE memory_id = ? AND batches.staging_id IS NULL AND memories.staging_id IS NULL
"""


@dataclass(frozen=True, slots=True)
class StoredAlignment:
    id: int
    batch_ids: tuple[int, ...]
    unit_count: int


@dataclass(frozen=True, slots=True)
class AlignmentState:
    """A memory's current alignment, if any, and the visible batches that it was not trained on."""

    alignment: StoredAlignment | None
    new_batch_ids: tuple[int, ...]
    change_marker: tuple[int, int]  # Differs after any change to one of the memory's units.


def get_alignment_state(connection: Connection, memory_id: int, scope: str, stamp: str) -> AlignmentState:
    """An alignment is not current if its stamp differs, or if one of its batches has been deleted."""
    database = get_raw_connection(connection)
    batch_ids = _list_batch_ids(connection, memory_id)
    query = (
        "SELECT id, batch_ids, unit_count FROM alignments"
        " WHERE memory_id = ? AND scope = ? AND stamp = ? AND staging_id IS NULL ORDER BY id DESC LIMIT 1"
    )
    alignment = None
    for alignment_id, batch_json, unit_count in database.execute(query, (memory_id, scope, stamp)).fetchall():
        if set(trained_ids := json.loads(batch_json)) <= set(batch_ids):
            alignment = StoredAlignment(alignment_id, tuple(trained_ids), unit_count)
    # The search index empties `unit_changes` only when it adds chunks or drops deleted units' chunks.
    query = (
        "SELECT (SELECT ifnull(max(id), 0) FROM unit_changes WHERE memory_id = ?1),"
        " (SELECT ifnull(sum(id), 0) FROM chunks WHERE memory_id = ?1)"
    )
    ((last_change_id, chunk_id_sum),) = database.execute(query, (memory_id,))
    new_ids = tuple(batch_id for batch_id in batch_ids if not alignment or batch_id not in alignment.batch_ids)
    return AlignmentState(alignment, new_ids, (last_change_id, chunk_id_sum))


def list_changed_unit_ids(connection: Connection, state: AlignmentState) -> list[int]:
    """Return the units added, edited or deleted since `state.alignment` was trained, last change first."""
    if state.alignment is None:
        return []
    query = "SELECT unit_id FROM alignment_changes WHERE alignment_id = ? ORDER BY id DESC"
    return list(dict.fromkeys(row[0] for row in get_raw_connection(connection).execute(query, (state.alignment.id,))))


def find_unit_ids_changed_since(connection: Connection, memory_id: int, state: AlignmentState) -> set[int] | None:
    """Return the units changed after `state` was read, or None if the change log no longer reaches back to it."""
    query = "SELECT id, unit_id FROM unit_changes WHERE memory_id = ? AND id >= ? ORDER BY id"
    last_change_id = state.change_marker[0]
    rows = get_raw_connection(connection).execute(query, (memory_id, last_change_id)).fetchall()
    return {unit_id for _, unit_id in rows[1:]} if rows and rows[0][0] == last_change_id else None


def list_new_unit_ids(connection: Connection, state: AlignmentState, limit: int) -> list[int]:
    """Return the newest `limit` units of `state.new_batch_ids`, newest first."""
    query = "SELECT id FROM units WHERE batch_id = ? ORDER BY id DESC LIMIT ?"
    rows = (*get_raw_connection(connection).execute(query, (batch_id, limit)) for batch_id in state.new_batch_ids)
    return sorted((row[0] for row in rows), reverse=True)[:limit]


def read_alignment(connection: Connection, alignment_id: int) -> bytes:
    query = "SELECT data FROM alignment_pieces WHERE alignment_id = ? ORDER BY id"
    return b"".join([row[0] for row in get_raw_connection(connection).execute(query, (alignment_id,))])


def write_alignment(
    store: Store,
    memory_id: int,
    scope: str,
    stamp: str,
    staging_id: int,
    train: Callable[[list[int]], tuple[bytes, int]],
) -> None:
    """Store the bytes and unit count that `train` returns for the batch ids, hidden under `staging_id`.

    The row exists before `train` reads any unit. Changes made meanwhile are therefore logged, and an
    erasure meanwhile deletes the row, in which case nothing is stored.
    """
    with store.begin_write() as connection:
        if not (batch_ids := _list_batch_ids(connection, memory_id)):
            return
        row = {"memory_id": memory_id, "scope": scope, "stamp": stamp, "batch_ids": batch_ids, "unit_count": 0}
        alignment_id = connection.execute(insert(alignments), row | {"staging_id": staging_id}).lastrowid
    data, unit_count = train(batch_ids)
    is_row = (alignments.c.id == alignment_id) & (alignments.c.staging_id == staging_id)
    update_row = update(alignments).where(is_row, alignments.c.stamp == stamp)
    step = _PIECE_BYTES * _PIECES_PER_TRANSACTION
    for start in range(0, len(data), step):
        offsets = range(start, min(start + step, len(data)), _PIECE_BYTES)
        pieces = [{"alignment_id": alignment_id, "data": data[offset : offset + _PIECE_BYTES]} for offset in offsets]
        with store.begin_write() as connection:
            if not connection.execute(update_row.values(unit_count=unit_count)).rowcount:
                return
            connection.execute(insert(alignment_pieces), pieces)
        time.sleep(_PAUSE_SECONDS)


def delete_superseded_alignments(store: Store, memory_id: int, scope: str, stamp: str) -> None:
    """Delete the memory's published alignments with another `stamp`, and all but the newest of `scope`."""
    is_published = (alignments.c.memory_id == memory_id) & alignments.c.staging_id.is_(None)
    with store.begin_read() as connection:
        rows = connection.execute(select(alignments).where(is_published).order_by(alignments.c.id)).all()
    current_ids = [row.id for row in rows if row.stamp == stamp and row.scope == scope]
    _delete_alignments(store, alignments.c.id.in_(current_ids[:-1] + [row.id for row in rows if row.stamp != stamp]))


def delete_alignments(store: Store, memory_id: int) -> None:
    """Delete all the memory's alignments, including those still in training."""
    _delete_alignments(store, alignments.c.memory_id == memory_id)


def _delete_alignments(store: Store, condition: ColumnElement[bool]) -> None:
    """Clear the stamps first, so that no process reads or extends a partly deleted alignment."""
    with store.begin_write() as connection:
        ids: Sequence[int] = connection.scalars(select(alignments.c.id).where(condition)).all()
        connection.execute(update(alignments).where(condition).values(stamp=""))
    piece_ids = select(alignment_pieces.c.id).where(alignment_pieces.c.alignment_id.in_(ids))
    in_batch = alignment_pieces.c.id.in_(piece_ids.limit(_PIECES_PER_TRANSACTION))
    while ids:
        with store.begin_write() as connection:
            if not connection.execute(delete(alignment_pieces).where(in_batch)).rowcount:
                connection.execute(delete(alignments).where(alignments.c.id.in_(ids)))
                return
        time.sleep(_PAUSE_SECONDS)


def _list_batch_ids(connection: Connection, memory_id: int) -> list[int]:
    return sorted(row[0] for row in get_raw_connection(connection).execute(_VISIBLE_BATCHES, (memory_id,)))
