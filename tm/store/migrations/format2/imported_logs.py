"""Format 2: read-only imported logs, their session names and their original XML."""

from sqlalchemy import Boolean, Column, ForeignKey, Integer, LargeBinary, Text, text
lazy from alembic.operations import Operations


def migrate_imported_logs(operations: Operations) -> None:
    """Add the columns and table, and mark the documents that `log import` created."""
    operations.add_column("documents", Column("read_only", Boolean, nullable=False, server_default=text("0")))
    operations.add_column("documents", Column("session_suffix", Text, nullable=False, server_default=""))
    operations.create_table(
        "original_logs",
        Column("recording_id", Integer, ForeignKey("recordings.id", ondelete="CASCADE"), primary_key=True),
        Column("data", LargeBinary, nullable=False),
    )
    # The documents of a study's review project also have format "log", but have an original.
    operations.execute(
        "UPDATE documents SET read_only = 1 WHERE format = 'log' AND id NOT IN (SELECT document_id FROM originals)"
    )
