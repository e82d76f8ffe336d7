"""Add the tables of word alignments. They start empty, since the data is derived."""

from sqlalchemy import JSON, Column, ForeignKey, Integer, LargeBinary, Text
lazy from alembic.operations import Operations


def add_alignments(operations: Operations) -> None:
    operations.create_table(
        "alignments",
        Column("id", Integer, primary_key=True),
        _create_owner_column("memory_id", "memories"),
        Column("scope", Text, nullable=False),
        Column("stamp", Text, nullable=False),
        Column("batch_ids", JSON, nullable=False),
        Column("unit_count", Integer, nullable=False),
        Column("staging_id", Integer, ForeignKey("stagings.id", ondelete="SET NULL")),
        sqlite_autoincrement=True,
    )
    operations.create_table(
        "alignment_pieces",
        Column("id", Integer, primary_key=True),
        _create_owner_column("alignment_id", "alignments"),
        Column("data", LargeBinary, nullable=False),
    )
    operations.create_table(
        "alignment_changes",
        Column("id", Integer, primary_key=True),
        _create_owner_column("alignment_id", "alignments"),
        Column("unit_id", Integer, nullable=False),
    )


def _create_owner_column(name: str, table: str) -> Column[int]:
    return Column(name, Integer, ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False, index=True)
