"""Tables of configured engines and cached machine translation."""

from sqlalchemy import Column, ForeignKey, Index, Integer, LargeBinary, Table, Text

from tm.store.schema.base import TaggedType, create_owner_column, metadata

services = Table(
    "services",
    metadata,
    Column("name", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("region", Text, nullable=False),
)

# A project's text is sent to a service only while a row here names that service's current host.
consents = Table(
    "consents",
    metadata,
    create_owner_column("project_id", "projects", primary_key=True),
    Column("service", ForeignKey("services.name", ondelete="CASCADE"), primary_key=True),
    Column("host", Text, nullable=False),
)

mt_outputs = Table(
    "machine_outputs",
    metadata,
    Column("id", Integer, primary_key=True),
    create_owner_column("project_id", "projects", index=False),
    Column("source", LargeBinary, nullable=False),  # A digest of the languages and the text.
    Column("engine", Text, nullable=False),
    Column("conditions", LargeBinary, nullable=False),  # A digest of all else that it depends on.
    Column("target", TaggedType, nullable=False),
    Index("machine_output_keys", "project_id", "source", "engine", "conditions", unique=True),
)
