"""Format 2: the tracked changes of each target."""

from sqlalchemy import Column, Text
lazy from alembic.operations import Operations


def add_tracked_runs(operations: Operations) -> None:
    """Existing segments get NULL, so export keeps their file's markers until their target changes."""
    operations.add_column("segments", Column("tracked_runs", Text))
