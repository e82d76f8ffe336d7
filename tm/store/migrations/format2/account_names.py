"""Format 1 signed work with the operating system's account name, which is replaced here."""

import getpass
import json
from contextlib import suppress

from sqlalchemy import Connection
lazy from alembic.operations import Operations

_REPLACEMENT = "Translator"
_AUTHOR_COLUMNS = (
    ("units", "created_by"),
    ("units", "changed_by"),
    ("units", "used_by"),
    ("comments", "author"),
    ("error_marks", "reviewer"),
    ("attachments", "author"),  # A filter, which must go on selecting the same units.
)
_LOCAL_AUTHORS = """
    SELECT created_by FROM units WHERE segment_id IS NOT NULL
        AND batch_id IN (SELECT id FROM batches WHERE file IS NULL)
    UNION SELECT reviewer FROM error_marks
"""


def replace_account_names(operations: Operations) -> None:
    """Replace each account name in the author columns, unless it is the chosen author name."""
    connection = operations.get_bind()
    execute = connection.exec_driver_sql
    for account_name in sorted(_find_account_names(connection)):
        for table, column in _AUTHOR_COLUMNS:
            execute(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", (_REPLACEMENT, account_name))
        # The grader is part of the primary key, and two graders must stay distinct.
        graders = set(execute("SELECT grader FROM rubric_verdicts").scalars())
        candidates = [_REPLACEMENT, *(f"{_REPLACEMENT} {n + 2}" for n in range(len(graders)))]
        grader = next(name for name in candidates if name not in graders)
        execute("UPDATE rubric_verdicts SET grader = ? WHERE grader = ?", (grader, account_name))


def _find_account_names(connection: Connection) -> set[str]:
    query = """SELECT "values" FROM settings WHERE project_id IS NULL AND "group" = 'person'"""
    settings = connection.exec_driver_sql(query).scalar()
    names: set[str] = set()
    with suppress(OSError):  # The user id has no account name.
        names.add(getpass.getuser())
    if settings is None:
        # No name was ever chosen, so every local signature is from this or an earlier account.
        names.update(connection.exec_driver_sql(_LOCAL_AUTHORS).scalars())
    return names - {"", _REPLACEMENT, json.loads(settings or "{}").get("author", "")}
