"""Clearing the bytes of deleted rows from the store, its WAL, the automatic backups and displaced copies.

A deletion only writes a record (`tm.store.erasure_records`). `finish_erasures` does the slow part,
and can be killed, repeated or run in two processes at once.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path

from tm.errors import InputError, StoreError, add_path_to_errors
from tm.files import make_temporary_path
from tm.progress import Progress, ignore_progress
from tm.store.database import APPLICATION_ID, Store, get_raw_connection
from tm.store.erasure_markers import list_live_markers, list_stale_markers, make_marker_path
from tm.store.erasure_records import ErasureRecord, list_record_paths, read_committed_records, restrict_record
from tm.store.identity import find_rows
lazy from tm.search.indexing import purge_index
lazy from tm.store.alignments import delete_alignments
lazy from tm.store.backup_erasure import erase_in_copy
lazy from tm.store.copies import (
    DAMAGED_OCCASION,
    DISPLACED_OCCASION,
    SIDECAR_SUFFIXES,
    Backup,
    is_corruption,
    list_backups,
    make_copy_name,
    open_copy,
    remove_backup,
)
lazy from tm.store.migrations import get_current_version
lazy from tm.store.salvage import is_intact, salvage_rows

# Up to this size of store and backups together, erasing takes less than starting a process.
_MAX_FOREGROUND_BYTES = 8_000_000
_APPLICATION_ID_OFFSET = 68  # In the header of a SQLite file.
_READER_TIMEOUT = 10  # Seconds to wait for readers that block the WAL's truncation.
# These rows are deleted during editing, when a VACUUM would block saving. Nor is a corrupt copy rebuilt for them.
_TABLES_WITHOUT_VACUUM = frozenset(("term_entries", "rule_sets", "rules", "comments", "error_marks", "personal_words"))
_erasing_store: ContextVar[Store | None] = ContextVar("erasing_store", default=None)


@contextmanager
def clear_traces_after(store: Store) -> Iterator[None]:
    """After the outermost block, finish its erasures, or leave them pending in a large store."""
    if _erasing_store.get() is store:
        yield
        return
    with _erasing_store.set(store):
        yield
    try:
        if is_quick_to_erase(store.path):
            finish_erasures(store)
        else:
            store.truncate_wal()
    except (StoreError, InputError) as error:
        raise StoreError(f"It is deleted, but traces of it remain until the next start. {error}") from error


def is_quick_to_erase(store_path: Path) -> bool:
    paths = (store_path, Path(f"{store_path}-wal"))
    store_size = sum(path.stat().st_size for path in paths if path.exists())
    backup_size = sum(backup.size for backup in list_backups(store_path, with_displaced=True))
    return store_size + backup_size <= _MAX_FOREGROUND_BYTES


def has_unattended_erasures(store_path: Path) -> bool:
    """Return whether an erasure is pending and no running process is working on it."""
    return bool(list_stale_markers(store_path) or list_record_paths(store_path)) and not list_live_markers(store_path)


def finish_erasures(store: Store, progress: Progress = ignore_progress) -> None:
    """Clear the traces of all committed deletions, including those that arrive meanwhile."""
    stale_markers = list_stale_markers(store.path)
    records, _ = read_committed_records(store)
    if not (records or stale_markers):
        return
    marker = make_marker_path(store.path)
    with add_path_to_errors(store.path.parent):
        marker.touch()
    try:
        while records or stale_markers:
            _clear_store(store, records, progress)
            _clear_backups(store.path, records, progress)
            for path in (*stale_markers, *(record.path for record in records)):
                path.unlink(missing_ok=True)
            stale_markers = []
            records, _ = read_committed_records(store)
    finally:
        marker.unlink(missing_ok=True)


def vacuum_store(store: Store) -> None:
    """Rewrite the store, since `secure_delete` misses what rows leave when they change pages."""
    try:
        with store.open_connection() as connection:
            connection.exec_driver_sql("VACUUM")
    except StoreError:
        store.truncate_wal()  # Release the disk space that the attempt took.
        raise
    _truncate_wal(store)


def _truncate_wal(store: Store) -> None:
    if not store.truncate_wal(_READER_TIMEOUT):
        raise StoreError(f"The store {store.path} is still being read by other work.")


def _clear_store(store: Store, records: Sequence[ErasureRecord], progress: Progress) -> None:
    """On return, any backup that began before the deletions has been written or abandoned."""
    with store.begin_read() as connection:
        memory_ids = {
            *find_rows(get_raw_connection(connection), "memories", record.owners)
            for record in records
            if record.table in ("units", "batches")
        }
    for memory_id in memory_ids:
        delete_alignments(store, memory_id)
        purge_index(store, memory_id, progress)
    if records and all(record.table in _TABLES_WITHOUT_VACUUM for record in records):
        _truncate_wal(store)
    else:
        vacuum_store(store)


def _clear_backups(store_path: Path, records: Sequence[ErasureRecord], progress: Progress) -> None:
    """A backup that cannot be written does not keep the others from being cleared."""
    backups, errors = list_backups(store_path, with_displaced=True), []
    for index, backup in enumerate(backups):
        progress(index, len(backups))
        try:
            _clear_backup(backup, records)
        except sqlite3.Error as error:
            if backup.path.exists():
                errors.append(f"Erasing in the backup {backup.path} failed ({error}).")
    if errors:
        raise StoreError(" ".join(errors))


def _clear_backup(backup: Backup, records: Sequence[ErasureRecord]) -> None:
    if not backup.size or (backup.occasion == DISPLACED_OCCASION and not _has_store_header(backup.path)):
        return
    try:
        if backup.occasion not in (DISPLACED_OCCASION, DAMAGED_OCCASION) or is_intact(backup.path):
            _erase_in_backup(backup, records)
            return
    except sqlite3.DatabaseError as error:
        if not is_corruption(error):
            raise
    if backup.occasion == "automatic":  # It has no work that the store lacks, and would be rotated out.
        remove_backup(backup)
    elif any(record.table not in _TABLES_WITHOUT_VACUUM for record in records):
        _erase_in_backup(_salvage_backup(backup), records)


def _erase_in_backup(backup: Backup, records: Sequence[ErasureRecord]) -> None:
    with open_copy(backup.path, writable=True) as database:
        if backup.occasion == DISPLACED_OCCASION:
            if database.execute("PRAGMA user_version").fetchone()[0] > get_current_version():
                return
            records = [restrict_record(database, record) for record in records]
        erase_in_copy(database, records)
        if database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise sqlite3.OperationalError("another program is reading it")


def _salvage_backup(backup: Backup) -> Backup:
    """Replace the corrupt `backup` by its readable rows, under a name that is never offered for a restore.

    It may be the only copy of some work, so it is left unchanged if no row can be identified.
    """
    occasion = DISPLACED_OCCASION if backup.occasion == DISPLACED_OCCASION else DAMAGED_OCCASION
    path = backup.path.with_name(make_copy_name(occasion, backup.created_at))
    temporary_path = make_temporary_path(path.parent)
    with add_path_to_errors(backup.path):
        try:
            temporary_path.touch(mode=0o600)
            if not salvage_rows(backup.path, temporary_path):
                raise sqlite3.DatabaseError("it is unreadable; delete it, or move it elsewhere to keep it for recovery")
            for suffix in SIDECAR_SUFFIXES:
                Path(f"{backup.path}{suffix}").unlink(missing_ok=True)
            temporary_path.replace(path)
        finally:
            temporary_path.unlink(missing_ok=True)
    if path != backup.path:
        remove_backup(backup)
    return replace(backup, path=path, occasion=occasion)


def _has_store_header(path: Path) -> bool:
    """SQLite cannot read the application id of every corrupt file."""
    with add_path_to_errors(path), path.open("rb") as file:
        return file.read(_APPLICATION_ID_OFFSET + 4)[_APPLICATION_ID_OFFSET:] == APPLICATION_ID.to_bytes(4)
