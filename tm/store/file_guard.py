"""Duplicates SQLite's locks on a store, and detects deleted or replaced store files.

SQLite uses POSIX locks, which a process loses when it closes any descriptor of the file, as a file
dialog does. Another process may then delete the live WAL, write concurrently, or checkpoint past a
reader. The guard holds equivalent OFD locks. The byte offsets are part of SQLite's file format:
https://sqlite.org/walformat.html
"""

import os
import sqlite3
import struct
import sys
import threading
import weakref
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Self

from tm.errors import StoreLockedError, StoreReplacedError
from tm.store.file_locks import LockMode, set_lock

FILE_SUFFIXES = ("", "-wal", "-shm")

_HEADER_SIZE = 100
_WAL_FORMAT = b"\x02"  # At offset 18 of the database header.
_SHARED_RANGE = 0x40000002, 510  # Database offset and length. Blocks deletion of the WAL.
_DMS_OFFSET = 128  # In the -shm file. Blocks reinitialisation of the WAL index.
_READ_LOCK_OFFSET = 123  # In the -shm file, one byte for each of the 5 read marks.
_UNUSED_READ_MARK = 0xFFFFFFFF
_WAITER_OFFSET = 1  # In the -wal file. Shared by the processes that wait for the write lock at offset 0.
_HANDOVER_TIMEOUT = 0.02  # Seconds. A suspended waiter delays each transaction by no more than this.
_WAL_INDEX = struct.Struct("=96sI5I8xI")


class _WalState(NamedTuple):
    header: bytes
    backfilled_count: int
    attempted_count: int  # Above `backfilled_count` during or after an unfinished checkpoint.

    @property
    def frame_count(self) -> int:
        return int.from_bytes(self.header[16:20], sys.byteorder)


class _FileState(NamedTuple):
    mtime_ns: int
    size: int
    header: bytes
    wal: _WalState


class FileGuard:
    """The locks of one open `Store`. Threads may share it."""

    connection: sqlite3.Connection  # Still reads the files after they have been unlinked.

    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_overwritten = False
        self._descriptors: dict[str, int] = {}
        self._writer_mutex = threading.Lock()
        self._reader_mutex = threading.Lock()
        self._reader_counts: Counter[int] = Counter()  # By read mark index.
        self._connections: list[sqlite3.Connection] = []
        # Not in `close`: a transaction in another thread may still use the descriptors.
        weakref.finalize(self, _close_resources, self._connections, self._descriptors)

    @classmethod
    def acquire(cls, path: Path, timeout: float) -> Self | None:
        """Lock the store at `path`. Return None if it is not in WAL mode yet, or on Windows.

        On Windows, locks belong to a handle, and open files cannot be deleted or renamed.
        """
        if sys.platform == "win32":
            return None
        guard = cls(path.resolve())
        try:
            database = guard._open_file("")
        except OSError:
            return None  # SQLite reports the cause.
        if os.pread(database, 1, 18) != _WAL_FORMAT:
            return None
        if not set_lock(database, LockMode.SHARED, *_SHARED_RANGE, timeout=timeout):
            raise _create_lock_error(path)
        try:
            guard._attach_wal(timeout)
        except BaseException:
            guard.close()
            raise
        return guard

    def close(self) -> None:
        """Unlock and disconnect, so that the last connection checkpoints and removes the WAL."""
        # After a replacement that would damage another store's files, so the locks stay set.
        is_intact = not self.is_replaced()
        if is_intact:
            for descriptor in self._descriptors.values():
                set_lock(descriptor, LockMode.UNLOCKED, 0, 0)
        while self._connections:
            self._connections.pop().close()
        # Our descriptor would keep the removed WAL's disk space allocated until garbage collection.
        wal = self._descriptors.get("-wal")
        if is_intact and wal is not None and not os.fstat(wal).st_nlink:
            os.ftruncate(wal, 0)

    def owns_file(self, suffix: str) -> bool:
        """Return whether the path with `suffix` still names the file that was opened."""
        try:
            current = Path(f"{self.path}{suffix}").stat()
        except FileNotFoundError:
            return False
        return os.path.samestat(current, os.fstat(self._descriptors[suffix]))

    def is_replaced(self) -> bool:
        return self.is_overwritten or not all(map(self.owns_file, self._descriptors))

    def verify_files(self) -> None:
        if self.is_replaced():
            raise StoreReplacedError(
                f"The store {self.path} or its -wal or -shm file was deleted or replaced while in use."
            )

    @contextmanager
    def lock_for_writing(self, timeout: float) -> Iterator[None]:
        """Exclude other writers and checkpoints, and verify the files.

        A lock on SQLite's own write byte would block this process too. Caesura's processes
        therefore lock the -wal file, on which SQLite sets no locks.
        """
        if not self._writer_mutex.acquire(timeout=timeout):
            raise _create_lock_error(self.path)
        try:
            if not self._acquire_write_lock(timeout):
                raise _create_lock_error(self.path)
            self._detect_overwrite()
            self.verify_files()
            try:
                yield
            finally:
                self._file_state = self._read_file_state()
        finally:
            set_lock(self._descriptors["-wal"], LockMode.UNLOCKED, 0)
            self._writer_mutex.release()

    @contextmanager
    def lock_snapshot(self, connection: sqlite3.Connection) -> Iterator[None]:
        """Start the snapshot of `connection`'s transaction, and keep checkpoints behind it."""
        state_before, _ = self._read_wal_index()
        connection.execute("PRAGMA schema_version").fetchall()
        state, marks = self._read_wal_index()
        # Mark 0 stands for a reader that ignores the WAL.
        indexes = [i for i, mark in enumerate(marks) if i and mark != _UNUSED_READ_MARK]
        if state != state_before:  # A concurrent commit: SQLite may have chosen any mark.
            indexes.append(0)
        elif state.backfilled_count == state.frame_count:
            indexes = [0]
        else:
            latest_mark = max((marks[index] for index in indexes), default=0)
            indexes = [index for index in indexes if marks[index] == latest_mark]
        descriptor = self._descriptors["-shm"]
        with self._reader_mutex:
            for index in indexes:
                set_lock(descriptor, LockMode.SHARED, _READ_LOCK_OFFSET + index)
                self._reader_counts[index] += 1
        try:
            yield
        finally:
            with self._reader_mutex:
                for index in indexes:
                    self._reader_counts[index] -= 1
                    if not self._reader_counts[index]:
                        set_lock(descriptor, LockMode.UNLOCKED, _READ_LOCK_OFFSET + index)

    def _acquire_write_lock(self, timeout: float) -> bool:
        """Let waiting processes go first. They poll, so consecutive transactions would otherwise starve them."""
        descriptor = self._descriptors["-wal"]
        set_lock(descriptor, LockMode.EXCLUSIVE, _WAITER_OFFSET, timeout=min(timeout, _HANDOVER_TIMEOUT))
        set_lock(descriptor, LockMode.SHARED, _WAITER_OFFSET)
        try:
            return set_lock(descriptor, LockMode.EXCLUSIVE, 0, timeout=timeout)
        finally:
            set_lock(descriptor, LockMode.UNLOCKED, _WAITER_OFFSET)

    def _attach_wal(self, timeout: float) -> None:
        self.connection = sqlite3.connect(self.path, timeout=timeout, check_same_thread=False)
        self._connections.append(self.connection)
        self.connection.execute("PRAGMA fullfsync=ON")  # It runs the last checkpoint.
        self.connection.execute("PRAGMA schema_version").fetchall()  # Creates -wal and -shm.
        self._open_file("-wal")
        if not set_lock(self._open_file("-shm"), LockMode.SHARED, _DMS_OFFSET, timeout=timeout):
            raise _create_lock_error(self.path)
        self._file_state = self._read_file_state()

    def _open_file(self, suffix: str) -> int:
        path = f"{self.path}{suffix}"
        is_writable = suffix == "-wal" and os.access(path, os.W_OK)  # For the exclusive lock.
        self._descriptors[suffix] = os.open(path, os.O_RDWR if is_writable else os.O_RDONLY)
        return self._descriptors[suffix]

    def _read_wal_index(self) -> tuple[_WalState, list[int]]:
        """Return the WAL's state and the read marks."""
        data = os.pread(self._descriptors["-shm"], _WAL_INDEX.size, 0).ljust(_WAL_INDEX.size, b"\0")
        header, backfilled_count, *marks, attempted_count = _WAL_INDEX.unpack(data)
        return _WalState(header, backfilled_count, attempted_count), marks

    def _read_file_state(self) -> _FileState:
        database = self._descriptors[""]
        status, header = os.fstat(database), os.pread(database, _HEADER_SIZE, 0)
        return _FileState(status.st_mtime_ns, status.st_size, header, self._read_wal_index()[0])

    def _detect_overwrite(self) -> None:
        """`cp` keeps the inode. SQLite never changes the database without the WAL index."""
        old, new = self._file_state, self._read_file_state()
        if new.wal != old.wal or new.wal.attempted_count > new.wal.backfilled_count:
            return
        # `touch` changes the mtime too, which must not invalidate commits in the WAL.
        is_checkpointed = new.wal.backfilled_count == new.wal.frame_count
        if (new.size, new.header) != (old.size, old.header) or (is_checkpointed and new != old):
            self.is_overwritten = True


def _create_lock_error(path: Path) -> StoreLockedError:
    return StoreLockedError(f"The store {path} is locked by another program.")


def _close_resources(connections: list[sqlite3.Connection], descriptors: dict[str, int]) -> None:
    """Close `connections` first: while the locks are set, they cannot delete any WAL."""
    for connection in connections:
        connection.close()
    for descriptor in descriptors.values():
        os.close(descriptor)
