"""Rebuilding a corrupt copy of the store from its readable rows, so that deleted rows can be erased in it."""

import sqlite3
from collections import deque
from pathlib import Path

from tm.store.copies import is_corruption, open_copy
from tm.store.uri import build_uri

_MAX_FAILED_READS = 20_000  # For each table. It ends the search of a table whose root page is corrupt.
_MAX_ROW_ID = 2**63 - 1
_SELECT_SCHEMA = (
    "SELECT type, name, sql FROM source.sqlite_master WHERE sql LIKE 'CREATE %' AND name NOT LIKE 'sqlite_%'"
)


def is_intact(path: Path) -> bool:
    """Return True if deleting a row from the copy at `path` would reach all rows that depend on it."""
    try:
        with open_copy(path, writable=True) as database:
            has_valid_pages = database.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]
            return has_valid_pages and not database.execute("PRAGMA foreign_key_check").fetchone()
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        if not _is_content_error(error):
            raise
        return False


def salvage_rows(path: Path, output_path: Path) -> bool:
    """Copy each readable row of `path` whose owner is also readable to the empty file `output_path`.

    Return False if no row could be identified, because the schema or the epochs are corrupt.
    """
    with open_copy(output_path, writable=True) as database:
        # With `writable_schema`, SQLite also reads a truncated file.
        database.executescript("PRAGMA writable_schema=ON; PRAGMA journal_mode=MEMORY; PRAGMA synchronous=OFF")
        try:
            database.execute("ATTACH ? AS source", (build_uri(path.absolute(), "mode=rw"),))
            entries = database.execute(_SELECT_SCHEMA).fetchall()
            for name in ("application_id", "user_version"):
                (value,) = database.execute(f"PRAGMA source.{name}").fetchone()
                database.execute(f"PRAGMA {name}={value:d}")
            for _, _, sql in sorted(entries, key=lambda entry: entry[0] != "table"):
                database.execute(sql)
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if not _is_content_error(error):
                raise
            return False
        tables = [name for kind, name, _ in entries if kind == "table"]
        incomplete_tables = [table for table in tables if not _copy_table(database, table)]
        database.execute("DETACH source")
        _delete_orphans(database)
        database.executescript("PRAGMA journal_mode=DELETE; PRAGMA synchronous=FULL; VACUUM")
    return bool(tables) and "epochs" not in incomplete_tables


def _copy_table(database: sqlite3.Connection, table: str) -> bool:
    """Bisect each range of row ids that cannot be read. Return True if there is none."""
    name = _quote_name(table)
    statement = f"INSERT OR IGNORE INTO main.{name} SELECT * FROM source.{name} NOT INDEXED WHERE rowid BETWEEN ? AND ?"
    ranges, failure_count = deque([(0, _MAX_ROW_ID)]), 0
    while ranges and failure_count < _MAX_FAILED_READS:
        first, last = ranges.popleft()
        try:
            database.execute(statement, (first, last))
        except sqlite3.DatabaseError as error:
            if not _is_content_error(error):
                raise
            failure_count += 1
            middle = min((first + last) // 2, 2 * first + 1000)  # The ids in use are a tiny part of the range.
            ranges += [(first, middle), (middle + 1, last)] * (first < last)
    return not failure_count


def _delete_orphans(database: sqlite3.Connection) -> None:
    """Erasure finds rows through their owners, so it would miss those whose owner is lost."""
    database.execute("BEGIN")
    while violations := database.execute("PRAGMA foreign_key_check").fetchall():
        for table, row_id, *_ in violations:
            database.execute(f"DELETE FROM {_quote_name(table)} WHERE rowid = ?", (row_id,))
    database.execute("COMMIT")


def _is_content_error(error: Exception) -> bool:
    """Unlike a full disk or a lock, it would recur. A corrupt schema gives a generic error or undecodable text."""
    if not isinstance(error, sqlite3.Error):
        return True
    return is_corruption(error) or getattr(error, "sqlite_errorcode", None) in (None, sqlite3.SQLITE_ERROR)


def _quote_name(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))
