"""Updating a document to a new version of its file, atomically."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import batched
from pathlib import Path, PurePosixPath
from typing import override

from app.documents.splitting import create_segmentation
from app.documents.update.plan import UpdatePlan, plan_update
from app.formats.base import Format, Passage
from app.formats.conversion import is_original_of
from app.formats.passages import passage_to_segment
from app.formats.registry import detect_format, get_format
from app.formats.segmenter import SegmentationConfig, resolve_languages
from app.nlp.sentences import validate_srx
from app.recording.recorder import Recorder
from tm.errors import CaesuraError, InputError, add_path_to_errors
from tm.files import read_file
from tm.limits import check_segment_length
from tm.progress import Progress, ignore_progress
from tm.records.change import SegmentChange
from tm.records.event import ChangeCause
from tm.records.project import LOG_FORMAT, Document
from tm.records.segment import Segment
from tm.store import changes, projects, segments, versions
from tm.store.database import Store
from tm.text.languages import LanguagePair

_SEGMENT_BATCH_SIZE = 1000


@dataclass(frozen=True, slots=True)
class UpdateSummary:
    """The effect of an update on a document. All counts but `words` are of segments."""

    document: str
    retained: int = 0
    changed: int = 0  # Retired in favour of a successor.
    removed: int = 0
    added: int = 0  # New, and not a successor.
    words: int = 0  # In successors and added segments.
    retired_translations: int = 0
    retranslated: int = 0  # Kept, but with the new file's target in place of another.
    warnings: tuple[str, ...] = ()  # A clause for each part of the new file that was not read.

    @override
    def __str__(self) -> str:
        text = (
            f"{self.document}: segments unchanged {self.retained:,}, changed {self.changed:,}, "
            f"removed {self.removed:,}, new {self.added:,}; words to do {self.words:,}."
        )
        if self.retired_translations:
            text += f" Of the changed and removed, {self.retired_translations:,} had a translation."
        if self.retranslated:
            text += f" Of the unchanged, {self.retranslated:,} take the new file's translation."
        return text + "".join([f" Warning: {warning}." for warning in self.warnings])


def list_updatable_documents(documents: Sequence[Document]) -> list[Document]:
    return [document for document in documents if document.format != LOG_FORMAT]


def select_document(documents: Sequence[Document], path: Path, name: str = "") -> Document:
    """Return the document called `name`, else the one named like `path`, else the only one."""
    documents = list_updatable_documents(documents)
    requested = name or path.name
    matches = [d for d in documents if d.name == requested]
    matches = matches or [d for d in documents if PurePosixPath(d.name).name == requested]
    matches = matches if matches or name else documents
    if len(matches) == 1:
        return matches[0]
    if not documents:
        raise CaesuraError("The project has no documents.")
    names = ", ".join(f"“{document.name}”" for document in documents)
    raise CaesuraError(f"Say with --document which of these “{path.name}” replaces: {names}.")


def update_document(
    store: Store,
    document: Document,
    path: Path,
    apply: bool = True,
    split: bool = True,
    srx: Path | None = None,
    progress: Progress = ignore_progress,
    encoding: str = "",
) -> UpdateSummary:
    """Update `document` from `path`. If `apply` is False, only return the summary.

    `encoding` is that of the new file. It does not default to the old version's, in which a UTF-8
    file would decode to wrong characters without an error.
    """
    with store.begin_read() as connection:
        changes.check_writable(connection, [document.id])
    data, format = read_file(path), get_format(document.format)
    if encoding and not format.is_text:
        cause = f"an encoding can be selected for text files only, not for {format.title}"
        raise InputError(cause, None, str(path))
    splitting = _create_splitting(store, document, srx) if split else None
    with store.begin_read() as connection:
        stamp = versions.get_document_revision(connection, document.id)
        original = projects.load_original(connection, document.id)
        old = list(segments.iter_document_segments(connection, document.id))
        retired_ids = segments.load_successors(connection, document.project_id)
        retired = segments.get_segments(connection, retired_ids)
    if is_original_of(original, data) and encoding in ("", document.read_options.encoding):
        return UpdateSummary(document.name, len(old))
    read_options = replace(document.read_options, encoding=encoding)

    @cache
    def get_old_passages() -> dict[str, Passage]:
        passages = format.with_options(document.read_options).read(original, document.languages)
        return {passage.key: passage for passage in passages}

    progress(1, 10)
    with add_path_to_errors(path):
        if (actual := detect_format(path.name, data)) is not format:
            raise InputError(f"its format is {actual.title}, but the document's is {format.title}")
        conversion = format.prepare_original(data)
        data = conversion.data
        languages = {segment.languages for segment in old}
        new = list(_read_passages(data, format.with_options(read_options), document, languages))
        if not new:
            raise InputError("it has nothing to translate")
        progress(4, 10)
        plan = plan_update(old, retired, get_old_passages, new, format, splitting)
        for segment in plan.new:
            check_segment_length(max(len(segment.source), len(segment.target)))
    progress(7, 10)
    if apply:
        updated_document = replace(document, path=str(path.absolute()), read_options=read_options)
        _store_plan(store, updated_document, data, plan, stamp, progress)
    return replace(_summarise_plan(document, plan), warnings=conversion.warnings)


def _create_splitting(store: Store, document: Document, srx: Path | None) -> SegmentationConfig:
    rules = None
    if srx:
        with add_path_to_errors(srx):
            validate_srx(rules := read_file(srx))
    return create_segmentation(store, document.project_id, rules)


def _read_passages(
    data: bytes, format: Format, document: Document, old_pairs: set[LanguagePair]
) -> Iterator[tuple[Passage, Segment]]:
    default = next(iter(old_pairs)) if len(old_pairs) == 1 else document.languages
    pairs: dict[LanguagePair, LanguagePair] = {}
    for position, passage in enumerate(format.read(data, document.languages)):
        if (declared := passage.languages) not in pairs:
            # A language that the file does not declare defaults to the document's.
            merged = LanguagePair(declared.source or default.source, declared.target or default.target)
            pairs[declared] = resolve_languages(replace(passage, languages=merged), document.languages)
        yield passage, passage_to_segment(passage, document.id, position, pairs[declared])
    if old_pairs and pairs and old_pairs.isdisjoint(pairs.values()):
        actual, expected = (", ".join(sorted(map(str, group))) for group in (pairs.values(), old_pairs))
        raise InputError(f"its languages are {actual}, but the document's are {expected}")


def _store_plan(
    store: Store, document: Document, data: bytes, plan: UpdatePlan, stamp: int, progress: Progress
) -> None:
    with store.begin_read() as connection:
        recorder = Recorder.for_project(connection, document.project_id, "update")
    moves = versions.SegmentUpdates(plan.retained)
    updates = [_build_change(recorder, *pair) for pair in plan.retained if _get_state(pair[0]) != _get_state(pair[1])]
    with versions.open_temporary_staging(store) as staging_id:
        staged_id = projects.add_document(store, document, data, staging_id)
        ids: list[int] = []
        for new_segments in batched(plan.new, _SEGMENT_BATCH_SIZE, strict=False):
            batch = [replace(s, document_id=staged_id) for s in new_segments]
            timestamp = recorder.time_if_active
            with store.begin_write() as connection:
                ids += changes.create_segments(
                    connection, recorder.recording, batch, ChangeCause.FILE, timestamp, staging_id
                )
            progress(7 * len(plan.new) + 2 * len(ids), 10 * len(plan.new))
        successors = {old.id: [ids[index] for index in indexes] for old, indexes in plan.retired}
        with store.begin_write() as connection:
            document_ids = {d.id for d in projects.list_documents(connection, document.project_id)}
            if document.id not in document_ids or versions.get_document_revision(connection, document.id) != stamp:
                raise CaesuraError(
                    f"“{document.name}” was edited during the update, so nothing was changed; try again."
                )
            versions.swap_document_version(connection, document, staged_id, staging_id, moves, successors)
            changes.commit_changes(connection, recorder.recording, updates)


def _get_state(segment: Segment) -> tuple[object, ...]:
    return (
        segment.target.parts,
        segment.status,
        segment.locked,
        segment.provenance,
        segment.edited,
        segment.tracked_runs,
    )


def _build_change(recorder: Recorder, before: Segment, after: Segment) -> SegmentChange:
    """Build the change. An untouched segment equals the file, so it is exported unmodified."""
    cause = ChangeCause.RESEGMENT if after.touched else ChangeCause.FILE
    text_changed = before.target.plain != after.target.plain
    return replace(recorder.record_change(before, after, cause, remember=text_changed), after=after)


def _summarise_plan(document: Document, plan: UpdatePlan) -> UpdateSummary:
    changed_count = sum(bool(indexes) for _, indexes in plan.retired)
    successors = {*indexes for _, indexes in plan.retired}
    return UpdateSummary(
        document.name,
        len(plan.retained),
        changed_count,
        len(plan.retired) - changed_count,
        len(plan.new) - len(successors),
        sum(s.words for s in plan.new if not (s.locked or s.status.is_confirmed)),
        sum(not segment.is_empty for segment, _ in plan.retired),
        sum(not a.is_empty and a.target.plain != b.target.plain for a, b in plan.retained),
    )
