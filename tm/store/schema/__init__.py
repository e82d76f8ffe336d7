"""The tables. After a release, a change here needs a step in `tm.store.migrations`.

A query module imports only its own tables. `metadata` holds all of them, so import it lazily.
"""

lazy from tm.store.schema.all_tables import metadata

__all__ = ["metadata"]
