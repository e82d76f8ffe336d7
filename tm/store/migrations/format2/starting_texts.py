"""Format 2: the filled targets that were later edited."""

from sqlalchemy import Column, ForeignKey, Integer, Text
lazy from alembic.operations import Operations


def add_starting_texts(operations: Operations) -> None:
    operations.create_table(
        "starting_texts",
        Column("id", Integer, primary_key=True),
        Column("segment_id", Integer, ForeignKey("segments.id", ondelete="CASCADE"), nullable=False, index=True),
        Column("target", Text, nullable=False),
        Column("origin", Text, nullable=False),
        Column("match", Integer),
        Column("system", Text, nullable=False),
        Column("aid", Text, nullable=False),
    )
