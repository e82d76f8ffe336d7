"""Reading a store without changing it, also while a window has it open."""

import sqlite3
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NoReturn, cast, override

from sqlalchemy import Connection, NullPool, create_engine

from tm.errors import StoreError, add_path_to_errors
from tm.files import make_temporary_path, remove_orphaned_files
from tm.store import migrations
from tm.store.database import Store, get_raw_connection
from tm.store.uri import build_uri

_BUSY_TIMEOUT = 10  # Seconds.

type _Signature = tuple[int, int, int]


class _ReadOnlyConnection(sqlite3.Connection):
    unlocked_signature: _Signature | None = None  # The file's state at opening, if it is read without locks.


class ReadOnlyStore(Store):
    """SQLite opens the file read-only, and only for the duration of each transaction.

    A store that nobody has open is read without locks, because locking would leave -wal and -shm files beside it.
    """

    is_read_only = True

    def __init__(self, path: Path) -> None:
        # `Store.__init__` would create or migrate the file.
        self.path, self.file_guard, self.is_closed = path.resolve(), None, False
        self._guard_mutex = threading.Lock()
        self._engine = create_engine("sqlite://", creator=self._connect, poolclass=NullPool)
        self._copy: Store | None = None
        self._copy_cleanup = ExitStack()
        if not self.path.is_file():
            raise StoreError(f"The store {self.path} does not exist.")
        with self.begin_read() as connection:
            version = self._read_version(connection)
        if not version:
            raise StoreError(f"The store {self.path} is not a Caesura file.")
        self.needs_migration = version < migrations.get_current_version()

    @override
    def close(self) -> None:
        self._copy = None
        self._copy_cleanup.close()
        super().close()

    @override
    def begin_write(self) -> NoReturn:
        raise StoreError(f"The store {self.path} is open read-only.")

    def get_private_copy(self) -> Store:
        """Return a migrated, writable copy as of the first call. It is deleted by `close`, or at exit."""
        if self._copy is None:
            with ExitStack() as stack:
                remove_orphaned_files()
                prefix = make_temporary_path(Path()).name  # `remove_orphaned_files` matches it after a kill.
                with add_path_to_errors(tempfile.gettempdir()):
                    directory = stack.enter_context(tempfile.TemporaryDirectory(prefix=prefix))
                copy_path = Path(directory, self.path.name)
                with self.begin_read() as connection, closing(sqlite3.connect(copy_path)) as copy:
                    get_raw_connection(connection).backup(copy)
                self._copy = stack.enter_context(Store(copy_path))
                self._copy_cleanup = stack.pop_all()
        return self._copy

    @override
    def _acquire_guard(self) -> None:
        """The guard's connection could write: it runs the last checkpoint."""

    @override
    @contextmanager
    def _open_transaction(
        self, begin: str | None, lock_timeout: float | None = None, is_held: bool = False, is_durable: bool = True
    ) -> Iterator[Connection]:
        with super()._open_transaction(begin, lock_timeout, is_held, is_durable) as connection:
            signature = cast(_ReadOnlyConnection, get_raw_connection(connection)).unlocked_signature
            try:
                yield connection
            finally:
                # A writer that started meanwhile changes the file only at a checkpoint.
                if signature and signature != self._get_signature():
                    raise StoreError(f"The store {self.path} changed while it was being read; try again.")

    def _connect(self) -> sqlite3.Connection:
        signature = self._get_signature()
        is_in_use = any(Path(f"{self.path}{suffix}").exists() for suffix in ("-wal", "-journal"))
        uri = build_uri(self.path, "mode=ro" if is_in_use else "mode=ro&immutable=1")
        connection = sqlite3.connect(
            uri, timeout=_BUSY_TIMEOUT, isolation_level=None, uri=True, factory=_ReadOnlyConnection
        )
        connection.unlocked_signature = None if is_in_use else signature
        return connection

    def _get_signature(self) -> _Signature:
        with add_path_to_errors(self.path):
            status = self.path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
