"""The filled targets that were later edited, from which an edit distance is measured."""

import sqlite3
from collections.abc import Iterator

from tm.records.segment import Provenance, Segment
from tm.store.database import Connection, get_raw_connection
from tm.store.segment_rows import build_provenance
from tm.text.tagged import TaggedText

_COLUMNS = 'segment_id, target, origin, "match", system, aid'


def add_starting_text(database: sqlite3.Connection, segment: Segment) -> None:
    """Store the unedited target of `segment`."""
    provenance = segment.provenance
    values = segment.target.pack(), provenance.origin.value, provenance.match, provenance.system, provenance.aid.value
    database.execute(f"INSERT INTO starting_texts ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)", (segment.id, *values))


def iter_starting_texts(connection: Connection, project_id: int) -> Iterator[tuple[int, TaggedText, Provenance]]:
    """Yield each stored target of the project with its segment's id, oldest first."""
    query = (
        f"SELECT {_COLUMNS} FROM starting_texts WHERE segment_id IN"
        " (SELECT segments.id FROM segments JOIN documents ON documents.id = document_id WHERE project_id = ?)"
        " ORDER BY id"
    )
    for segment_id, target, *provenance in get_raw_connection(connection).execute(query, (project_id,)):
        yield segment_id, TaggedText.unpack(target), build_provenance(*provenance)
