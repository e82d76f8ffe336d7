"""Queries on units. Each change is logged in `unit_changes`, so the next search sees it."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from sqlalchemy import func, insert, select, update

from tm.errors import CaesuraError
from tm.records.memory import MemoryImport, Unit
from tm.records.packed import PackedUnit
from tm.store.database import Connection, Store, get_raw_connection
from tm.store.schema.units import batches, units
from tm.store.staging import is_visible

type StoredUnit = tuple[int, int, PackedUnit]  # Unit id, batch id and unit.

UNIT_COLUMNS = ", ".join(f'units."{name}"' for name in PackedUnit._fields)

_VISIBLE = "units JOIN batches ON batches.id = batch_id AND batches.staging_id IS NULL"
_SELECT = f"SELECT units.id, batch_id, {UNIT_COLUMNS} FROM {_VISIBLE}"
_IN_IDS = "IN (SELECT value FROM json_each(?))"
_NAMES = ", ".join(f'"{name}"' for name in PackedUnit._fields)
_PLACEHOLDERS = ", ".join("?" * len(PackedUnit._fields))
_PAGE_SIZE = 4000
_ROWS_PER_INSERT = 40  # With every column, still within any SQLite's 999 parameters.


def save_confirmed_unit(connection: Connection, memory_id: int, unit: Unit, project_id: int, segment_id: int) -> int:
    """Store `unit` as the translation of `segment_id`, and return its id.

    It replaces the segment's previous unit, keeping that unit's creation and usage fields.
    """
    query = f"{_SELECT} WHERE segment_id = ? AND +memory_id = ?"
    packed = PackedUnit.from_unit(unit)
    for unit_id, _, previous in _query_units(connection, query, segment_id, memory_id):
        preserved_fields = ("created", "created_by", "used", "used_by", "uses")
        packed = packed._replace(
            changed=packed.changed or packed.created,
            changed_by=packed.changed_by or packed.created_by,
            **{name: getattr(previous, name) for name in preserved_fields},
        )
        _overwrite_unit(connection, unit_id, packed)
        return unit_id
    return _insert_unit(connection, memory_id, packed, project_id, segment_id)


def find_confirmed_unit(connection: Connection, memory_id: int, segment_id: int) -> Unit | None:
    """Return the unit that confirming `segment_id` stored in `memory_id`, if it exists."""
    query = f"{_SELECT} WHERE segment_id = ? AND +memory_id = ?"
    rows = _query_units(connection, query, segment_id, memory_id)
    return next((packed.unpack(unit_id) for unit_id, _, packed in rows), None)


def add_unit(connection: Connection, memory_id: int, unit: Unit) -> int:
    return _insert_unit(connection, memory_id, PackedUnit.from_unit(unit), None, None)


def update_unit(connection: Connection, unit: Unit) -> None:
    """Overwrite the stored unit that has `unit.id`."""
    if not _overwrite_unit(connection, unit.id, PackedUnit.from_unit(unit)):
        raise CaesuraError("That unit is no longer in its memory.")


def delete_units(connection: Connection, ids: Iterable[int]) -> None:
    """Delete the units. `tm.store.unit_erasure.erase_units` also clears their traces."""
    id_list = list(ids)
    _log_changes(connection, id_list)
    get_raw_connection(connection).execute(f"DELETE FROM units WHERE id {_IN_IDS}", (json.dumps(id_list),))


def record_use(connection: Connection, unit_id: int, author: str, time: int) -> None:
    statement = update(units).where(units.c.id == unit_id)
    connection.execute(statement.values(used=time, used_by=author, uses=units.c.uses + 1))


def get_unit(connection: Connection, unit_id: int) -> Unit | None:
    return next(iter(get_units(connection, [unit_id])), None)


def get_units(connection: Connection, ids: Iterable[int]) -> list[Unit]:
    """Return the existing units among `ids`, in the order of `ids`."""
    id_list = list(ids)
    by_id = {unit_id: unit for unit_id, _, unit in load_stored_units(connection, id_list)}
    return [by_id[unit_id].unpack(unit_id) for unit_id in id_list if unit_id in by_id]


def load_stored_units(connection: Connection, ids: Sequence[int]) -> list[StoredUnit]:
    return _query_units(connection, f"{_SELECT} WHERE units.id {_IN_IDS}", json.dumps(ids))


def count_units(connection: Connection, memory_id: int) -> int:
    query = f"SELECT count(*) FROM {_VISIBLE} WHERE memory_id = ?"
    return int(get_raw_connection(connection).execute(query, (memory_id,)).fetchone()[0])


def list_unit_ids(connection: Connection, memory_id: int, import_id: int | None = None) -> list[int]:
    """Return the ids of a memory's units, or only those of `import_id`, oldest first."""
    query = f"SELECT units.id FROM {_VISIBLE} WHERE memory_id = ? AND batches.id = ifnull(?, batch_id)"
    return sorted([row[0] for row in get_raw_connection(connection).execute(query, (memory_id, import_id))])


def read_unit_page(connection: Connection, memory_id: int, after: int = 0, limit: int = 200) -> list[Unit]:
    """Return up to `limit` of the memory's units with an id above `after`, in id order."""
    query = f"SELECT units.id FROM {_VISIBLE} WHERE memory_id = ? AND units.id > ? ORDER BY 1 LIMIT ?"
    rows = get_raw_connection(connection).execute(query, (memory_id, after, limit))
    return get_units(connection, [row[0] for row in rows])


def stream_units(
    store: Store, memory_id: int, project_id: int | None = None, staging_id: int | None = None
) -> Iterator[StoredUnit]:
    """Yield a memory's units batch by batch, holding no transaction between pages."""
    with store.begin_read() as connection:
        batch_ids = list(get_batch_headers(connection, memory_id, staging_id))
    query = (
        f"SELECT id, batch_id, {UNIT_COLUMNS} FROM units WHERE batch_id = ?1 AND id > ?2"
        f" AND (?3 IS NULL OR project_id = ?3) ORDER BY id LIMIT {_PAGE_SIZE}"
    )
    for batch_id in batch_ids:
        after = 0
        while True:
            with store.begin_read() as connection:
                page = _query_units(connection, query, batch_id, after, project_id)
            yield from page
            if len(page) < _PAGE_SIZE:
                break
            after = page[-1][0]


def count_units_by_languages(
    connection: Connection, memory_id: int, project_id: int | None = None
) -> dict[tuple[str, ...], int]:
    """Return the unit count for each tuple of languages, most frequent first."""
    query = (
        f"SELECT languages, count(*) FROM {_VISIBLE} WHERE memory_id = ?1"
        " AND (?2 IS NULL OR project_id = ?2) GROUP BY 1 ORDER BY 2 DESC"
    )
    rows = get_raw_connection(connection).execute(query, (memory_id, project_id))
    return {tuple(languages.split(" ")): count for languages, count in rows}


def iter_language_lists(connection: Connection, memory_id: int) -> Iterator[str]:
    """Yield each `PackedUnit.languages` in the memory. Stopping early avoids a full scan."""
    query = f"SELECT DISTINCT languages FROM {_VISIBLE} WHERE memory_id = ?"
    # sqlite3 prefetches one row, which without LIMIT could scan the whole memory.
    for row in get_raw_connection(connection).execute(f"{query} LIMIT 1", (memory_id,)).fetchall():
        yield row[0]
    yield from [row[0] for row in get_raw_connection(connection).execute(query, (memory_id,))]


def list_imports(connection: Connection, memory_id: int) -> list[MemoryImport]:
    size = select(func.count()).where(units.c.batch_id == batches.c.id).scalar_subquery()
    query = select(batches.c.id, batches.c.file, batches.c.time, size).order_by(batches.c.id)
    imported = (batches.c.memory_id == memory_id) & batches.c.file.is_not(None)
    return [MemoryImport(*row) for row in connection.execute(query.where(imported, is_visible(batches)))]


def get_batch_headers(connection: Connection, memory_id: int, staging_id: int | None = None) -> dict[int, str]:
    """Return the TMX header of each batch by id; empty for units created in Caesura."""
    query = select(batches.c.id, batches.c.header).where(batches.c.memory_id == memory_id)
    rows = connection.execute(query.where(is_visible(batches, staging_id)).order_by(batches.c.id))
    return {row.id: row.header for row in rows}


def find_import_memory_id(connection: Connection, import_id: int) -> int | None:
    query = select(batches.c.memory_id).where(batches.c.id == import_id, is_visible(batches))
    memory_id: int | None = connection.scalar(query.where(batches.c.file.is_not(None)))
    return memory_id


def get_memory_ids(connection: Connection, ids: Sequence[int]) -> set[int]:
    query = f"SELECT DISTINCT memory_id FROM {_VISIBLE} WHERE units.id {_IN_IDS}"
    return {row[0] for row in get_raw_connection(connection).execute(query, (json.dumps(ids),))}


def begin_import(connection: Connection, memory_id: int, file: str, header: str, staging_id: int) -> int:
    row = {"memory_id": memory_id, "file": file, "header": header, "staging_id": staging_id}
    return connection.execute(insert(batches), row | {"time": int(time.time())}).lastrowid


def insert_imported_units(
    store: Store, import_id: int, packed: Sequence[PackedUnit], project_id: int | None = None
) -> range:
    """Insert `packed` into a staged import in one transaction and return the new ids. The caller indexes them."""
    # Binding a value costs more than storing it, so columns left at their default are not bound.
    columns = {
        name: values
        for name, values in zip(PackedUnit._fields, zip(*packed, strict=True), strict=True)
        if values.count(PackedUnit._field_defaults.get(name)) < len(packed)
    }
    if project_id is not None:
        columns["project_id"] = (project_id,) * len(packed)
    values = list(chain.from_iterable(zip(*columns.values(), strict=True)))
    names = ", ".join(f'"{name}"' for name in columns)
    row = f"({import_id:d}{', ?' * len(columns)})"
    step = _ROWS_PER_INSERT * len(columns)
    with store.begin_staged_write() as connection:
        cursor = get_raw_connection(connection).cursor()
        for start in range(0, len(values), step):
            parameters = values[start : start + step]
            rows = ", ".join([row] * (len(parameters) // len(columns)))
            cursor.execute(f"INSERT INTO units (batch_id, {names}) VALUES {rows}", parameters)
        end = (cursor.lastrowid or 0) + 1
    return range(end - len(packed), end)


def _query_units(connection: Connection, query: str, *parameters: Any) -> list[StoredUnit]:
    rows = get_raw_connection(connection).execute(query, parameters)
    return [(row[0], row[1], tuple.__new__(PackedUnit, row[2:])) for row in rows]


def _insert_unit(
    connection: Connection, memory_id: int, packed: PackedUnit, project_id: int | None, segment_id: int | None
) -> int:
    cursor = get_raw_connection(connection).cursor()
    batch_query = "SELECT id FROM batches WHERE memory_id = ? AND file IS NULL"
    if not cursor.execute(batch_query, (memory_id,)).fetchone():
        connection.execute(insert(batches), {"memory_id": memory_id, "time": int(time.time())})
    cursor.execute(
        f"INSERT INTO units (batch_id, project_id, segment_id, {_NAMES})"
        f" VALUES (({batch_query}), ?, ?, {_PLACEHOLDERS})",
        (memory_id, project_id, segment_id, *packed),
    )
    unit_id = cursor.lastrowid or 0
    _log_changes(connection, [unit_id])
    return unit_id


def _overwrite_unit(connection: Connection, unit_id: int, packed: PackedUnit) -> bool:
    _log_changes(connection, [unit_id])
    statement = f"UPDATE units SET ({_NAMES}) = ({_PLACEHOLDERS}) WHERE id = ?"
    return get_raw_connection(connection).execute(statement, (*packed, unit_id)).rowcount > 0


def _log_changes(connection: Connection, ids: Sequence[int]) -> None:
    get_raw_connection(connection).execute(
        "INSERT INTO unit_changes (memory_id, unit_id)"
        f" SELECT memory_id, units.id FROM {_VISIBLE} WHERE units.id {_IN_IDS}",
        (json.dumps(ids),),
    )
    get_raw_connection(connection).execute(
        f"INSERT INTO alignment_changes (alignment_id, unit_id) SELECT alignments.id, units.id FROM {_VISIBLE}"
        f" CROSS JOIN alignments ON alignments.memory_id = batches.memory_id WHERE units.id {_IN_IDS}",
        (json.dumps(ids),),
    )
