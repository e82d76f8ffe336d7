"""Tables of rules before and after MT."""

from sqlalchemy import JSON, Column, Integer, Table, Text

from tm.store.schema.base import create_owner_column, create_uuid_column, metadata

# A set has either a name or the project that it belongs to.
rule_sets = Table(
    "rule_sets",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, unique=True),
    create_owner_column("project_id", "projects", nullable=True, unique=True),
    create_uuid_column(),
    sqlite_autoincrement=True,
)

rule_attachments = Table(
    "rule_attachments",
    metadata,
    create_owner_column("project_id", "projects", primary_key=True),
    create_owner_column("rule_set_id", "rule_sets", primary_key=True),
    Column("position", Integer, nullable=False),
)

rules = Table(
    "rules",
    metadata,
    Column("id", Integer, primary_key=True),
    create_owner_column("rule_set_id", "rule_sets"),
    Column("position", Integer, nullable=False),
    Column("fields", JSON, nullable=False),
    # Id ranges of the segments confirmed before the rule was created, which cannot evaluate it.
    Column("known", JSON, nullable=False),
    sqlite_autoincrement=True,
)

rule_dismissals = Table(
    "rule_dismissals",
    metadata,
    create_owner_column("project_id", "projects", primary_key=True),
    Column("key", Text, primary_key=True),
)
