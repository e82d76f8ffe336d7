"""Exporting a project's documents. Each file is read back and verified before it is renamed."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import astuple, dataclass
from functools import cache, partial
from pathlib import Path
from typing import override

from app.documents.document_writer import DocumentWriter, Failure, WriteJob
from app.documents.heading_links import find_linked_ids
from app.formats.registry import get_format
from tm.errors import CaesuraError, add_path_to_errors
from tm.limits import describe_long_target, is_target_too_long
from tm.outputs import Approval, approve_replacement, output_transaction
from tm.progress import Progress, ignore_progress, scale_progress
from tm.records.project import LOG_FORMAT, Document, ProjectSettings, Task
from tm.records.segment import Segment, Status
from tm.store import projects, segments
from tm.store.database import Connection, Store
from tm.store.output_identity import get_output_identity
from tm.store.settings import load_settings
from tm.text.plurals import format_count

# Picklable. Returns a function that checks consecutive segments in the read transaction that it receives.
type CheckFactory = Callable[[Connection], Callable[[Sequence[Segment]], list[Failure]]]


@dataclass(frozen=True, slots=True)
class ExportReadiness:
    """Counts of unfinished segments, shown before delivery. Locked segments count as finished."""

    segments: int = 0
    empty: int = 0
    unconfirmed: int = 0  # Excludes the empty segments.
    auto_filled: int = 0  # Of the unconfirmed: filled by Caesura and never edited.

    @property
    def is_ready(self) -> bool:
        return not (self.empty or self.unconfirmed)

    def __add__(self, other: ExportReadiness) -> ExportReadiness:
        return ExportReadiness(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    @override
    def __str__(self) -> str:
        if self.is_ready:
            return f"{format_count(self.segments, 'segment')}: none is empty or unconfirmed."
        return (
            f"{format_count(self.segments, 'segment')}: {self.empty:,} empty and "
            f"{self.unconfirmed:,} "
            f"unconfirmed, {self.auto_filled:,} of those machine-filled and untouched."
        )


@dataclass(frozen=True, slots=True)
class ExportError:
    segment_id: int
    number: int
    cause: str
    is_formula_change: bool = False  # The file would be valid, so the user may accept it.


class ExportStoppedError(CaesuraError):
    """Some targets would make a file invalid or change a formula's result. No file was written."""

    def __init__(self, errors: Sequence[ExportError]) -> None:
        super().__init__(errors)
        self.errors = errors

    @property
    def has_only_formula_changes(self) -> bool:
        return all(error.is_formula_change for error in self.errors)

    @override
    def __str__(self) -> str:
        details = "; ".join(f"segment {error.number}: {error.cause}" for error in self.errors)
        if self.has_only_formula_changes:
            return (
                f"Nothing was exported, because targets may change the results of formulas ({details}); change those "
                "targets, or pass --allow-formula-changes to accept the new results."
            )
        return f"Nothing was exported, because targets would make the file invalid ({details})."


def ignore_formula_change(error: ExportError) -> None:
    """As `on_formula_change` of `export_project`, accepts each change without reporting it."""


def count_unfinished_segments(all_segments: Sequence[Segment], task: Task = Task.TRANSLATE) -> ExportReadiness:
    pending_statuses = [status for status in Status if not task.is_done(status)]
    pending = [s for s in all_segments if s.source.parts and s.status in pending_statuses and not s.locked]
    drafts = [s for s in pending if not s.is_empty]
    unedited_origins = Counter(s.provenance.origin for s in drafts if not s.edited)
    auto_filled_count = sum(count for origin, count in unedited_origins.items() if origin.is_automatic)
    return ExportReadiness(len(all_segments), len(pending) - len(drafts), len(drafts), auto_filled_count)


def export_project(
    store: Store,
    project_id: int,
    output_directory: Path,
    replace_originals: bool = False,
    progress: Progress = ignore_progress,
    document_ids: Collection[int] = (),
    before_commit: Callable[[], object] = lambda: None,
    on_formula_change: Callable[[ExportError], object] | None = None,
    create_check: CheckFactory | None = None,
    on_failed_check: Callable[[ExportError], object] = lambda error: None,
) -> tuple[list[Path], ExportReadiness]:
    """Write all of the documents, or none of them. If `document_ids` is not empty, write only those.

    `before_commit` is called when all files are verified. If it raises, none is kept. A target that may change a
    formula's result stops the export, unless `on_formula_change` is given to receive it. The errors that
    `create_check` finds go to `on_failed_check`, and do not stop the export.
    """
    identity = get_output_identity(store, "projects", project_id, "documents")
    with store.begin_read() as connection, ExitStack() as stack:
        documents = projects.list_documents(connection, project_id)
        documents = [document for document in documents if document.format != LOG_FORMAT]
        names = _get_export_names(documents)
        linked_ids = find_linked_ids(connection, documents)
        documents = [document for document in documents if not document_ids or document.id in document_ids]
        if not documents:
            raise CaesuraError("The project has no documents; a log has an export of its own.")
        paths = [output_directory / names[document.id] for document in documents]
        if replace_originals:
            stack.enter_context(approve_replacement(_approve_originals(documents, paths)))
        transaction = stack.enter_context(output_transaction(identity, paths))
        task = load_settings(connection, ProjectSettings, project_id).task
        comments = segments.load_comments(connection, project_id)
        readiness, errors = ExportReadiness(), list[ExportError]()
        get_numbers = cache(partial(segments.get_segment_numbers, connection, project_id))
        create_summariser = partial(_create_summariser, task, create_check)
        for index, (document, path) in enumerate(zip(documents, paths, strict=True)):
            document_progress = scale_progress(progress, index, len(documents))
            document_progress(0, 1)
            heading_ids = linked_ids.get(document.id, ())
            job = WriteJob(store, document, comments, heading_ids, on_formula_change is not None, create_summariser)
            with add_path_to_errors(path):
                result = DocumentWriter(job, connection).write_file(transaction, path, document_progress)
            errors += (ExportError(id_, get_numbers()[id_], cause) for id_, cause in result.failures)
            for id_, cause in result.formula_changes:
                (on_formula_change or errors.append)(ExportError(id_, get_numbers()[id_], cause, True))
            for counts, failed_checks in result.summaries:
                readiness += counts
                for id_, cause in failed_checks:
                    on_failed_check(ExportError(id_, get_numbers()[id_], cause))
        if errors:
            raise ExportStoppedError(errors)
        before_commit()
    return paths, readiness


def _create_summariser(
    task: Task, create_check: CheckFactory | None, connection: Connection
) -> Callable[[Sequence[Segment]], tuple[ExportReadiness, list[Failure]]]:
    check = create_check(connection) if create_check else None
    return lambda members: (count_unfinished_segments(members, task), check(members) if check else [])


def _get_export_names(documents: Sequence[Document]) -> dict[int, str]:
    """Return the file names by document id. Beside `a.docx`, `a.pdf` is exported as `a.pdf.docx`."""
    names = {document.id: get_format(document.format).get_export_name(document.name) for document in documents}
    name_counts = Counter(name.casefold() for name in names.values())
    for document in documents:
        if name_counts[names[document.id].casefold()] > 1:
            names[document.id] = document.name + get_format(document.format).exported_suffix
    return names


def find_long_targets(lengths: Iterable[tuple[Segment, int]], numbers: Mapping[int, int]) -> list[ExportError]:
    """Return an error for each segment whose length in `lengths` is over the segment limit.

    `numbers` maps segment ids to segment numbers.
    """
    long_lengths = {segment.id: length for segment, length in lengths if is_target_too_long(length)}
    return [
        ExportError(segment_id, numbers[segment_id], describe_long_target(length))
        for segment_id, length in long_lengths.items()
    ]


def _approve_originals(documents: Sequence[Document], paths: Sequence[Path]) -> Approval:
    originals = {Path(document.path).resolve() for document in documents if document.path}
    return Approval.for_paths(path for path in paths if path.resolve() in originals)
