"""Format 2: document alignments that are kept for review."""

from sqlalchemy import JSON, Boolean, Column, ForeignKey, Integer, Text
lazy from alembic.operations import Operations


def add_bitexts(operations: Operations) -> None:
    operations.create_table(
        "bitexts",
        Column("id", Integer, primary_key=True),
        Column("memory_id", Integer, ForeignKey("memories.id", ondelete="CASCADE"), nullable=False, index=True),
        Column("source_name", Text, nullable=False),
        Column("target_name", Text, nullable=False),
        Column("source_language", Text, nullable=False),
        Column("target_language", Text, nullable=False),
        Column("comparable", Boolean, nullable=False),
        Column("revision", Integer, nullable=False),
        Column("import_ids", JSON, nullable=False),
        Column("written_revision", Integer),
        Column("staging_id", Integer, ForeignKey("stagings.id", ondelete="SET NULL")),
        sqlite_autoincrement=True,
    )
    operations.create_table(
        "bitext_pages",
        Column("id", Integer, primary_key=True),
        Column("bitext_id", Integer, ForeignKey("bitexts.id", ondelete="CASCADE"), nullable=False, index=True),
        Column("number", Integer, nullable=False),
        Column("link_count", Integer, nullable=False),
        Column("reviewed_count", Integer, nullable=False),
        Column("uncertain_count", Integer, nullable=False),
        Column("links", JSON, nullable=False),
        sqlite_autoincrement=True,
    )
