"""Shared metadata, column types and column factories."""

from typing import Any, override
from uuid import uuid4

from sqlalchemy import Column, Dialect, ForeignKey, Integer, MetaData, Table, Text, TypeDecorator

from tm.text.tagged import Packed, TaggedText

metadata = MetaData()


class TaggedType(TypeDecorator[TaggedText]):
    """A column of tagged text. Hot paths skip the conversion and use the packed form."""

    impl = Text
    cache_ok = True

    @override
    def process_bind_param(self, value: TaggedText | None, dialect: Dialect) -> Packed | None:
        return None if value is None else value.pack()

    @override
    def process_result_value(self, value: Packed | None, dialect: Dialect) -> TaggedText | None:
        return None if value is None else TaggedText.unpack(value)


stagings = Table(
    "stagings",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("process", Integer, nullable=False),
    sqlite_autoincrement=True,
)


def create_staging_column() -> Column[int]:
    """Return the column that hides a row during import or deletion; see `tm.store.staging`."""
    return Column("staging_id", ForeignKey("stagings.id", ondelete="SET NULL"))


def create_uuid_column() -> Column[str]:
    """Return the column that identifies a row across stores and restores."""
    return Column("uuid", Text, default=lambda: uuid4().hex)


def create_owner_column(name: str, table: str, **options: Any) -> Column[int]:
    """Return a foreign key column that references `table` with ON DELETE CASCADE."""
    options = {"nullable": False, "index": not options.get("primary_key"), **options}
    # The type is explicit, since the module of `table` may not be imported yet.
    return Column(name, Integer, ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)
