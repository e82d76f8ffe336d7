"""Queries on error marks, a project's review configuration and rubric verdicts."""

import json
from collections.abc import Collection, Mapping
from dataclasses import fields, replace
from typing import Any

from sqlalchemy import Select, delete, func, insert, select, update

from tm.records.review import ErrorMark, ScoredSegment
from tm.records.segment import Side, Status
from tm.store.database import Connection
from tm.store.erasure_records import record_erasure
from tm.store.schema.projects import documents, segments
from tm.store.schema.review import error_marks, review_configs, rubric_verdicts
from tm.store.staging import is_visible


def save_mark(connection: Connection, mark: ErrorMark) -> ErrorMark:
    """Add a mark, or change the one that has its id."""
    row = {field.name: getattr(mark, field.name) for field in fields(mark) if field.name != "id"}
    if not mark.id:
        return replace(mark, id=connection.execute(insert(error_marks), row).lastrowid)
    connection.execute(update(error_marks).where(error_marks.c.id == mark.id), row)
    return mark


def delete_mark(connection: Connection, mark_id: int) -> None:
    record_erasure(connection, error_marks, [mark_id])
    connection.execute(delete(error_marks).where(error_marks.c.id == mark_id))


def list_project_marks(connection: Connection, project_id: int) -> list[ErrorMark]:
    """Return the project's marks on live and retired segments, oldest first."""
    query = select(error_marks).join_from(error_marks, segments).join_from(segments, documents)
    return _query_marks(connection, query.where(documents.c.project_id == project_id))


def list_segment_marks(connection: Connection, segment_id: int) -> list[ErrorMark]:
    return _query_marks(connection, select(error_marks).where(error_marks.c.segment_id == segment_id))


def _query_marks(connection: Connection, query: Select[Any]) -> list[ErrorMark]:
    rows = connection.execute(query.order_by(error_marks.c.id))
    return [ErrorMark(**{**row._mapping, "side": Side(row.side)}) for row in rows]


def list_reviewed_segments(
    connection: Connection, project_id: int, marked_ids: Collection[int], all_read: bool
) -> list[ScoredSegment]:
    """Return the live reviewed, rejected or marked segments; with `all_read`, all translated too."""
    columns = segments.c
    reviewed = columns.touched & (columns.status == Status.REVIEWED.value)
    rejected = columns.touched & (columns.status == Status.REJECTED.value)
    ids = func.json_each(json.dumps(list(marked_ids))).table_valued("value")
    is_read = reviewed | rejected | columns.id.in_(select(ids.c.value))
    if all_read:
        is_read |= (columns.status != Status.UNTRANSLATED.value) & (func.length(columns.target) > 0)
    query = select(columns.id, columns.document_id, columns.words, reviewed).join_from(segments, documents)
    live = documents.c.project_id == project_id, columns.successors.is_(None), is_visible(documents)
    return [ScoredSegment(*row) for row in connection.execute(query.where(*live, is_read))]


def load_review_config(connection: Connection, project_id: int, kind: str) -> Any:
    conditions = review_configs.c.project_id == project_id, review_configs.c.kind == kind
    return connection.scalar(select(review_configs.c.body).where(*conditions))


def save_review_config(connection: Connection, project_id: int, kind: str, body: Mapping[str, Any] | None) -> None:
    conditions = review_configs.c.project_id == project_id, review_configs.c.kind == kind
    connection.execute(delete(review_configs).where(*conditions))
    if body is not None:
        row = {"project_id": project_id, "kind": kind, "body": body}
        connection.execute(insert(review_configs), row)


def load_grades(connection: Connection, project_id: int) -> dict[str, dict[tuple[str, str], bool]]:
    """Return the rubric verdicts by grader, then by parameter and directive."""
    query = select(rubric_verdicts).where(rubric_verdicts.c.project_id == project_id)
    verdicts: dict[str, dict[tuple[str, str], bool]] = {}
    for row in connection.execute(query.order_by(rubric_verdicts.c.grader)):
        verdicts.setdefault(row.grader, {})[row.parameter, row.directive] = row.met
    return verdicts


def set_grades(connection: Connection, project_id: int, grader: str, verdicts: Mapping[tuple[str, str], bool]) -> None:
    conditions = rubric_verdicts.c.project_id == project_id, rubric_verdicts.c.grader == grader
    connection.execute(delete(rubric_verdicts).where(*conditions))
    key_values = {"project_id": project_id, "grader": grader}
    for (parameter, directive), met in verdicts.items():
        row = key_values | {"parameter": parameter, "directive": directive, "met": met}
        connection.execute(insert(rubric_verdicts), row)
