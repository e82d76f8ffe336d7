"""A reviser's report: what differs from the imported targets, with the comments."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from app.reports.html import write_page
from tm.outputs import output_transaction
from tm.progress import Progress, ignore_progress
from tm.records.project import Project
from tm.records.segment import Comment, Note, NoteKind, Segment
from tm.store.database import Store
from tm.store.output_identity import get_output_identity
from tm.store.projects import list_documents
from tm.store.segments import iter_project_segments, load_comments
from tm.text.edits import DiffKind, annotate_edits, diff_words
from tm.text.tagged import TaggedText


@dataclass(frozen=True, slots=True)
class _ChangeRow:
    number: int
    segment: Segment
    pieces: Sequence[tuple[TaggedText, DiffKind]]
    comments: Sequence[Comment | Note]


def write_change_report(store: Store, project: Project, path: Path, progress: Progress = ignore_progress) -> int:
    """Write the report as HTML, and return how many segments have changed."""
    with store.begin_read() as connection:
        documents = list_documents(connection, project.id)
        comments = load_comments(connection, project.id)
        segments = list(iter_project_segments(connection, project.id))
    rows: dict[int, list[_ChangeRow]] = {document.id: [] for document in documents}
    changed_count = 0
    for number, segment in enumerate(segments, 1):
        progress(number, len(segments))
        is_changed = segment.target != segment.imported
        changed_count += is_changed
        if is_changed or segment.id in comments:
            pieces = annotate_edits(segment.imported, diff_words(segment.imported, segment.target))
            notes = [note for note in segment.remarks.notes if note.kind is NoteKind.COMMENT]
            remarks: list[Comment | Note] = [*notes, *comments.get(segment.id, ())]
            rows[segment.document_id].append(_ChangeRow(number, segment, pieces, remarks))
    sections = [(document.name, rows[document.id]) for document in documents if rows[document.id]]
    with output_transaction(get_output_identity(store, "projects", project.id, "changes")):
        write_page(
            path, "changes.html", project=project.name, documents=sections, changed=changed_count, total=len(segments)
        )
    return changed_count
