"""Recovery of an open store whose files were deleted or replaced."""

import shutil
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from tm.errors import StoreError, add_path_to_errors
from tm.files import make_temporary_path
from tm.store.database import APPLICATION_ID, Store
from tm.store.file_guard import FILE_SUFFIXES, FileGuard
lazy from tm.store.copies import DISPLACED_OCCASION, make_copy_name

_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_IOERR_SHORT_READ)


@dataclass(frozen=True, slots=True)
class Recovery:
    displaced_path: Path | None  # The new path of the database file found at the store's path.


def recover_store(store: Store) -> Recovery | None:
    """Write the contents of the files that `store` holds open back to its path, and reopen it.

    Return None, and change nothing, if those files no longer hold a valid store.
    """
    guard = store.file_guard
    if guard is None:
        return None
    with suppress(StoreError), guard.lock_for_writing(timeout=1):
        pass  # Taking the lock detects an overwrite, after which the WAL no longer fits the database file.
    if guard.is_overwritten:
        return None
    with add_path_to_errors(guard.path):
        guard.path.parent.mkdir(parents=True, exist_ok=True)
        copy_path = make_temporary_path(guard.path.parent)
        try:
            copy_path.touch(mode=0o600)
            if not _copy_open_files(guard, copy_path):
                return None
            displaced_path = _displace_files(store, guard)
            copy_path.replace(guard.path)
        finally:
            copy_path.unlink(missing_ok=True)
    store.close()
    return Recovery(displaced_path)


def adopt_replacement(store: Store) -> None:
    """Reopen `store` on the file now at its path, or on a new one, without the old WAL."""
    if (guard := store.file_guard) and guard.is_replaced():
        with add_path_to_errors(guard.path):
            _remove_wal_files(guard)
    store.close()
    Store(store.path).close()  # Creates or migrates the schema.


def _copy_open_files(guard: FileGuard, copy_path: Path) -> bool:
    """Return whether the copy at `copy_path` is a valid store."""
    try:
        with closing(sqlite3.connect(copy_path)) as copy:
            guard.connection.backup(copy)
            query = "SELECT * FROM pragma_integrity_check, pragma_application_id"
            return copy.execute(query).fetchall() == [("ok", APPLICATION_ID)]
    except sqlite3.DatabaseError as error:
        if {error.sqlite_errorcode, error.sqlite_errorcode & 0xFF}.isdisjoint(_DAMAGE_CODES):
            raise StoreError(f"The store {guard.path} could not be rewritten: {error}.") from error
        return False


def _displace_files(store: Store, guard: FileGuard) -> Path | None:
    """Move what is at the store's path to the backup directory, and return the database's path."""
    _remove_wal_files(guard)
    destination = store.backup_directory / make_copy_name(DISPLACED_OCCASION)
    for suffix in FILE_SUFFIXES:
        if (source := Path(f"{guard.path}{suffix}")).exists():
            destination.parent.mkdir(mode=0o700, exist_ok=True)
            shutil.move(source, f"{destination}{suffix}")
    return destination if destination.exists() else None


def _remove_wal_files(guard: FileGuard) -> None:
    """SQLite would apply the guard's WAL to any other database at the same path."""
    for suffix in FILE_SUFFIXES[1:]:
        if guard.owns_file(suffix):
            Path(f"{guard.path}{suffix}").unlink()
