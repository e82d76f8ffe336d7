"""A review as a table of errors, or as a page for the translator or the client."""

from dataclasses import dataclass
from pathlib import Path

from app.reports.html import write_page
from app.reports.table import Column, Table
from app.review.assessment import Review, load_review, load_review_config
from app.review.scoring import is_mark_intact
from app.review.specification import GROUP_BY_PARAMETER, Specification
from tm.errors import InputError
from tm.outputs import output_transaction
from tm.progress import Progress, ignore_progress
from tm.records.project import Project
from tm.records.review import ErrorMark
from tm.store.database import Connection, Store
from tm.store.output_identity import get_output_identity
from tm.store.projects import list_documents
from tm.store.review import load_grades
from tm.store.segments import get_segments, list_segment_ids
from tm.text.languages import LanguagePair

COLUMNS = (
    "id", "document", "segment", "class", "type", "severity", "points", "side", "start", "end",
    "marked", "source", "target", "changed_since", "comment", "reviewer", "blind",
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class MarkRow:
    mark: ErrorMark
    document: str
    number: int | None  # None once its segment has left the document.
    class_name: str
    points: float
    changed: bool  # The marked words are no longer there.
    languages: LanguagePair

    @property
    def record(self) -> dict[str, object]:
        mark = self.mark
        values = (
            mark.id, self.document, self.number, self.class_name, mark.type, mark.severity,
            self.points, mark.side.value, mark.start, mark.end, str(mark.span), str(mark.source),
            str(mark.target), self.changed, mark.comment, mark.reviewer, mark.blind,
        )  # fmt: skip
        return dict(zip(COLUMNS, values, strict=True))


def build_mark_rows(connection: Connection, project_id: int, review: Review) -> list[MarkRow]:
    """Return a row per mark, in text order."""
    numbers = {i: number for number, i in enumerate(list_segment_ids(connection, project_id), 1)}
    names = {d.id: d.name for d in list_documents(connection, project_id)}
    live_ids = {mark.id: review.live_segment_ids.get(mark.id, mark.segment_id) for mark in review.marks}
    segments = {s.id: s for s in get_segments(connection, set(live_ids.values()))}
    rows = []
    for mark in review.marks:
        segment = segments[live_ids[mark.id]]
        rows.append(
            MarkRow(
                mark,
                names.get(segment.document_id, ""),
                numbers.get(segment.id),
                review.typology.get_mark_type(mark.type).class_name,
                review.points.get(mark.id, 0),
                not is_mark_intact(mark, segment),
                segment.languages,
            )
        )
    return sorted(rows, key=lambda row: (row.number or len(numbers) + 1, row.mark.start))


def list_mark_rows(store: Store, project_id: int) -> list[MarkRow]:
    with store.begin_read() as connection:
        return build_mark_rows(connection, project_id, load_review(connection, project_id))


def export_review(store: Store, project: Project, path: Path, progress: Progress = ignore_progress) -> None:
    """Write CSV or HTML, depending on the suffix of `path`. Neither reveals target origins."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".html", ".htm"):
        raise InputError("the name must end in .html or .csv", None, str(path))
    with store.begin_read() as connection:
        review = load_review(connection, project.id)
        rows = build_mark_rows(connection, project.id, review)
        documents = list_documents(connection, project.id)
        specification = load_review_config(connection, project.id, Specification)
        grades = load_grades(connection, project.id)
    identity = get_output_identity(store, "projects", project.id, "review")
    if suffix == ".csv":
        table = Table("marks", "", list(map(Column, COLUMNS)), [tuple(row.record.values()) for row in rows])
        with output_transaction(identity):
            table.write_csv(path, encoding="utf-8-sig")
        return
    scores = [
        (d.name, review.score_segments(review.segment_ids_by_document[d.id]))
        for d in documents
        if d.id in review.segment_ids_by_document
    ]
    with output_transaction(identity):
        write_page(
            path,
            "review.html",
            project=project,
            review=review,
            scores=scores + ([("All", review.score)] if len(scores) > 1 else []),
            rows=rows,
            specification=specification,
            group_of=GROUP_BY_PARAMETER,
            grades_by_grader=grades,
        )
