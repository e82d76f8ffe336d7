"""Atomic long imports and deletions, built from short transactions.

A row whose `staging_id` is set is hidden, along with its child rows. An import writes hidden rows
and publishes them in one final step. A deletion hides its rows first and then erases them.
"""

import os
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import ColumnElement, Table, delete, insert, select, tuple_, update
from sqlalchemy.exc import IntegrityError

from tm.errors import CaesuraError, StoreError
from tm.files import has_process_exited, remove_orphaned_files
from tm.outputs import recover_outputs
from tm.store.database import Connection, Store
from tm.store.erasure import clear_traces_after, finish_erasures, has_unattended_erasures, is_quick_to_erase
from tm.store.erasure_records import record_erasure
from tm.store.schema.base import stagings
lazy from tm.store.schema import metadata

_DELETE_BATCH_SIZE = 2000


def is_visible(table: Table, staging_id: int | None = None) -> ColumnElement[bool]:
    """Return the SQL condition for rows that are published or belong to `staging_id`."""
    is_published = table.c.staging_id.is_(None)
    return is_published if staging_id is None else is_published | (table.c.staging_id == staging_id)


@contextmanager
def open_staging(store: Store) -> Iterator[int]:
    """Yield a staging id. Rows that carry it appear when the block ends, or never if it raises."""
    with store.begin_write() as connection:
        staging_id = begin_staging(connection)
    try:
        yield staging_id
        with store.begin_write() as connection:
            _publish_staging(connection, staging_id)
    except BaseException:
        with suppress(StoreError):  # Keep the first error; `clean_up_store` removes the rows.
            discard_staging(store, staging_id)
        raise


def erase_rows(store: Store, table: Table, condition: ColumnElement[bool], neighbour_ids: Collection[int] = ()) -> None:
    """Delete the rows that match `condition` and their child rows, and clear their bytes.

    `neighbour_ids` are the units whose context quoted the rows' text.
    """
    with clear_traces_after(store):
        with store.begin_write() as connection:
            ids = connection.scalars(select(table.c.id).where(condition)).all()
            record_erasure(connection, table, ids, neighbour_ids)
            staging_id = begin_staging(connection)
            connection.execute(update(table).where(condition).values(staging_id=staging_id))
        discard_staging(store, staging_id)


def clean_up_store(store: Store) -> None:
    """Remove files and rows left by dead processes. On failure, the next start retries."""
    recover_outputs()
    for directory in (None, store.path.parent, store.backup_directory):
        remove_orphaned_files(directory)
    with suppress(CaesuraError):
        with store.begin_read() as connection:
            pending = connection.execute(select(stagings)).all()
        for staging_id, pid in pending:
            if has_process_exited(pid):
                discard_staging(store, staging_id)
        if has_unattended_erasures(store.path) and is_quick_to_erase(store.path) and store.truncate_wal():
            finish_erasures(store)


def begin_staging(connection: Connection) -> int:
    return connection.execute(insert(stagings).values(process=os.getpid())).lastrowid


def _publish_staging(connection: Connection, staging_id: int) -> None:
    try:
        result = connection.execute(delete(stagings).where(stagings.c.id == staging_id))
    except IntegrityError as error:
        raise CaesuraError("Another import took the same name meanwhile; try again.") from error
    if not result.rowcount:
        raise CaesuraError("Another Caesura process discarded this unfinished import; try again.")


def discard_staging(store: Store, staging_id: int) -> None:
    for table in metadata.sorted_tables:
        if "staging_id" in table.c:
            _delete_in_batches(store, table, table.c.staging_id == staging_id)
    with store.begin_write() as connection:
        connection.execute(delete(stagings).where(stagings.c.id == staging_id))


def _delete_in_batches(store: Store, table: Table, condition: ColumnElement[bool]) -> None:
    """Delete in batches, child rows first, so that no long cascade holds the write lock."""
    key = list(table.primary_key) or list(table.c)[:1]
    links = [
        link
        for other in metadata.sorted_tables
        for link in other.foreign_keys
        if link.ondelete == "CASCADE" and link.column.table is table
    ]
    while True:
        with store.begin_read() as connection:
            batch = connection.execute(select(*key).where(condition).limit(_DELETE_BATCH_SIZE)).all()
        if not batch:
            return
        ids = [row[0] for row in batch]
        for link in links:
            _delete_in_batches(store, link.parent.table, link.parent.in_(ids))
        in_batch = key[0].in_(ids) if len(key) == 1 else tuple_(*key).in_(batch)
        start_time = time.monotonic()
        with store.begin_write() as connection:
            connection.execute(delete(table).where(in_batch))
        # SQLite has no lock queue: let others write.
        time.sleep((time.monotonic() - start_time) / 2)
