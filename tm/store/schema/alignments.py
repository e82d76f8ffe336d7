"""Tables of the memories' word alignments, which are derived from their units."""

from sqlalchemy import JSON, Column, Integer, LargeBinary, Table, Text

from tm.store.schema.base import create_owner_column, create_staging_column, metadata

alignments = Table(
    "alignments",
    metadata,
    Column("id", Integer, primary_key=True),
    create_owner_column("memory_id", "memories"),
    Column("scope", Text, nullable=False),  # A hash of the language pair and the attachment's filters.
    Column("stamp", Text, nullable=False),
    Column("batch_ids", JSON, nullable=False),  # The batches whose units it was trained on.
    Column("unit_count", Integer, nullable=False),
    create_staging_column(),
    sqlite_autoincrement=True,
)

# An alignment's bytes, in pieces small enough to be written and deleted in short transactions.
alignment_pieces = Table(
    "alignment_pieces",
    metadata,
    Column("id", Integer, primary_key=True),
    create_owner_column("alignment_id", "alignments"),
    Column("data", LargeBinary, nullable=False),
)

# Units that were added, edited or deleted after an alignment's training began.
alignment_changes = Table(
    "alignment_changes",
    metadata,
    Column("id", Integer, primary_key=True),
    create_owner_column("alignment_id", "alignments"),
    Column("unit_id", Integer, nullable=False),
)
