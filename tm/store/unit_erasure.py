"""Deleting units together with the copies of their text in their neighbours' context."""

from collections.abc import Sequence
from itertools import batched

from tm.store.contexts import clear_contexts, find_neighbours
from tm.store.database import Store, get_raw_connection
from tm.store.erasure import clear_traces_after
from tm.store.erasure_records import record_erasure
from tm.store.schema.units import batches, units
from tm.store.staging import erase_rows
from tm.store.units import delete_units

_UNITS_PER_TRANSACTION = 4000


def erase_units(store: Store, unit_ids: Sequence[int]) -> None:
    """Delete `unit_ids`, and clear their traces now unless the store is large."""
    with clear_traces_after(store):
        delete_and_record_units(store, unit_ids)


def delete_and_record_units(store: Store, unit_ids: Sequence[int]) -> None:
    """Delete `unit_ids`, and leave their erasure from the index and the backups pending."""
    neighbour_ids = _list_neighbours(store, unit_ids)
    for batch in batched(unit_ids, _UNITS_PER_TRANSACTION, strict=False):
        with store.begin_write() as connection:
            record_erasure(connection, units, batch, neighbour_ids)
            clear_contexts(get_raw_connection(connection), neighbour_ids)
            delete_units(connection, batch)
        neighbour_ids = []


def erase_import(store: Store, import_id: int, unit_ids: Sequence[int]) -> None:
    """Delete the batch `import_id`, whose units are `unit_ids`."""
    neighbour_ids = _list_neighbours(store, unit_ids)
    with store.begin_write() as connection:
        clear_contexts(get_raw_connection(connection), neighbour_ids)
    erase_rows(store, batches, batches.c.id == import_id, neighbour_ids)


def _list_neighbours(store: Store, unit_ids: Sequence[int]) -> list[int]:
    with store.begin_read() as connection:
        return find_neighbours(get_raw_connection(connection), unit_ids)
