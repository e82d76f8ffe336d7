"""Queries on the search index: its chunks, and the changes that no chunk holds yet."""

import json
import time
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from sqlalchemy import delete, insert, select, update

from tm.errors import StoreError
from tm.store.database import Connection, Store, get_raw_connection
from tm.store.schema.units import chunk_pieces, chunks, unit_changes

_FROM_VISIBLE = "FROM chunks WHERE memory_id = ? AND ifnull(staging_id = ?, staging_id IS NULL) AND NOT retired"
_PIECE_BYTES = 16_300  # Just under four SQLite pages.
_PIECES_PER_TRANSACTION = 128
_PAUSE_SECONDS = 0.01  # Between deletions, so that a waiting writer can take the lock.


@dataclass(frozen=True, slots=True)
class ArrayLayout:
    type: str
    size: int  # In bytes.
    checksum: int


@dataclass(frozen=True, slots=True)
class StoredChunk:
    id: int
    language: str
    stamp: str
    entry_count: int
    outdated_count: int
    layout: Mapping[str, ArrayLayout]


def list_chunk_ids(connection: Connection, memory_id: int, staging_id: int | None = None) -> list[int]:
    rows = get_raw_connection(connection).execute(f"SELECT id {_FROM_VISIBLE}", (memory_id, staging_id))
    return [row[0] for row in rows]


def list_chunks(connection: Connection, memory_id: int, staging_id: int | None = None) -> list[StoredChunk]:
    query = f"SELECT id, language, stamp, entries, outdated, layout {_FROM_VISIBLE}"
    rows = get_raw_connection(connection).execute(query, (memory_id, staging_id))
    return [StoredChunk(row[0], row[1], row[2], row[3], row[4], _parse_layout(row[5])) for row in rows]


def read_array(connection: Connection, chunk: StoredChunk, name: str, buffer: memoryview) -> None:
    """Read the array `name` into `buffer`, which must have the size in `chunk.layout`."""
    query = "SELECT data FROM chunk_pieces WHERE chunk_id = ? AND array = ? ORDER BY id"
    size = 0
    for (data,) in get_raw_connection(connection).execute(query, (chunk.id, name)):
        size += len(data)
        if size <= len(buffer):
            buffer[size - len(data) : size] = data
    if size != len(buffer):
        raise StoreError("A memory's search index is damaged; `caesura memory reindex` rebuilds it.")


def write_chunk(
    store: Store,
    memory_id: int,
    language: str,
    stamp: str,
    entry_count: int,
    arrays: Iterable[tuple[str, str, memoryview]],
    staging_id: int,
) -> None:
    """Store a hidden chunk from the name, type and bytes of each array."""
    row = {"memory_id": memory_id, "language": language, "stamp": stamp, "entries": entry_count}
    layout: dict[str, tuple[str, int, int]] = {}
    with store.begin_staged_write() as connection:
        staged_row = row | {"layout": layout, "staging_id": staging_id}
        chunk_id = connection.execute(insert(chunks), staged_row).lastrowid
    pending: list[tuple[int, str, memoryview | bytes]] = []
    statement = "INSERT INTO chunk_pieces (chunk_id, array, data) VALUES (?, ?, ?)"
    for name, dtype, data in arrays:
        layout[name] = (dtype, len(data), zlib.crc32(data))
        for start in range(0, len(data), _PIECE_BYTES):
            pending.append((chunk_id, name, bytes(data[start : start + _PIECE_BYTES])))
            if len(pending) == _PIECES_PER_TRANSACTION:
                with store.begin_staged_write() as connection:
                    get_raw_connection(connection).executemany(statement, pending)
                pending.clear()
        del data  # Frees the array before the next one is made.
    with store.begin_staged_write() as connection:
        get_raw_connection(connection).executemany(statement, pending)
        connection.execute(update(chunks).where(chunks.c.id == chunk_id).values(layout=layout))


def add_outdated_count(connection: Connection, chunk_id: int, count: int) -> None:
    chunk = update(chunks).where(chunks.c.id == chunk_id)
    connection.execute(chunk.values(outdated=chunks.c.outdated + count))


def retire_chunks(store: Store, ids: Iterable[int]) -> None:
    """Delete chunks that others have replaced, and any that an earlier attempt left."""
    with store.begin_write() as connection:
        connection.execute(update(chunks).where(chunks.c.id.in_(list(ids))).values(retired=True))
    retired = select(chunks.c.id).where(chunks.c.retired)
    piece_ids = select(chunk_pieces.c.id).where(chunk_pieces.c.chunk_id.in_(retired))
    in_batch = chunk_pieces.c.id.in_(piece_ids.limit(_PIECES_PER_TRANSACTION))
    while True:
        with store.begin_write() as connection:
            if not connection.execute(delete(chunk_pieces).where(in_batch)).rowcount:
                connection.execute(delete(chunks).where(chunks.c.retired))
                return
        time.sleep(_PAUSE_SECONDS)


def list_changes(connection: Connection, memory_id: int, after: int = 0) -> tuple[int, list[int]]:
    """Return the memory's last change id, and the ids of the units changed after change `after`."""
    query = "SELECT id, unit_id FROM unit_changes WHERE memory_id = ? AND id > ? ORDER BY id"
    rows = get_raw_connection(connection).execute(query, (memory_id, after)).fetchall()
    return rows[-1][0] if rows else after, list(dict.fromkeys(row[1] for row in rows))


def delete_changes(connection: Connection, memory_id: int, last_id: int) -> None:
    in_memory = unit_changes.c.memory_id == memory_id
    connection.execute(delete(unit_changes).where(in_memory, unit_changes.c.id <= last_id))


def _parse_layout(layout_json: str) -> dict[str, ArrayLayout]:
    return {name: ArrayLayout(*layout) for name, layout in json.loads(layout_json).items()}
