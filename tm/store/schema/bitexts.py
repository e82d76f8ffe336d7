"""Tables of the document alignments that are kept for review."""

from sqlalchemy import JSON, Boolean, Column, Integer, Table, Text

from tm.store.schema.base import create_owner_column, create_staging_column, metadata

bitexts = Table(
    "bitexts",
    metadata,
    Column("id", Integer, primary_key=True),
    create_owner_column("memory_id", "memories"),
    Column("source_name", Text, nullable=False),
    Column("target_name", Text, nullable=False),
    Column("source_language", Text, nullable=False),
    Column("target_language", Text, nullable=False),
    Column("comparable", Boolean, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("import_ids", JSON, nullable=False),
    Column("written_revision", Integer),
    create_staging_column(),
    sqlite_autoincrement=True,
)

# Runs of consecutive links, so that an edit rewrites a few kilobytes and renumbers nothing.
bitext_pages = Table(
    "bitext_pages",
    metadata,
    Column("id", Integer, primary_key=True),
    create_owner_column("bitext_id", "bitexts"),
    Column("number", Integer, nullable=False),
    Column("link_count", Integer, nullable=False),
    Column("reviewed_count", Integer, nullable=False),
    Column("uncertain_count", Integer, nullable=False),
    Column("links", JSON, nullable=False),
    sqlite_autoincrement=True,
)
