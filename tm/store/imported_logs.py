"""Erasing imported copies of recordings, in every project."""

from collections.abc import Collection

from sqlalchemy import select

from tm.records.project import LOG_FORMAT
from tm.store.database import Store
from tm.store.projects import erase_documents
from tm.store.schema.log import events, recordings
from tm.store.schema.projects import documents, segments
from tm.store.staging import erase_rows


def erase_imported_recordings(store: Store, uuids: Collection[str]) -> None:
    """Erase the recordings with these `uuids`, and the documents that their import created."""
    has_uuid = recordings.c.uuid.in_(uuids)
    with store.begin_read() as connection:
        recording_ids = connection.scalars(select(recordings.c.id).where(has_uuid)).all()
        segment_ids = select(events.c.segment_id).where(events.c.recording_id.in_(recording_ids))
        parent_ids = select(segments.c.document_id).where(segments.c.id.in_(segment_ids))
        document_ids = connection.scalars(
            select(documents.c.id).where(documents.c.id.in_(parent_ids), documents.c.format == LOG_FORMAT)
        ).all()
    # Documents go first: after an interruption, only the events could identify them.
    if document_ids:
        erase_documents(store, document_ids)
    if recording_ids:
        erase_rows(store, recordings, has_uuid)
