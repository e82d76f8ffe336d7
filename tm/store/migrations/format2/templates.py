"""Add the table of client templates."""

from sqlalchemy import JSON, Column, ForeignKey, Integer, Text
lazy from alembic.operations import Operations


def add_templates(operations: Operations) -> None:
    operations.create_table(
        "templates",
        Column("id", Integer, primary_key=True),
        Column("name", Text, nullable=False),
        Column("body", JSON, nullable=False),
        Column("staging_id", Integer, ForeignKey("stagings.id", ondelete="SET NULL")),
        sqlite_autoincrement=True,
    )
