"""The identity of an output, from the UUID of the row that it is made from.

Ids and names recur in another store and after a restore, so they identify no output.
"""

from typing import Literal

from sqlalchemy import select

from tm.store.database import Store
lazy from tm.store.schema import metadata


def get_output_identity(
    store: Store,
    table_name: Literal["projects", "memories", "term_bases", "rule_sets"],
    row_id: int,
    *variant: str | int | None,
) -> str:
    """Return an identity for `tm.outputs`. `variant` tells one row's different outputs apart."""
    table = metadata.tables[table_name]
    with store.begin_read() as connection:
        uuid = connection.scalar(select(table.c.uuid).where(table.c.id == row_id))
    return "/".join(map(str, (uuid, *variant))) if uuid else ""
