"""Format 2: whether a target started from a repaired match or from adapted MT."""

from sqlalchemy import Column, Text
lazy from alembic.operations import Operations


def add_aid_columns(operations: Operations) -> None:
    for table in ("segments", "versions"):
        operations.add_column(table, Column("aid", Text, nullable=False, server_default=""))
