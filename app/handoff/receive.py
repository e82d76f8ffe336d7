"""Importing a returned file: previewing and applying the recipient's changes."""

import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import override

from rapidfuzz import fuzz

from app.editing.rejection_history import is_rejection
from app.editing.session import EditSession, apply_target_edit
from app.formats.archive import COMPOUND_FILE_MAGIC, is_archive
from app.formats.handoff.rows import HandoffFormat, HandoffRow
from app.formats.handoff.word import WORD
from app.formats.handoff.xliff import XLIFF
from app.handoff.normalisation import (
    collapse_whitespace,
    is_edit,
    is_review_decision,
    renumber_codes,
    strip_all_whitespace,
    strip_indentation,
)
from app.handoff.send import collect_comments, escape_controls, get_comparison_key, hash_comment, unescape_controls
from app.qa.tags import find_tag_violations
from app.recording.recorder import Recorder
from tm.errors import InputError, add_path_to_errors
from tm.files import read_file
from tm.limits import describe_long_target, is_target_too_long
from tm.progress import Progress, ignore_progress
from tm.records.event import ChangeCause
from tm.records.project import READ_ONLY_MESSAGE
from tm.records.segment import Comment, Note, Origin, Provenance, Segment, Status
from tm.store import changes, handoffs, projects, segments
from tm.store.confirmed_units import withdraw_units
from tm.store.database import Connection, Store
from tm.store.handoffs import SentSegment
from tm.text.plurals import format_count
from tm.text.tagged import TaggedText

# Below this similarity the source is another row's; otherwise a typo was corrected.
_MIN_SOURCE_SIMILARITY = 90


class HoldReason(StrEnum):
    """Why an edit needs the translator's confirmation, or cannot be applied."""

    CONFLICT = "conflict"
    TAGS = "tags"
    EMPTIED = "emptied"
    MISPLACED = "misplaced"
    LOCKED = "locked"
    RETIRED = "retired"
    TOO_LONG = "too-long"


@dataclass(frozen=True, slots=True)
class IncomingEdit:
    """A segment's new target or status from the returned file."""

    row: int  # The segment's number in the file.
    number: int | None  # Its current number, or its successor's if retired; None if it has none.
    segment: Segment  # The segment at the time of the preview.
    sent_target: TaggedText
    target: TaggedText
    status: Status
    editors: tuple[str, ...] = ()
    hold_reason: HoldReason | None = None
    reason: str = ""

    @property
    def is_applicable(self) -> bool:
        return self.hold_reason not in (HoldReason.LOCKED, HoldReason.RETIRED, HoldReason.TOO_LONG)


@dataclass(frozen=True, slots=True)
class IncomingComment:
    """A new comment. If `segment_id` is None, it is displayed but not stored."""

    note: Note
    segment_id: int | None = None
    number: int | None = None


@dataclass(frozen=True, slots=True)
class ReturnPreview:
    edits: tuple[IncomingEdit, ...]
    remarks: tuple[IncomingComment, ...]
    warnings: tuple[str, ...]  # One sentence each, about the file as a whole.

    @property
    def safe_edits(self) -> list[IncomingEdit]:
        return [edit for edit in self.edits if edit.hold_reason is None]

    @override
    def __str__(self) -> str:
        if not (self.edits or self.remarks):
            return "The file brings nothing new."
        held_count = len(self.edits) - len(self.safe_edits)
        return (
            f"The file brings {format_count(len(self.edits), 'edit')}"
            f"{f' ({held_count:,} held back)' if held_count else ''} "
            f"and {format_count(len(self.remarks), 'comment')}."
        )


@dataclass(frozen=True, slots=True)
class ApplyResult:
    edits: int
    comments: int
    stale_count: int  # Selected edits skipped because the segment changed after the preview.

    @override
    def __str__(self) -> str:
        text = f"Applied {format_count(self.edits, 'edit')} and added {format_count(self.comments, 'comment')}."
        if self.stale_count:
            text += f" Left {format_count(self.stale_count, 'segment')} changed since the preview."
        return text


def preview_return(store: Store, project_id: int, path: Path, progress: Progress = ignore_progress) -> ReturnPreview:
    """Compare a returned file with what was sent and with the project. Nothing is changed."""
    data = read_file(path)
    file_format = WORD if is_archive(data) or data.startswith(COMPOUND_FILE_MAGIC) else XLIFF
    with add_path_to_errors(path):
        returned = file_format.read(data)
        progress(1, 2)
        with store.begin_read() as connection:
            _check_sender(connection, project_id, returned.reference)
            sent = handoffs.load_sent_segments(connection, returned.reference)
            project = _ProjectSnapshot(connection, project_id, sent.values())
    edits: list[IncomingEdit] = []
    remarks = [IncomingComment(note) for note in returned.comments if note.text.strip()]
    unknown_rows = list(returned.unnumbered_targets)
    for row in returned.rows:
        if row.number not in sent:
            unknown_rows.append(str(row.target))
            continue
        edits += project.iter_edits(file_format, row, sent[row.number])
        remarks += project.iter_comments(row, sent[row.number])
    row_numbers = {row.number for row in returned.rows}
    missing_rows = [
        number
        for number, record in sent.items()
        if number not in row_numbers and not project.segments[record.segment_id].locked
    ]
    warnings = _iter_warnings(missing_rows, project.edited_sources, unknown_rows)
    return ReturnPreview(tuple(_deduplicate_edits(edits)), tuple(remarks), tuple(warnings))


def apply_return(
    store: Store, project_id: int, selected_edits: Sequence[IncomingEdit], remarks: Sequence[IncomingComment]
) -> ApplyResult:
    """Apply edits and add comments in one transaction. A rejection withdraws its TM unit."""
    with store.begin_write() as connection:
        recorder = Recorder.for_project(connection, project_id, "receive")
        live_ids = set(segments.list_segment_ids(connection, project_id))
        ids = live_ids & {edit.segment.id for edit in selected_edits}
        pairs = _build_changes(selected_edits, {s.id: s for s in segments.get_segments(connection, ids)})
        records = [recorder.record_change(*pair, ChangeCause.UPDATE, remember=True) for pair in pairs]
        changes.commit_changes(connection, recorder.recording, records)
        for before, after in pairs:
            if is_rejection(before, after):
                withdraw_units(connection, after.id)
        comments = _add_comments(connection, project_id, remarks)
        if comments:
            projects.increment_revision(connection, project_id)  # Makes an open window reload.
    return ApplyResult(len(pairs), len(comments), len(selected_edits) - len(pairs))


def apply_return_in_session(
    session: EditSession, selected_edits: Sequence[IncomingEdit], remarks: Sequence[IncomingComment]
) -> ApplyResult:
    """Like `apply_return`, but in an open `session`, where the edits are one undo step."""
    session.save()
    with session.store.begin_write() as connection:
        comments = _add_comments(connection, session.project.id, remarks)
    for comment in comments:
        session.comments.setdefault(comment.segment_id, []).append(comment)
    cache = session.cache
    edits = {o.segment.id: o for o in selected_edits if o.segment.id in cache and _can_apply(o, cache[o.segment.id])}

    def update_segment(segment: Segment) -> Segment:
        edit = edits[segment.id]
        return _apply_edit(edit, segment) if _can_apply(edit, segment) else segment

    session.apply_to_segments("the returned edits", list(edits), update_segment, ChangeCause.UPDATE)
    return ApplyResult(len(edits), len(comments), len(selected_edits) - len(edits))


def _check_sender(connection: Connection, project_id: int, reference: str) -> None:
    sender_id = handoffs.find_handoff_project_id(connection, reference)
    if sender_id == project_id:
        return
    for project in projects.list_projects(connection):
        if project.id == sender_id:
            raise InputError(f"it was exported from another project, “{project.name}”")
    raise InputError("it was exported from another store, or from a project since deleted")


class _ProjectSnapshot:
    """The current state of the project, including retired segments."""

    def __init__(self, connection: Connection, project_id: int, sent: Collection[SentSegment]) -> None:
        live_ids = segments.list_segment_ids(connection, project_id)
        self._numbers = {segment_id: number for number, segment_id in enumerate(live_ids, 1)}
        self._successors = segments.load_successors(connection, project_id)
        self._comments = segments.load_comments(connection, project_id)
        ids = [record.segment_id for record in sent]
        self.segments = {s.id: s for s in segments.get_segments(connection, ids)}
        self.edited_sources: list[int] = []
        self._reported: set[tuple[int | None, str]] = set()

    def iter_edits(self, file_format: HandoffFormat, row: HandoffRow, sent: SentSegment) -> Iterator[IncomingEdit]:
        segment = self.segments[sent.segment_id]
        tag_ids = [code.id for code in segment.source.codes]
        # A new version of the document may have renumbered the segment's tags since.
        to_sent, to_current = (dict(zip(*ids, strict=True)) for ids in ((tag_ids, sent.tags), (sent.tags, tag_ids)))
        sent_row = HandoffRow(
            row.number,
            escape_controls(renumber_codes(segment.source, to_sent)),
            escape_controls(sent.target),
            languages=segment.languages,
        )
        source, target = file_format.restore(row, sent_row)
        if source.plain != sent_row.source.plain and strip_all_whitespace(source) != strip_all_whitespace(
            sent_row.source
        ):
            self.edited_sources.append(row.number)
        sent = replace(sent, target=renumber_codes(sent.target, to_current))
        if is_edit(sent_row, source, target, row.status):
            target = renumber_codes(strip_indentation(target, sent_row), to_current)
            target = unescape_controls(target, segment.source, sent.target)
            if get_comparison_key(target) == get_comparison_key(segment.target):
                return
            status = Status.DRAFT if target else Status.UNTRANSLATED
            holds = list(_iter_hold_reasons(segment, sent, sent_row, source, target))
        elif row.status and sent.target and is_review_decision(sent.status, row.status):
            target, status = sent.target, row.status
            if get_comparison_key(target) != get_comparison_key(segment.target):
                holds = [_CONFLICT_HOLD]
            elif status is segment.status:
                return
            else:
                holds = [] if segment.status is sent.status else [_CONFLICT_HOLD]
        else:
            return
        if segment.id in self._successors:
            holds = [(HoldReason.RETIRED, _RETIRED_MESSAGES[bool(self._find_successor(segment.id))])]
        elif segment.read_only:
            holds = [(HoldReason.LOCKED, READ_ONLY_MESSAGE)]
        elif segment.locked:
            holds = [(HoldReason.LOCKED, "The segment is locked.")]
        elif is_target_too_long(len(target), len(segment.target)):
            holds = [(HoldReason.TOO_LONG, f"In this row, {describe_long_target(len(target))}.")]
        yield IncomingEdit(
            row.number,
            self._numbers.get(self._find_successor(segment.id) or 0),
            segment,
            sent.target,
            target.copy_codes_from(segment.source, segment.imported, segment.target),
            status,
            tuple(dict.fromkeys(row.editors)),
            holds[0][0] if holds else None,
            " ".join(reason for _, reason in holds),
        )

    def iter_comments(self, row: HandoffRow, sent: SentSegment) -> Iterator[IncomingComment]:
        if not row.comments:
            return
        successor_id = self._find_successor(sent.segment_id)
        local_comments = collect_comments(replace(self.segments[sent.segment_id], id=successor_id or 0), self._comments)
        known_hashes = {*sent.comments, *(hash_comment(note.text) for note in local_comments)}
        for note in row.comments:
            digest = hash_comment(note.text)
            if note.text.strip() and digest not in known_hashes and (successor_id, digest) not in self._reported:
                self._reported.add((successor_id, digest))
                yield IncomingComment(
                    Note(note.text, note.author, time=note.time), successor_id, self._numbers.get(successor_id or 0)
                )

    def _find_successor(self, segment_id: int) -> int | None:
        """Return `segment_id` if it is live, else its live successor's id, or None."""
        visited_ids = set()
        while segment_id in self._successors and segment_id not in visited_ids:
            visited_ids.add(segment_id)
            segment_id = next(iter(self._successors[segment_id]), 0)
        return segment_id if segment_id in self._numbers else None


_CONFLICT_HOLD = (HoldReason.CONFLICT, "You have changed this segment since it was sent.")
_RETIRED_MESSAGES = {
    True: "The segment has since been split, merged or changed; make the edit there yourself.",
    False: "The segment has since been removed from its document.",
}


def _iter_hold_reasons(
    segment: Segment, sent: SentSegment, sent_row: HandoffRow, source: TaggedText, target: TaggedText
) -> Iterator[tuple[HoldReason, str]]:
    if get_comparison_key(segment.target) != get_comparison_key(sent.target):
        yield _CONFLICT_HOLD
    sent_source, returned_source = collapse_whitespace(sent_row.source), collapse_whitespace(source)
    if fuzz.ratio(sent_source, returned_source) < _MIN_SOURCE_SIMILARITY:
        yield (HoldReason.MISPLACED, f"The file has another source in this row: “{returned_source[:80]}”.")
    if not target.plain.strip() and sent.target.plain.strip():
        yield HoldReason.EMPTIED, "The file leaves the target empty."
        return
    old_errors, new_errors = (
        find_tag_violations(segment.source, text, segment.imported) for text in (sent.target, target)
    )
    old_messages = {error.message for error in old_errors}
    yield from ((HoldReason.TAGS, error.message) for error in new_errors if error.message not in old_messages)


def _deduplicate_edits(edits: Sequence[IncomingEdit]) -> Iterator[IncomingEdit]:
    """Drop identical edits, and hold back all versions of a row with conflicting copies."""
    unique_edits = {(edit.row, edit.target): edit for edit in edits}
    counts = Counter(row for row, _ in unique_edits)
    for edit in sorted(unique_edits.values(), key=lambda edit: edit.row):
        if counts[edit.row] > 1:
            reason = f"{edit.reason} The file has this row more than once.".strip()
            yield replace(edit, hold_reason=edit.hold_reason or HoldReason.MISPLACED, reason=reason)
        else:
            yield edit


def _iter_warnings(
    missing_rows: Sequence[int], edited_sources: Sequence[int], unknown_rows: Sequence[str]
) -> Iterator[str]:
    def format_rows(rows: Sequence[int]) -> str:
        numbers = ", ".join(map(str, rows[:10])) + (", …" if len(rows) > 10 else "")
        return f"{format_count(len(rows), 'row')} ({numbers})"

    if missing_rows:
        yield f"The file lacks {format_rows(missing_rows)} that you sent."
    if edited_sources:
        yield f"It has another source in {format_rows(edited_sources)}; sources are not taken back."
    if unknown_rows:
        yield (
            f"The file has {format_count(len(unknown_rows), 'row')} that you did not send, or "
            "without a "
            f"number; the first says “{unknown_rows[0][:80]}”."
        )


def _build_changes(
    selected_edits: Sequence[IncomingEdit], current_segments: Mapping[int, Segment]
) -> list[tuple[Segment, Segment]]:
    """Return (before, after) for each edit whose segment is unchanged since the preview."""
    pairs = {}
    for edit in selected_edits:
        if (before := current_segments.get(edit.segment.id)) and _can_apply(edit, before):
            pairs[before.id] = before, _apply_edit(edit, before)
    return list(pairs.values())


def _can_apply(edit: IncomingEdit, segment: Segment) -> bool:
    return edit.is_applicable and not segment.is_protected and segment.target == edit.segment.target


def _apply_edit(edit: IncomingEdit, before: Segment) -> Segment:
    after = before if edit.target == before.target else apply_target_edit(before, edit.target)
    if before.provenance.origin is Origin.NONE or not before.target:
        after = replace(after, provenance=Provenance(Origin.FILE))
    return replace(after, status=edit.status)


def _add_comments(connection: Connection, project_id: int, remarks: Sequence[IncomingComment]) -> list[Comment]:
    stored_comments = segments.load_comments(connection, project_id) if remarks else {}
    now = int(time.time())
    return [
        segments.add_comment(
            connection, Comment(segment_id, remark.note.time or now, remark.note.author, remark.note.text)
        )
        for remark in remarks
        if (segment_id := remark.segment_id)
        and all(comment.text != remark.note.text for comment in stored_comments.get(segment_id, ()))
    ]
