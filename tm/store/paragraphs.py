"""Queries on the segments that share a paragraph or XLIFF unit."""

from contextlib import closing
from itertools import takewhile

from tm.records.segment import Segment
from tm.store.database import Connection, get_raw_connection
from tm.store.segment_rows import SELECTED_COLUMNS, from_row


def get_paragraph_key(segment: Segment) -> tuple[int, str]:
    """Return a key that is equal for all segments of one paragraph."""
    return segment.document_id, segment.anchor.paragraph or segment.anchor.key


def get_paragraph_segments(connection: Connection, segment: Segment) -> list[Segment]:
    """Return the live segments in the paragraph of `segment`, in no particular order."""
    key = get_paragraph_key(segment)
    segments: list[Segment] = []
    # A paragraph is contiguous, so scan the index in both directions until the key changes.
    for operator, direction in (("<", "DESC"), (">=", "ASC")):
        query = (
            f"SELECT {SELECTED_COLUMNS} FROM segments WHERE document_id = ? AND successors IS NULL"
            f" AND position {operator} ? ORDER BY position {direction}"
        )
        parameters = segment.document_id, segment.anchor.position
        with closing(get_raw_connection(connection).execute(query, parameters)) as rows:
            segments += takewhile(lambda other: get_paragraph_key(other) == key, map(from_row, rows))
    return segments
