"""Preparing an export: finding error-level findings and proposing the output directory."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from pathlib import Path

from app.documents.document_writer import Failure
from app.documents.exporter import ExportError, ExportReadiness, export_project
from app.formats.registry import get_format
from app.formats.shards import MIN_PARALLEL_SHARDS, get_shard_index
from app.qa.finding import Finding, Severity
from app.qa.registry import EMPTY, REGEX
from resources import ROOT
from tm.progress import Progress, ignore_progress
from tm.records.project import LOG_FORMAT, Document
from tm.records.segment import Segment, Side
from tm.store.database import Connection, Store
from tm.store.projects import get_original_size, list_documents
from tm.store.segments import get_segment_numbers, has_more_segments
lazy from app.qa.runner import Checker
lazy from app.tasks.side_worker import SideWorker

# The checks that can report Severity.ERROR. The others, such as spelling, are slow.
ERROR_LEVEL_CHECKS = frozenset({EMPTY, "tags", "placeholders", "numbers", "icu", "length", REGEX})
_MIN_PARALLEL_SEGMENTS = 20_000  # Fewer are checked before a process has started.


def find_export_errors(
    store: Store, project_id: int, progress: Progress = ignore_progress, document_ids: Collection[int] = ()
) -> list[ExportError]:
    """Return the missing tags and error-level findings that are not ignored, by segment.

    If `document_ids` is not empty, return only those in these documents.
    """
    findings = Checker(store, project_id).check_all(progress, ERROR_LEVEL_CHECKS, document_ids=document_ids)
    with store.begin_read() as connection:
        numbers = get_segment_numbers(connection, project_id) if findings else {}
    return [
        ExportError(finding.segment_id, numbers[finding.segment_id], finding.message)
        for finding in findings
        if _should_block_export(finding) and finding.segment_id in numbers
    ]


def export_and_check(
    store: Store,
    project_id: int,
    output_directory: Path,
    replace_originals: bool,
    progress: Progress,
    document_ids: Collection[int],
    allow_formula_changes: bool = False,
) -> tuple[list[Path], ExportReadiness, list[ExportError]]:
    """Return the results of `export_project` and `find_export_errors`. A large project is checked on another core.

    With `allow_formula_changes`, the errors include the targets that may change a formula's result.
    """
    with store.begin_read() as connection:
        is_large = has_more_segments(connection, project_id, _MIN_PARALLEL_SEGMENTS, document_ids)
        documents = [d for d in list_documents(connection, project_id) if not document_ids or d.id in document_ids]
        uses_all_cores = all(_is_written_in_parallel(connection, document) for document in documents)
    errors: list[ExportError] = []
    export = partial(
        export_project, store, project_id, output_directory, replace_originals, progress, document_ids,
        on_formula_change=errors.append if allow_formula_changes else None,
    )  # fmt: skip
    if uses_all_cores:  # Each core checks the segments that it has loaded.
        return *export(create_check=partial(_create_check, store, project_id), on_failed_check=errors.append), errors
    with SideWorker(is_large, __name__) as worker:
        get_errors = worker.submit(partial(find_export_errors, store, project_id, document_ids=document_ids))
        return *export(before_commit=lambda: errors.extend(get_errors(lambda done, total: progress(1, 1)))), errors


def _is_written_in_parallel(connection: Connection, document: Document) -> bool:
    if document.format == LOG_FORMAT or not get_format(document.format).divide:
        return False
    return get_shard_index(get_original_size(connection, document.id)) >= MIN_PARALLEL_SHARDS


def _create_check(
    store: Store, project_id: int, connection: Connection
) -> Callable[[Sequence[Segment]], list[Failure]]:
    check = Checker(store, project_id).bind_checks(connection, ERROR_LEVEL_CHECKS)
    return lambda members: [(f.segment_id, f.message) for f in check(members) if _should_block_export(f)]


def _should_block_export(finding: Finding) -> bool:
    # A missing tag that leaves the file valid is only a warning, located in the source.
    is_missing_tag = finding.check == "tags" and finding.side is Side.SOURCE
    return (is_missing_tag or finding.severity is Severity.ERROR) and not finding.ignored


def propose_export_directory(documents: Iterable[Document], segments: Iterable[Segment], default_parent: Path) -> Path:
    """Return a directory named for the target languages of `segments`, beside the first original if possible."""
    languages = dict.fromkeys([segment.languages.target for segment in segments])
    parents = (Path(document.path).parent for document in documents if document.path)
    parent = next((p for p in parents if p.is_dir() and not p.is_relative_to(ROOT)), default_parent)
    return parent / (re.sub(r"[^\w+-]", "-", "+".join(languages)) or "translated")
