"""Add the table of epochs. Rows from format 1 precede the first epoch."""

from sqlalchemy import Column, Integer, Text
lazy from alembic.operations import Operations


def add_epochs(operations: Operations) -> None:
    operations.create_table(
        "epochs",
        Column("id", Integer, primary_key=True),
        Column("token", Text, nullable=False),
        Column("sequences", Text, nullable=False),
        Column("backup_revision", Integer),
    )
    operations.execute(
        "INSERT INTO epochs (token, sequences)"
        " SELECT hex(randomblob(16)), json_group_object(name, seq) FROM sqlite_sequence"
    )
