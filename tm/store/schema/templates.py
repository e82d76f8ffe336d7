"""The table of client templates."""

from sqlalchemy import JSON, Column, Integer, Table, Text

from tm.store.schema.base import create_staging_column, metadata

templates = Table(
    "templates",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    # Memories and termbases appear by id only, so that deleting one leaves no name here.
    Column("body", JSON, nullable=False),
    create_staging_column(),
    sqlite_autoincrement=True,
)
