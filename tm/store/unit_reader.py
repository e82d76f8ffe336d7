"""A long-lived connection for searches, since a pool checkout costs more than a search."""

import sqlite3
import weakref
from contextlib import AbstractContextManager, ExitStack
from typing import Self

from tm.records.packed import PackedUnit
from tm.store.database import Store, get_raw_connection
from tm.store.units import UNIT_COLUMNS

_SELECT_UNIT = f"SELECT {UNIT_COLUMNS} FROM units WHERE id = ?"
_SELECT_VISIBLE_BATCH = """
    SELECT 1 FROM batches JOIN memories ON memories.id = memory_id WHERE batches.id = batch_id
    AND ifnull(batches.staging_id = ?2, batches.staging_id IS NULL)
    AND ifnull(memories.staging_id = ?2, memories.staging_id IS NULL)
"""
_SELECT_VISIBLE_UNIT = f"SELECT {UNIT_COLUMNS} FROM units WHERE id = ?1 AND EXISTS ({_SELECT_VISIBLE_BATCH})"


class UnitReader:
    """Each `with` block is one snapshot. No transaction is open between blocks."""

    def __init__(self, store: Store, staging_id: int | None = None, excluded_project_id: int | None = None) -> None:
        """`get_unit` does not return the units that were made in the project `excluded_project_id`."""
        self._store, self._staging_id = store, staging_id
        condition = "" if excluded_project_id is None else f" AND project_id IS NOT {excluded_project_id:d}"
        self._select_unit, self._select_visible_unit = _SELECT_UNIT + condition, _SELECT_VISIBLE_UNIT + condition
        stack = ExitStack()
        self.connection = stack.enter_context(store.hold_connection())
        self.close = weakref.finalize(self, stack.close)
        self._cursor = get_raw_connection(self.connection).cursor()
        self._guard = store.file_guard
        # An ExitStack would add 5% to a search.
        self._snapshot_lock: AbstractContextManager[None] | None = None
        self._version: int | None = None
        self._has_stagings = True

    def __enter__(self) -> Self:
        self._cursor.execute("BEGIN")
        if self._guard:
            try:
                lock = self._guard.lock_snapshot(self._cursor.connection)
                lock.__enter__()
                self._snapshot_lock = lock
            except sqlite3.Error as error:
                self.__exit__(type(error), error, None)
        return self

    def __exit__(self, error_type: object, error: BaseException | None, traceback: object) -> None:
        lock, self._snapshot_lock = self._snapshot_lock, None
        if lock:
            lock.__exit__(None, None, None)
        self._cursor.connection.rollback()
        if error:
            self._version = None
        if isinstance(error, sqlite3.Error):
            with self._store.begin_read():  # Converts `error` to a user-facing StoreError.
                raise error

    def has_changes(self) -> bool:
        """Return whether `poll_changes` would return True. Call it between blocks: it needs no snapshot."""
        try:
            return bool(self._cursor.execute("PRAGMA data_version").fetchall()[0][0] != self._version)
        except sqlite3.Error:
            return True  # The next block reports the error.

    def poll_changes(self) -> bool:
        """Return whether a commit occurred since the last call. Call it first in each block."""
        (version,) = self._cursor.execute("PRAGMA data_version").fetchone()
        if version == self._version:
            return False
        self._version = version
        self._has_stagings = bool(self._cursor.execute("SELECT count(*) FROM stagings").fetchone()[0])
        return True

    def get_unit(self, unit_id: int) -> PackedUnit | None:
        if self._has_stagings:
            row = self._cursor.execute(self._select_visible_unit, (unit_id, self._staging_id)).fetchone()
        else:
            row = self._cursor.execute(self._select_unit, (unit_id,)).fetchone()
        return tuple.__new__(PackedUnit, row) if row else None
