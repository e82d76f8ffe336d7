"""A UUID for each row that outputs are made from."""

from sqlalchemy import Column, Text
lazy from alembic.operations import Operations


def add_uuid_columns(operations: Operations) -> None:
    for table_name in ("projects", "memories", "term_bases", "rule_sets"):
        operations.add_column(table_name, Column("uuid", Text))
        operations.execute(f"UPDATE {table_name} SET uuid = lower(hex(randomblob(16)))")
