"""Tables of what was sent to colleagues and reviewers, to tell their edits from the rest."""

from sqlalchemy import Column, Integer, Table, Text

from tm.store.schema.base import TaggedType, create_owner_column, create_staging_column, metadata

handoffs = Table(
    "sendings",
    metadata,
    Column("id", Integer, primary_key=True),
    create_owner_column("project_id", "projects"),
    Column("reference", Text, nullable=False, unique=True),  # Random; the file carries it.
    create_staging_column(),
    sqlite_autoincrement=True,
)

sent_segments = Table(
    "sent_segments",
    metadata,
    Column("id", Integer, primary_key=True),
    create_owner_column("sending_id", "sendings"),
    Column("number", Integer, nullable=False),
    Column("segment_id", Integer, nullable=False),
    Column("target", TaggedType, nullable=False),
    Column("status", Text, nullable=False),
    Column("tags", Text, nullable=False),  # The source's tag numbers, which a new version changes.
    Column("comments", Text, nullable=False),  # Digests, so that a deleted comment leaves no text.
)
