"""Opening the store's SQLite file and running transactions on it."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self, cast, override

import platformdirs
from sqlalchemy import URL, Connection, QueuePool, create_engine, event
from sqlalchemy.exc import DBAPIError

from tm.errors import (
    DamagedStoreError,
    InputError,
    StoreError,
    StoreLockedError,
    StoreReplacedError,
    add_path_to_errors,
)
from tm.store import migrations
from tm.store.erasure_markers import ERASURE_TIMEOUT, is_erased_by_other_process
from tm.store.file_guard import FileGuard
lazy from tm.store.copies import create_automatic_backup

__all__ = ["Connection", "Store", "get_backup_directory", "get_default_path", "get_raw_connection"]

APPLICATION_ID = 0x43414553  # "CAES"
_BUSY_TIMEOUT = 10  # Seconds to wait for another writer.
_CHECKPOINT_TIMEOUT = 0.02  # Seconds.

# Errors caused by the environment. Any other SQLite error is a bug and keeps its traceback.
_CAUSES = {
    sqlite3.SQLITE_BUSY: "is locked by another program",
    sqlite3.SQLITE_FULL: "cannot grow because the disk is full",
    sqlite3.SQLITE_READONLY: "is read-only",
    sqlite3.SQLITE_READONLY_DIRECTORY: "cannot be opened because its directory is read-only",
    sqlite3.SQLITE_PERM: "may not be written",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened; check that its directory is writable",
    sqlite3.SQLITE_IOERR: "could not be read or written; check the disk and its free space",
    sqlite3.SQLITE_CORRUPT: "is damaged; restore it from a backup",
    sqlite3.SQLITE_NOTADB: "is damaged, or not a Caesura file",
}
_ERROR_TYPES = {
    sqlite3.SQLITE_BUSY: StoreLockedError,
    sqlite3.SQLITE_CORRUPT: DamagedStoreError,
    sqlite3.SQLITE_NOTADB: DamagedStoreError,
}


def get_default_path() -> Path:
    return platformdirs.user_data_path("caesura", appauthor=False) / "caesura.db"


def get_backup_directory(store_path: Path) -> Path:
    """Return the directory of the automatic backups of `store_path`."""
    return store_path.with_name(f"{store_path.name}.backups")


def get_raw_connection(connection: Connection) -> sqlite3.Connection:
    """Return the underlying sqlite3 connection, in the same transaction, for hot paths."""
    return cast(sqlite3.Connection, connection.connection.driver_connection)


class Store:
    """An open store, created or migrated as needed. Threads may share it; processes reopen it."""

    is_read_only = False
    # An erasure holds the write lock for as long as it rewrites the store. The window's own process does not wait.
    waits_for_erasure = False

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        with add_path_to_errors(path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(OSError):  # It exists, or SQLite reports the cause.
            self.path.resolve().touch(0o600, exist_ok=False)  # -wal and -shm inherit the mode.
        self.file_guard: FileGuard | None = None
        self.is_closed = False  # The next transaction reopens a closed store.
        self._guard_mutex = threading.Lock()
        self._engine = create_engine(
            URL.create("sqlite", database=str(self.path)), connect_args={"isolation_level": None}, max_overflow=-1
        )
        event.listen(self._engine, "connect", _configure_connection)
        try:
            self._ensure_schema()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @override
    def __reduce__(self) -> tuple[Callable[[Path], Self], tuple[Path]]:
        return type(self).open_existing, (self.path,)

    @classmethod
    def open_existing(cls, path: Path) -> Self:
        """Open a store that another process has open. A new one at `path` would obstruct that process's recovery."""
        # An empty file is being overwritten, and SQLite would delete its WAL.
        if not (path.is_file() and path.stat().st_size):
            raise StoreReplacedError(f"The store {path} was deleted or replaced while in use.")
        store = cls(path)
        store.waits_for_erasure = True
        return store

    def close(self) -> None:
        with self._guard_mutex:
            guard, self.file_guard, self.is_closed = self.file_guard, None, True
            self._engine.dispose()
            if guard:
                guard.close()

    def begin_read(self) -> AbstractContextManager[Connection]:
        """Begin a read transaction: a consistent snapshot that never blocks a writer."""
        return self._open_transaction("BEGIN")

    def hold_connection(self) -> AbstractContextManager[Connection]:
        """Open a long-lived read connection. Run each transaction in `FileGuard.lock_snapshot`."""
        return self._open_transaction("BEGIN", is_held=True)

    def begin_write(self) -> AbstractContextManager[Connection]:
        """Begin a write transaction, durable on exit. Keep it short: it blocks the editor."""
        return self._open_write_transaction("BEGIN IMMEDIATE")

    def begin_staged_write(self) -> AbstractContextManager[Connection]:
        """Begin a write transaction on hidden rows. It becomes durable with the next `begin_write`, which publishes."""
        return self._open_write_transaction("BEGIN IMMEDIATE", is_durable=False)

    def open_connection(self) -> AbstractContextManager[Connection]:
        """Open a connection in autocommit mode, for VACUUM, checkpoints and the backup API."""
        return self._open_write_transaction(None)

    @property
    def backup_directory(self) -> Path:
        return get_backup_directory(self.path)

    def find_integrity_errors(self, quick: bool = False) -> list[str]:
        """Return the errors from SQLite's integrity and foreign key checks."""
        with self.begin_read() as connection:
            check = "quick_check" if quick else "integrity_check"
            messages = [row[0] for row in connection.exec_driver_sql(f"PRAGMA {check}")]
            orphans = {row[0] for row in connection.exec_driver_sql("PRAGMA foreign_key_check")}
        return [message for message in messages if message != "ok"] + [
            f"rows of {table} reference a missing parent row" for table in sorted(orphans)
        ]

    def truncate_wal(self, timeout: float = 0) -> bool:
        """Checkpoint and truncate the WAL. Return False if an older read transaction still blocks
        it after `timeout` seconds.
        """
        deadline = time.monotonic() + timeout
        # A waiting checkpoint blocks writers, so sleep between short attempts instead.
        while not self._run_checkpoint("TRUNCATE"):
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.1)
        return True

    def checkpoint_wal(self) -> None:
        """Copy commits from the WAL to the database file, up to the oldest open snapshot."""
        self._run_checkpoint("PASSIVE")

    def verify_files(self) -> None:
        """Raise StoreReplacedError if the open files were deleted, replaced or overwritten."""
        if guard := self.file_guard:
            guard.verify_files()
            with suppress(StoreLockedError), guard.lock_for_writing(timeout=0):
                pass  # Detecting an overwrite needs the lock. Its current holder has done so.

    def _run_checkpoint(self, mode: str) -> bool:
        """Return False if another connection blocks the checkpoint."""
        with suppress(StoreLockedError), self._open_transaction(None, _CHECKPOINT_TIMEOUT) as connection:
            connection.exec_driver_sql(f"PRAGMA busy_timeout={int(1000 * _CHECKPOINT_TIMEOUT)}")
            try:
                return not connection.exec_driver_sql(f"PRAGMA wal_checkpoint({mode})").one()[0]
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout={int(1000 * _BUSY_TIMEOUT)}")
        return False

    def _acquire_guard(self) -> FileGuard | None:
        with self._guard_mutex:
            self.is_closed = False
            if self.file_guard is None:
                with add_path_to_errors(self.path):
                    self.file_guard = FileGuard.acquire(self.path, _BUSY_TIMEOUT)
            return self.file_guard

    @contextmanager
    def _open_write_transaction(self, begin: str | None, is_durable: bool = True) -> Iterator[Connection]:
        with ExitStack() as stack:
            connection, deadline = None, time.monotonic() + ERASURE_TIMEOUT
            while connection is None:
                try:
                    connection = stack.enter_context(self._open_transaction(begin, is_durable=is_durable))
                except StoreLockedError:
                    can_wait = self.waits_for_erasure and time.monotonic() < deadline
                    if not (can_wait and is_erased_by_other_process(self.path)):
                        raise
            yield connection

    @contextmanager
    def _open_transaction(
        self, begin: str | None, lock_timeout: float | None = None, is_held: bool = False, is_durable: bool = True
    ) -> Iterator[Connection]:
        try:
            with ExitStack() as stack:
                guard, is_read_only = self._acquire_guard(), begin == "BEGIN"
                if guard and not is_read_only:
                    stack.enter_context(guard.lock_for_writing(lock_timeout or _BUSY_TIMEOUT))
                elif guard and not cast(QueuePool, self._engine.pool).checkedin():
                    guard.verify_files()  # A new connection opens the files by their paths.
                connection = stack.enter_context(self._engine.connect())
                stack.enter_context(connection.begin())
                if not is_read_only:  # In WAL mode, NORMAL omits only the commit's fsync.
                    get_raw_connection(connection).execute(f"PRAGMA synchronous={'FULL' if is_durable else 'NORMAL'}")
                if begin and not is_held:
                    get_raw_connection(connection).execute(begin)
                if guard and is_read_only and not is_held:
                    stack.enter_context(guard.lock_snapshot(get_raw_connection(connection)))
                yield connection
                if guard and not is_read_only:
                    guard.verify_files()  # Before the commit, so that a retry applies it once.
        except UnicodeEncodeError as error:  # Usually a file name in a legacy encoding.
            context = error.object[max(0, error.start - 30) : error.end + 30]
            excerpt = context.encode(errors="replace").decode()
            raise InputError(f"“{excerpt}” is not valid Unicode; rename or retype it") from error
        except (DBAPIError, sqlite3.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            extended_code = getattr(cause, "sqlite_errorcode", 0)
            code = extended_code if extended_code in _CAUSES else extended_code & 0xFF
            if code not in _CAUSES:
                raise
            raise _ERROR_TYPES.get(code, StoreError)(f"The store {self.path} {_CAUSES[code]}.") from error

    def _ensure_schema(self) -> None:
        with self.begin_read() as connection:
            version = self._read_version(connection)
            journal_mode = connection.exec_driver_sql("PRAGMA journal_mode").scalar()
        if version == migrations.get_current_version():
            if journal_mode != "wal":  # A copy made by another tool. The guard requires a WAL.
                with self._open_transaction(None) as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            self._acquire_guard()
            return
        if version:
            create_automatic_backup(self, "before-upgrading")
        with self._open_transaction(None) as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            # A step may rebuild a table, which must not cascade to its child rows.
            connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            migrations.upgrade_store(connection, self._read_version(connection))
            connection.exec_driver_sql(f"PRAGMA application_id={APPLICATION_ID}")
        self.close()  # Discards the connection without foreign keys.
        self._acquire_guard()

    def _read_version(self, connection: Connection) -> int:
        """Return the format version, 0 if empty. Raise StoreError for a foreign or newer file."""
        application_id, version, table_count = connection.exec_driver_sql(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        ).one()
        if table_count and application_id != APPLICATION_ID:
            raise StoreError(f"The store {self.path} is not a Caesura file.")
        if version > migrations.get_current_version():
            raise StoreError(f"The store {self.path} is from a newer Caesura; upgrade to open it.")
        return int(version)


def _configure_connection(connection: sqlite3.Connection, record: object) -> None:
    connection.executescript(
        f"PRAGMA busy_timeout={int(1000 * _BUSY_TIMEOUT)};"
        "PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON;"
        "PRAGMA fullfsync=ON;"  # On macOS a plain fsync leaves the data in the drive's cache.
    )
