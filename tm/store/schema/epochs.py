"""The table of epochs, which tells equal row ids apart after a restore; see `tm.store.identity`."""

from sqlalchemy import DDL, Column, Integer, Table, Text, event

from tm.store.schema.base import metadata

epochs = Table(
    "epochs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("token", Text, nullable=False),  # Random.
    Column("sequences", Text, nullable=False),  # JSON: each table's last id before this epoch.
    Column("backup_revision", Integer),  # In a backup: the sum of the projects' revisions.
)

_INSERT_FIRST_EPOCH = "INSERT INTO epochs (token, sequences) VALUES (hex(randomblob(16)), '{}')"
event.listen(epochs, "after_create", DDL(_INSERT_FIRST_EPOCH))  # type: ignore[no-untyped-call]
