"""Pending erasures: one file beside the store for each deletion whose traces remain.

A record is written inside the deleting transaction, and holds row identities but no text. It is
kept outside the store so that it survives a restore and damage to the store.
"""

import glob
import json
import os
import secrets
import sqlite3
import time
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from sqlalchemy import Table

from tm.errors import add_path_to_errors
from tm.files import make_temporary_path
from tm.store.database import Connection, Store, get_raw_connection
from tm.store.identity import IN_JSON_ARRAY, RowIdentity, filter_by_content, find_rows, identify_rows
lazy from tm.store.schema import metadata


@dataclass(frozen=True, slots=True)
class ErasureRecord:
    path: Path
    table: str
    time: int  # Of the deletion, in milliseconds since 1970.
    rows: list[RowIdentity]  # The deleted rows of `table`.
    owners: list[RowIdentity]  # The memories of deleted units, or the projects of recordings.
    neighbours: list[RowIdentity]  # The units whose context was cleared.


# For each table, its owners' table and a query for their ids.
_OWNER_QUERIES = {
    "units": ("memories", "SELECT memory_id FROM units JOIN batches ON batches.id = batch_id WHERE units.id"),
    "batches": ("memories", "SELECT memory_id FROM batches WHERE id"),
    "recordings": ("projects", "SELECT project_id FROM recordings WHERE id"),
}


def record_erasure(
    connection: Connection, table: Table, ids: Collection[int], neighbour_ids: Collection[int] = ()
) -> None:
    """Record that the write transaction on `connection` is about to delete `ids` from `table`."""
    database = get_raw_connection(connection)
    rows, owners = identify_rows(database, table.name, ids, with_digests=True), []
    if not rows:
        return
    if table.name in _OWNER_QUERIES:
        owner_table, query = _OWNER_QUERIES[table.name]
        owner_rows = database.execute(f"{query} {IN_JSON_ARRAY}", (json.dumps(list(ids)),))
        owners = identify_rows(database, owner_table, {row[0] for row in owner_rows}, with_digests=True)
    neighbours = identify_rows(database, "units", neighbour_ids, with_digests=True)
    store_path = Path(database.execute("PRAGMA database_list").fetchall()[0][2])
    path = store_path.with_name(f".{store_path.name}.{secrets.token_hex(8)}.erasure")
    temporary_path = make_temporary_path(path.parent)
    with add_path_to_errors(path.parent):
        try:
            temporary_path.touch(mode=0o600)
            with temporary_path.open("w", encoding="ascii") as file:
                json.dump([table.name, round(time.time() * 1000), rows, owners, neighbours], file)
                file.flush()
                os.fsync(file.fileno())
            temporary_path.replace(path)
        finally:
            temporary_path.unlink(missing_ok=True)


def restrict_record(database: sqlite3.Connection, record: ErasureRecord) -> ErasureRecord:
    """Return `record` with only the rows that have the same content in `database`."""
    owners = filter_by_content(database, _OWNER_QUERIES[record.table][0], record.owners) if record.owners else []
    return replace(
        record,
        rows=filter_by_content(database, record.table, record.rows),
        owners=owners,
        neighbours=filter_by_content(database, "units", record.neighbours),
    )


def list_record_paths(store_path: Path) -> list[Path]:
    real_path = store_path.resolve()
    return list(real_path.parent.glob(f".{glob.escape(real_path.name)}.{'?' * 16}.erasure"))


def read_records(store_path: Path) -> list[ErasureRecord]:
    records = []
    for path in list_record_paths(store_path):
        try:
            table, deletion_time, *groups = json.loads(path.read_bytes())
        except FileNotFoundError:  # Another process has finished it.
            continue
        identities = ([RowIdentity(*values) for values in group] for group in groups)
        records.append(ErasureRecord(path, table, deletion_time, *identities))
    return records


def read_committed_records(store: Store) -> tuple[list[ErasureRecord], list[ErasureRecord]]:
    """Return the records whose rows are gone, and those whose rows are hidden but still stored.

    A record whose rows are still visible is from a rolled-back transaction, and is removed.
    """
    records = read_records(store.path)
    if not records:
        return [], []
    with store.begin_write():
        pass  # Once the write lock is free, each record's transaction has ended.
    deleted, hidden = [], []
    with store.begin_read() as connection:
        database = get_raw_connection(connection)
        for record in records:
            ids = find_rows(database, record.table, record.rows)
            query = f"SELECT 1 FROM {record.table} WHERE id = ? AND staging_id"
            is_staged = "staging_id" in metadata.tables[record.table].c
            if not ids:
                deleted.append(record)
            elif is_staged and database.execute(query, ids[:1]).fetchall():
                hidden.append(record)
            else:
                record.path.unlink(missing_ok=True)
    return deleted, hidden
