"""Tables of the log."""

from sqlalchemy import JSON, Column, Integer, LargeBinary, Table, Text

from tm.store.schema.base import TaggedType, create_owner_column, create_staging_column, metadata

recordings = Table(
    "recordings",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("uuid", Text, nullable=False),
    create_owner_column("project_id", "projects"),
    Column("participant", Text, nullable=False),
    Column("started", Integer, nullable=False),
    Column("tool", Text, nullable=False),
    Column("settings", JSON, nullable=False),
    Column("length", Integer, nullable=False, default=0),  # Its last sequence number.
    create_staging_column(),
    sqlite_autoincrement=True,
)

# The XML file that a recording was imported from, without identifiers, compressed with Zstandard.
original_logs = Table(
    "original_logs",
    metadata,
    create_owner_column("recording_id", "recordings", primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

# The id gives the order of all recordings' events. What an event lacks is NULL, to save space.
events = Table(
    "events",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Integer, nullable=False),
    Column("time", Integer, nullable=False),
    Column("segment_id", Integer),
    Column("visit", Integer),
    Column("offset", Integer),
    Column("anchor", Integer),
    Column("removed", TaggedType),
    Column("inserted", TaggedType),
    Column("cause", Integer),
    Column("key", Text, nullable=False),
    Column("flags", Integer, nullable=False),
    Column("lag", Integer, nullable=False),
    Column("detail", Text),
    create_owner_column("recording_id", "recordings"),
    Column("sequence", Integer, nullable=False),
)
