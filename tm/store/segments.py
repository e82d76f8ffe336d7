"""Queries on segments, their history and their comments. Targets change in `tm.store.changes`."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import batched, chain, starmap

from sqlalchemy import ColumnElement, bindparam, case, delete, func, select, update

from tm.records.segment import Comment, Segment, Status, TargetVersion
from tm.store.database import Connection, get_raw_connection
from tm.store.erasure_records import record_erasure
from tm.store.projects import increment_revision, list_documents
from tm.store.schema.projects import comments, documents, segments, versions
from tm.store.segment_rows import (
    COLUMNS,
    FIXED_COLUMNS,
    SELECTED_COLUMNS,
    STATE_COLUMNS,
    SegmentRow,
    build_provenance,
    from_row,
    to_row,
)
from tm.store.staging import is_visible
from tm.text.languages import LanguagePair

_IN_ORDER = 'WHERE document_id = ? AND successors IS NULL ORDER BY position, "offset"'
_ROWS_PER_INSERT = 100
_LIVE = segments.c.successors.is_(None)


@dataclass(frozen=True, slots=True)
class SegmentCounts:
    segments: int = 0
    words: int = 0
    confirmed_segments: int = 0
    confirmed_words: int = 0


def add_segments(connection: Connection, new_segments: Sequence[Segment]) -> list[int]:
    """Insert `new_segments`, ignoring their `id`, and return the assigned ids."""
    return list(add_rows(connection, list(map(to_row, new_segments))))


def add_rows(connection: Connection, rows: Sequence[SegmentRow]) -> range:
    """Insert `rows` and return the assigned ids."""
    placeholders = f"({', '.join('?' * (len(FIXED_COLUMNS) + len(STATE_COLUMNS)))})"
    database = get_raw_connection(connection)
    for batch in batched(rows, _ROWS_PER_INSERT, strict=False):
        statement = f"INSERT INTO segments ({COLUMNS}) VALUES {', '.join([placeholders] * len(batch))}"
        database.execute(statement, tuple(chain.from_iterable(batch)))
    (last_id,) = database.execute("SELECT last_insert_rowid()").fetchone()
    return range(last_id - len(rows) + 1, last_id + 1)


def iter_document_segments(connection: Connection, document_id: int) -> Iterator[Segment]:
    query = f"SELECT {SELECTED_COLUMNS} FROM segments {_IN_ORDER}"
    return map(from_row, get_raw_connection(connection).execute(query, (document_id,)))


def list_positioned_keys(connection: Connection, document_id: int) -> tuple[list[int], list[str]]:
    """Return the anchor position and the key of each live segment, in order."""
    query = f'SELECT json_group_array(position), json_group_array("key") FROM (SELECT * FROM segments {_IN_ORDER})'
    positions, keys = get_raw_connection(connection).execute(query, (document_id,)).fetchall()[0]
    return json.loads(positions), json.loads(keys)


def list_segments_between(connection: Connection, document_id: int, first: int, last: int) -> list[Segment]:
    """Return the live segments whose anchor positions are from `first` to `last` inclusive, in order."""
    condition = _IN_ORDER.replace("WHERE", "WHERE position BETWEEN ? AND ? AND")
    query = f"SELECT {SELECTED_COLUMNS} FROM segments {condition}"
    return list(map(from_row, get_raw_connection(connection).execute(query, (first, last, document_id))))


def is_document_edited(connection: Connection, document_id: int) -> bool:
    """Return whether a live segment of the document is touched or has a comment."""
    is_edited = segments.c.touched | segments.c.id.in_(select(comments.c.segment_id))
    query = select(segments.c.id).where(segments.c.document_id == document_id, _LIVE, is_edited)
    return connection.scalar(query.limit(1)) is not None


def iter_project_segments(
    connection: Connection, project_id: int, document_ids: Collection[int] = ()
) -> Iterator[Segment]:
    """Yield the live segments of `document_ids`, by default of all documents, in order.

    A segment's number is its 1-based index among all.
    """
    for document in list_documents(connection, project_id):
        if not document_ids or document.id in document_ids:
            yield from iter_document_segments(connection, document.id)


def list_segment_ids(connection: Connection, project_id: int) -> list[int]:
    """Return the segment ids in the order of `iter_project_segments`."""
    # One row is twice as fast as one per id. An aggregate reads an ordered subquery in its order.
    query = f"SELECT json_group_array(id) FROM (SELECT id FROM segments {_IN_ORDER})"
    return [
        *json.loads(get_raw_connection(connection).execute(query, (document.id,)).fetchall()[0][0])
        for document in list_documents(connection, project_id)
    ]


def get_segment_numbers(connection: Connection, project_id: int) -> dict[int, int]:
    """Return the 1-based number of each live segment, by id."""
    return {segment_id: number for number, segment_id in enumerate(list_segment_ids(connection, project_id), 1)}


def get_segments(connection: Connection, ids: Collection[int]) -> list[Segment]:
    """Return the live or retired segments with `ids`, in id order."""
    query = f"SELECT {SELECTED_COLUMNS} FROM segments WHERE id IN (SELECT value FROM json_each(?))"
    return list(map(from_row, get_raw_connection(connection).execute(query, (json.dumps(list(ids)),))))


def list_changed_ids(connection: Connection, project_id: int, revision: int) -> list[int]:
    # SQLite uses the partial index only if the query repeats its condition, `revision > 0`.
    query = (
        "SELECT id FROM segments WHERE revision > ? AND revision > 0"
        " AND +document_id IN (SELECT id FROM documents WHERE project_id = ?)"
    )
    return [row[0] for row in get_raw_connection(connection).execute(query, (revision, project_id))]


def load_successors(connection: Connection, project_id: int) -> dict[int, list[int]]:
    """Map each retired segment's id to the ids of the segments that replaced it."""
    query = select(segments.c.id, segments.c.successors).join(documents)
    rows = connection.execute(query.where(documents.c.project_id == project_id, ~_LIVE))
    return {row.id: row.successors for row in rows}


def set_successors(connection: Connection, project_id: int, successors: Mapping[int, Sequence[int] | None]) -> None:
    """Retire each segment in `successors`; a value of None makes it live again."""
    revision = increment_revision(connection, project_id)
    if successors:
        connection.execute(
            update(segments).where(segments.c.id == bindparam("own")).values(revision=revision),
            [{"own": segment_id, "successors": ids} for segment_id, ids in successors.items()],
        )


def get_unlogged_ids(connection: Connection, project_id: int) -> set[int]:
    """Return the ids of the segments whose target has changed since it was last logged."""
    query = select(segments.c.id).join(documents).where(documents.c.project_id == project_id)
    return set(connection.scalars(query.where(segments.c.unlogged)))


def list_language_pairs(connection: Connection, project_id: int) -> list[LanguagePair]:
    """Return the project's language pairs in order of first appearance."""
    pair = segments.c.source_language, segments.c.target_language
    query = select(*pair).join(documents).where(documents.c.project_id == project_id)
    query = query.where(is_visible(documents)).group_by(*pair).order_by(func.min(segments.c.id))
    return [LanguagePair(*row) for row in connection.execute(query)]


def count_segments(connection: Connection, project_id: int, document_ids: Collection[int] = ()) -> SegmentCounts:
    """Count the live segments of `document_ids`, by default of all documents."""
    is_confirmed = segments.c.status.in_([status.value for status in Status if status.is_confirmed])
    sums = (1, segments.c.words, case((is_confirmed, 1), else_=0), case((is_confirmed, segments.c.words), else_=0))
    query = select(*(func.coalesce(func.sum(value), 0) for value in sums))
    query = query.join_from(segments, documents).where(_filter_documents(project_id, document_ids))
    return SegmentCounts(*map(int, connection.execute(query.where(_LIVE, is_visible(documents))).one()))


def has_more_segments(connection: Connection, project_id: int, count: int, document_ids: Collection[int] = ()) -> bool:
    """Return whether the project, or its `document_ids`, has over `count` live segments, without counting all."""
    query = select(segments.c.id).join(documents).where(_filter_documents(project_id, document_ids), _LIVE)
    return connection.scalar(query.offset(count).limit(1)) is not None


def _filter_documents(project_id: int, document_ids: Collection[int]) -> ColumnElement[bool]:
    is_in_project = documents.c.project_id == project_id
    return is_in_project & documents.c.id.in_(document_ids) if document_ids else is_in_project


def list_versions(connection: Connection, segment_id: int) -> list[TargetVersion]:
    """Return the segment's earlier targets, latest first."""
    query = select(versions).where(versions.c.segment_id == segment_id)
    return [
        TargetVersion(
            row.time, row.target, Status(row.status), build_provenance(row.origin, row.match, row.system, row.aid)
        )
        for row in connection.execute(query.order_by(versions.c.id.desc()))
    ]


def add_comment(connection: Connection, comment: Comment) -> Comment:
    cursor = get_raw_connection(connection).execute(
        "INSERT INTO comments (segment_id, time, author, text) VALUES (?, ?, ?, ?)",
        (comment.segment_id, comment.time, comment.author, comment.text),
    )
    return replace(comment, id=cursor.lastrowid or 0)


def delete_comment(connection: Connection, comment_id: int) -> None:
    record_erasure(connection, comments, [comment_id])
    connection.execute(delete(comments).where(comments.c.id == comment_id))


def move_comments(connection: Connection, from_ids: Collection[int], to_id: int) -> None:
    statement = update(comments).where(comments.c.segment_id.in_(from_ids))
    connection.execute(statement.values(segment_id=to_id))


def load_comments(connection: Connection, project_id: int) -> dict[int, list[Comment]]:
    """Return the comments created in Caesura by segment id, oldest first."""
    # A join would scan every segment instead of the few comments.
    query = (
        "SELECT segment_id, time, author, text, id FROM comments WHERE ? = (SELECT project_id FROM segments"
        " JOIN documents ON documents.id = document_id WHERE segments.id = comments.segment_id) ORDER BY id"
    )
    by_segment: dict[int, list[Comment]] = {}
    for comment in starmap(Comment, get_raw_connection(connection).execute(query, (project_id,))):
        by_segment.setdefault(comment.segment_id, []).append(comment)
    return by_segment
