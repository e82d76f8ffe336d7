"""Tables of projects, documents, segments and settings."""

from sqlalchemy import JSON, Boolean, Column, Index, Integer, LargeBinary, Table, Text, text

from tm.store.schema.base import TaggedType, create_owner_column, create_staging_column, create_uuid_column, metadata

projects = Table(
    "projects",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("opened", Integer, nullable=False),
    Column("segment_id", Integer),
    # Counts the transactions that changed its segments, so that other windows detect changes.
    Column("revision", Integer, nullable=False, default=0),
    create_staging_column(),
    create_uuid_column(),
    Index("project_names", "name", unique=True, sqlite_where=text("staging_id IS NULL")),
    sqlite_autoincrement=True,
)

settings = Table(
    "settings",
    metadata,
    create_owner_column("project_id", "projects", nullable=True),  # None for user-level settings.
    Column("group", Text, nullable=False),
    Column("values", JSON, nullable=False),
)

documents = Table(
    "documents",
    metadata,
    Column("id", Integer, primary_key=True),
    create_owner_column("project_id", "projects"),
    Column("name", Text, nullable=False),
    Column("format", Text, nullable=False),
    Column("source_language", Text, nullable=False),
    Column("target_language", Text, nullable=False),
    Column("path", Text, nullable=False),
    Column("read_only", Boolean, nullable=False, server_default=text("0")),
    Column("session_suffix", Text, nullable=False, server_default=""),
    Column("read_options", JSON, nullable=False, server_default='{"reader_version": 1}'),
    create_staging_column(),
    sqlite_autoincrement=True,
)

# The imported bytes, in pieces that each fit a short transaction.
originals = Table(
    "originals",
    metadata,
    create_owner_column("document_id", "documents", primary_key=True),
    Column("piece", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

segments = Table(
    "segments",
    metadata,
    Column("id", Integer, primary_key=True),
    create_owner_column("document_id", "documents", index=False),
    Column("position", Integer, nullable=False),
    Column("offset", Integer, nullable=False),
    Column("key", Text, nullable=False),
    Column("source_language", Text, nullable=False),
    Column("target_language", Text, nullable=False),
    Column("source", TaggedType, nullable=False),
    Column("target", TaggedType, nullable=False),
    Column("status", Text, nullable=False),
    Column("locked", Boolean, nullable=False),
    Column("origin", Text, nullable=False),
    Column("match", Integer),
    Column("system", Text, nullable=False),
    Column("words", Integer, nullable=False),
    Column("imported", TaggedType, nullable=False),
    Column("touched", Boolean, nullable=False),
    Column("edited", Integer, nullable=False),  # 0 not by a person, 1 edited, 2 only chosen.
    Column("paragraph", Text, nullable=False),
    Column("extras", Text),  # JSON: the rest of the anchor, and the file's remarks.
    Column("unlogged", Boolean, nullable=False, server_default=text("0")),
    Column("revision", Integer, nullable=False, server_default=text("0")),
    Column("changed", Integer),  # When Caesura last changed it.
    Column("successors", JSON(none_as_null=True)),  # Ids; None until the segment is retired.
    Column("aid", Text, nullable=False, server_default=""),
    Column("tracked_runs", Text),  # JSON: the target with its tracked changes.
    # Includes `successors` to be a covering index for reading a project's segment order.
    Index("segment_order", "document_id", "position", "offset", "successors"),
    Index("segment_revisions", "revision", sqlite_where=text("revision > 0")),
    sqlite_autoincrement=True,
)

versions = Table(
    "versions",
    metadata,
    Column("id", Integer, primary_key=True),
    create_owner_column("segment_id", "segments"),
    Column("time", Integer),
    Column("target", TaggedType, nullable=False),
    Column("status", Text, nullable=False),
    Column("origin", Text, nullable=False),
    Column("match", Integer),
    Column("system", Text, nullable=False),
    Column("aid", Text, nullable=False, server_default=""),
)

# A filled target as it was before its first edit. Unlike the log, this does not depend on recording.
starting_texts = Table(
    "starting_texts",
    metadata,
    Column("id", Integer, primary_key=True),
    create_owner_column("segment_id", "segments"),
    Column("target", TaggedType, nullable=False),
    Column("origin", Text, nullable=False),
    Column("match", Integer),
    Column("system", Text, nullable=False),
    Column("aid", Text, nullable=False),
)

comments = Table(
    "comments",
    metadata,
    Column("id", Integer, primary_key=True),
    create_owner_column("segment_id", "segments"),
    Column("time", Integer, nullable=False),
    Column("author", Text, nullable=False),
    Column("text", Text, nullable=False),
)
