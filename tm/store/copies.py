"""Writing verified copies of a store, and naming the automatic ones."""

import re
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from tm.errors import DamagedStoreError, InputError, add_path_to_errors
from tm.files import replace_atomically
from tm.store.database import APPLICATION_ID, Store, get_backup_directory, get_raw_connection
from tm.store.erasure_records import list_record_paths
from tm.store.identity import is_backup_of, start_epoch
from tm.store.uri import build_uri

_TIME_FORMAT = "%Y-%m-%d-%H%M%S-%f"
_COPY_NAME = re.compile(r"([a-z-]+)_(\d{4}-\d\d-\d\d-\d{6}-\d{6})\.(?:db|sqlite)")
_BACKUP_OCCASIONS = ("automatic", "before-upgrading", "before-restoring")
DISPLACED_OCCASION = "replaced"  # The file was found at the path of an open store, so it may be any file.
DAMAGED_OCCASION = "damaged"  # A corrupt store that a restore moved away, or what was readable of a corrupt backup.
_LOCK_TIMEOUT = 60  # Seconds to wait while another process erases inside a backup.
SIDECAR_SUFFIXES = ("-wal", "-shm", "-journal")


@dataclass(frozen=True, slots=True)
class Backup:
    """A backup that Caesura made automatically."""

    path: Path
    occasion: str  # Such as "automatic" or "before restoring".
    created_at: datetime
    size: int


def list_backups(store_path: Path, with_displaced: bool = False) -> list[Backup]:
    """Return the automatic backups, latest first. `with_displaced` adds the replaced and damaged stores.

    Any other file in the backup directory is the user's own.
    """
    occasions = (*_BACKUP_OCCASIONS, DISPLACED_OCCASION, DAMAGED_OCCASION) if with_displaced else _BACKUP_OCCASIONS
    backups = []
    for path in get_backup_directory(store_path).glob("*_*"):
        match = _COPY_NAME.fullmatch(path.name)
        if match and match[1] in occasions and path.suffix == _get_suffix(match[1]):
            with suppress(FileNotFoundError, ValueError):  # Just rotated out, or not a date.
                creation_time = datetime.strptime(match[2], _TIME_FORMAT)
                occasion = match[1].replace("-", " ")
                backups.append(Backup(path, occasion, creation_time, path.stat().st_size))
    return sorted(backups, key=lambda backup: backup.created_at, reverse=True)


def remove_backup(backup: Backup) -> None:
    with add_path_to_errors(backup.path):
        for suffix in (*SIDECAR_SUFFIXES, ""):
            Path(f"{backup.path}{suffix}").unlink(missing_ok=True)


def open_copy(path: Path, writable: bool) -> closing[sqlite3.Connection]:
    """Open an existing file in autocommit mode. Reading creates no WAL beside it."""
    has_wal = Path(f"{path}-wal").exists()
    option = "mode=rw" if writable else "mode=ro" if has_wal else "mode=ro&immutable=1"
    uri = build_uri(path.absolute(), option)
    return closing(sqlite3.connect(uri, timeout=_LOCK_TIMEOUT, isolation_level=None, uri=True))


def is_corruption(error: sqlite3.Error) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def write_backup(store: Store, path: Path, is_backup: bool = True) -> None:
    """Write a consistent copy of `store` to `path`, also while the store is in use.

    The copy is readable by its owner only, and gets its name only once it is verified. It replaces
    nothing but an earlier backup of `store`. With `is_backup` False it is marked as a live store.
    """
    # The read transaction outlasts the rename, so that a concurrent erasure waits for this file.
    with store.begin_read() as connection, replace_atomically(path) as temporary_path:
        source = get_raw_connection(connection)
        source.execute("SELECT count(*) FROM sqlite_master").fetchall()  # Starts the snapshot.
        _check_replaceable(store, source, path)
        temporary_path.touch(mode=0o600)
        try:
            with open_copy(temporary_path, writable=True) as copy:
                source.backup(copy)
                _verify_copy(store, copy)
                start_epoch(copy, is_backup)
                if list_record_paths(store.path):  # The store's pages still hold deleted bytes.
                    copy.execute("VACUUM")
                copy.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # Closing would hide a failure.
        except sqlite3.OperationalError as error:
            raise InputError(f"the copy could not be written ({error})") from error
        finally:
            for suffix in SIDECAR_SUFFIXES:
                Path(f"{temporary_path}{suffix}").unlink(missing_ok=True)


def create_backup_directory(store_path: Path) -> Path:
    """Create the directory of automatic backups, and restrict it and them to their owner."""
    directory = get_backup_directory(store_path)
    with add_path_to_errors(directory):
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(OSError):  # Some file systems have no permissions.
        directory.chmod(0o700)
        for backup in list_backups(store_path):
            backup.path.chmod(0o600)
    return directory


def make_copy_name(occasion: str, creation_time: datetime | None = None) -> str:
    return f"{occasion}_{creation_time or datetime.now():{_TIME_FORMAT}}{_get_suffix(occasion)}"


def _get_suffix(occasion: str) -> str:
    return ".sqlite" if occasion == DAMAGED_OCCASION else ".db"


def create_automatic_backup(store: Store, occasion: str) -> Path:
    """Add a copy named for `occasion` to the backup directory, and return its path."""
    path = create_backup_directory(store.path) / make_copy_name(occasion)
    write_backup(store, path)
    return path


def overwrite_store(store: Store, source_store: Store) -> None:
    """Copy `source_store` over `store` in one transaction, so readers see either whole."""
    with source_store.begin_read() as source, store.open_connection() as connection:
        get_raw_connection(source).backup(get_raw_connection(connection))
        # Otherwise the next process to open the store would reread all of it from the WAL.
        get_raw_connection(connection).execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _verify_copy(store: Store, copy: sqlite3.Connection) -> None:
    """Apply the checks that a restore applies."""
    if (
        copy.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]
        or copy.execute("PRAGMA foreign_key_check").fetchall()
    ):
        raise DamagedStoreError(f"The store {store.path} is damaged; restore it from a backup.")


def _check_replaceable(store: Store, source: sqlite3.Connection, path: Path) -> None:
    if not path.exists():
        return
    if any(
        (part := Path(f"{store.path}{suffix}")).exists() and path.samefile(part) for suffix in ("", *SIDECAR_SUFFIXES)
    ):
        raise InputError("this file is the store itself; choose another backup path")
    if not path.stat().st_size:
        return
    with suppress(sqlite3.DatabaseError), open_copy(path, writable=False) as existing:
        is_store = existing.execute("PRAGMA application_id").fetchone() == (APPLICATION_ID,)
        if is_store and is_backup_of(existing, source):
            return
    raise InputError("the file exists and is no earlier backup of this store; choose another backup path")
