"""Erasing deleted rows inside a copy of the store, in format 1 or later."""

import json
import sqlite3
from collections.abc import Iterable

from tm.store.contexts import clear_contexts, find_neighbours
from tm.store.document_traces import delete_document_traces
from tm.store.erasure_records import ErasureRecord
from tm.store.identity import IN_JSON_ARRAY, find_rows, has_table

# An empty table that exists from the deletion's commit until VACUUM has ended.
_VACUUM_MARKER = "vacuum_pending"


def erase_in_copy(database: sqlite3.Connection, records: Iterable[ErasureRecord]) -> None:
    """Delete the rows of `records` from `database` and rewrite it. Without any, write nothing.

    Each step is a transaction, so a kill leaves the copy restorable and a second call resumes.
    """
    database.executescript("PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON; PRAGMA synchronous=FULL; BEGIN IMMEDIATE")
    with database:
        change_count = database.total_changes
        for record in records:
            _apply_record(database, record)
        if database.total_changes > change_count:
            database.execute(f"CREATE TABLE IF NOT EXISTS {_VACUUM_MARKER} (unused)")
    if has_table(database, _VACUUM_MARKER):
        database.executescript(f"VACUUM; DROP TABLE IF EXISTS {_VACUUM_MARKER}")


def _apply_record(database: sqlite3.Connection, record: ErasureRecord) -> None:
    if not has_table(database, record.table):  # The copy has an earlier format.
        return
    ids = find_rows(database, record.table, record.rows)
    if record.table in ("units", "batches"):
        unit_ids = ids
        if record.table == "batches":
            query = f"SELECT id FROM units WHERE batch_id {IN_JSON_ARRAY}"
            unit_ids = [unit_id for (unit_id,) in database.execute(query, (json.dumps(ids),))]
        neighbour_ids = find_rows(database, "units", record.neighbours)
        clear_contexts(database, neighbour_ids + find_neighbours(database, unit_ids))
        for memory_id in find_rows(database, "memories", record.owners):
            _invalidate_index(database, memory_id)
    elif record.table == "recordings":
        for project_id in find_rows(database, "projects", record.owners):
            _erase_log(database, project_id, record.time, ids)
    elif record.table == "documents" and ids:
        delete_document_traces(database, ids)
    elif record.table == "projects" and ids:  # A directory is often named after the client.
        database.execute(
            """UPDATE settings SET "values" = json_remove("values", '$.last_folder')"""
            " WHERE project_id IS NULL"
        )
    database.execute(f"DELETE FROM {record.table} WHERE id {IN_JSON_ARRAY}", (json.dumps(ids),))


def _invalidate_index(database: sqlite3.Connection, memory_id: int) -> None:
    """Empty the memory's chunks. Their stale stamp makes the first search rebuild them.

    Also delete its word alignments, whose vocabularies hold the deleted units' words.
    """
    if has_table(database, "alignments"):
        database.execute("DELETE FROM alignments WHERE memory_id = ?", (memory_id,))
    database.execute(
        "DELETE FROM chunk_pieces WHERE chunk_id IN (SELECT id FROM chunks WHERE memory_id = ?)", (memory_id,)
    )
    database.execute("UPDATE chunks SET stamp = '' WHERE memory_id = ? AND stamp != ''", (memory_id,))


def _erase_log(database: sqlite3.Connection, project_id: int, deletion_time: int, recording_ids: list[int]) -> None:
    """Include earlier recordings that only this copy has, because a restore dropped them."""
    deleted = database.execute(
        f"DELETE FROM recordings WHERE project_id = ? AND (started <= ? OR id {IN_JSON_ARRAY})",
        (project_id, deletion_time, json.dumps(recording_ids)),
    )
    if deleted.rowcount:  # Replay resumes from the targets, as after `erase_log`.
        database.execute(
            "UPDATE segments SET unlogged = length(target) > 0"
            " WHERE document_id IN (SELECT id FROM documents WHERE project_id = ?)",
            (project_id,),
        )
    if deleted.rowcount and has_table(database, "word_links"):
        database.execute(
            "DELETE FROM word_links WHERE segment_id IN"
            " (SELECT segments.id FROM segments JOIN documents ON documents.id = document_id WHERE project_id = ?)",
            (project_id,),
        )
