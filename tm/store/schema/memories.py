"""Tables of memories and of their use in projects."""

from sqlalchemy import Boolean, Column, Index, Integer, Table, Text, text

from tm.store.schema.base import create_owner_column, create_staging_column, create_uuid_column, metadata

memories = Table(
    "memories",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    create_staging_column(),
    create_uuid_column(),
    Index("memory_names", "name", unique=True, sqlite_where=text("staging_id IS NULL")),
    sqlite_autoincrement=True,
)

attachments = Table(
    "attachments",
    metadata,
    create_owner_column("project_id", "projects", primary_key=True),
    create_owner_column("memory_id", "memories", primary_key=True),
    Column("position", Integer, nullable=False),
    Column("penalty", Integer, nullable=False),
    Column("writable", Boolean, nullable=False),
    Column("reverse", Boolean, nullable=False),
    Column("since", Integer),
    Column("until", Integer),
    Column("author", Text, nullable=False),
    create_staging_column(),
)
