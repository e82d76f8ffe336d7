"""Versions of the file's format, and the steps between them."""

from collections.abc import Callable

from sqlalchemy import Connection
lazy from alembic.migration import MigrationContext
lazy from alembic.operations import Operations

lazy from tm.store.migrations.format2 import upgrade_schema
lazy from tm.store.schema import metadata

# STEPS[0] takes a file from version 1 to 2, and so on. A released step never changes.
# The lambda defers the lazy import until a store needs the step.
STEPS: list[Callable[[Operations], None]] = [lambda operations: upgrade_schema(operations)]


def get_current_version() -> int:
    return len(STEPS) + 1


def upgrade_store(connection: Connection, version: int) -> None:
    """Migrate from `version` to the current version, inside the caller's transaction."""
    if version == 0:
        metadata.create_all(connection)
    else:
        operations = Operations(MigrationContext.configure(connection))
        for step in STEPS[version - 1 :]:
            step(operations)
    connection.exec_driver_sql(f"PRAGMA user_version={get_current_version()}")
