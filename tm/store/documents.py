"""Queries on a project's single documents: their progress, and erasing one."""

from collections.abc import Collection

from sqlalchemy import case, func, select, update

from tm.records.project import Completion, Document, Task
from tm.records.segment import Status
from tm.store.database import Connection, Store, get_raw_connection
from tm.store.document_traces import delete_document_traces
from tm.store.erasure import clear_traces_after
from tm.store.erasure_records import record_erasure
from tm.store.projects import increment_revision
from tm.store.schema.projects import documents, segments
from tm.store.schema.units import units
from tm.store.staging import begin_staging, discard_staging, is_visible


def get_completions(connection: Connection, project_id: int, task: Task) -> dict[int, Completion]:
    """Return the completion by id of each document that has segments."""
    is_done = segments.c.locked | segments.c.status.in_([status.value for status in Status if task.is_done(status)])
    values = (1, segments.c.words, case((is_done, 1), else_=0), case((is_done, segments.c.words), else_=0))
    query = select(documents.c.id, *map(func.sum, values)).join_from(segments, documents).group_by(documents.c.id)
    query = query.where(documents.c.project_id == project_id, is_visible(documents), segments.c.successors.is_(None))
    return {document_id: Completion(*map(int, sums)) for document_id, *sums in connection.execute(query)}


def list_confirmed_unit_ids(connection: Connection, document_id: int) -> list[int]:
    """Return the ids of the units, in all memories, that confirming the document's segments stored."""
    segment_ids = select(segments.c.id).where(segments.c.document_id == document_id)
    return list(connection.scalars(select(units.c.id).where(units.c.segment_id.in_(segment_ids))))


def erase_document(store: Store, document: Document, retained_mt_keys: Collection[bytes]) -> None:
    """Erase `document` with its history, events and cached MT. See `delete_document_traces`."""
    with clear_traces_after(store):
        with store.begin_write() as connection:
            record_erasure(connection, documents, [document.id])
            delete_document_traces(get_raw_connection(connection), [document.id], retained_mt_keys)
            staging_id = begin_staging(connection)
            connection.execute(update(documents).where(documents.c.id == document.id).values(staging_id=staging_id))
            increment_revision(connection, document.project_id)
        discard_staging(store, staging_id)
