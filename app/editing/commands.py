"""Commands on segments, other than typing and confirming."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from app.editing.session import EditSession, apply_target_edit
from tm.errors import CaesuraError
from tm.records.event import ChangeCause
from tm.records.segment import Comment, Origin, Provenance, Segment, Status, TargetVersion
from tm.store import segments
from tm.text.edits import Edit, compute_edit
from tm.text.tagged import EMPTY, Code, CodeKind, TaggedText
lazy from app.projects.lifecycle import get_author_name

# Receives the number of changed segments when a command on many has finished.
type OnDone = Callable[[int], object] | None


def insert_text(session: EditSession, start: int, end: int, text: TaggedText, cause: ChangeCause) -> None:
    """Replace `start:end` of the current target with `text`, dropping unknown tags."""
    segment = session.editable_segment
    inserted = text.copy_codes_from(segment.source, segment.imported)
    edit = Edit(start, segment.target[start:end], inserted)
    if edit.removed or edit.inserted:
        session.apply_edit(edit, cause)


def set_target(session: EditSession, target: TaggedText, cause: ChangeCause) -> None:
    """Change the current target to `target` with a minimal edit."""
    if target != session.editable_segment.target:
        session.apply_edit(compute_edit(session.editable_segment.target, target), cause)


def copy_source(session: EditSession) -> None:
    before = session.editable_segment
    after = _with_source_as_target(before)
    session.caret = len(after.target)
    session.apply_changes("copy of the source", [(before, after)], ChangeCause.SOURCE)


def copy_sources(session: EditSession, ids: Sequence[int], on_done: OnDone = None) -> None:
    """Replace each unlocked target of `ids` with its source."""
    session.apply_to_segments("copy of the source", ids, _with_source_as_target, ChangeCause.SOURCE, on_done=on_done)


def _with_source_as_target(segment: Segment) -> Segment:
    if segment.locked:
        return segment
    return replace(apply_target_edit(segment, segment.source), provenance=Provenance(Origin.SOURCE))


def clear_targets(session: EditSession, ids: Sequence[int], on_done: OnDone = None) -> None:
    def clear_target(segment: Segment) -> Segment:
        if segment.locked or not segment.target:
            return segment
        return replace(apply_target_edit(segment, EMPTY), provenance=Provenance())

    session.apply_to_segments("clearing", ids, clear_target, ChangeCause.DELETE, on_done=on_done)


def list_versions(session: EditSession, segment: Segment) -> list[TargetVersion]:
    """Return the versions of `segment`, newest first, then those of its predecessors."""
    with session.store.begin_read() as connection:
        retired = segments.load_successors(connection, session.project.id)
        lineage, versions = [segment.id], segments.list_versions(connection, segment.id)
        for successor in lineage:
            parents = [old for old, new in retired.items() if successor in new and old not in lineage]
            lineage += parents
            for old in segments.get_segments(connection, parents):
                last = [TargetVersion(None, old.target, old.status, old.provenance)] if old.target else []
                versions += last + segments.list_versions(connection, old.id)
    return versions


def restore_version(session: EditSession, version: TargetVersion) -> None:
    before = session.editable_segment
    after = replace(
        apply_target_edit(before, version.target.copy_codes_from(before.source, before.imported)),
        provenance=version.provenance,
    )
    session.apply_changes("restore", [(before, after)], ChangeCause.RESTORE)


def change_case(session: EditSession, start: int, end: int) -> None:
    """Cycle a span through lower case, Title Case and UPPER CASE."""
    span = session.editable_segment.target[start:end]
    text = span.plain
    recase = str.title if text.islower() else str.lower if text.isupper() else str.upper
    recased = TaggedText.from_parts(recase(p) if isinstance(p, str) else p for p in span.parts)
    insert_text(session, start, end, recased, ChangeCause.CASE)


def set_status(session: EditSession, ids: Sequence[int], status: Status, on_done: OnDone = None) -> None:
    """Set `status` on unlocked segments that have a target, without writing the memory."""

    def apply_status(segment: Segment) -> Segment:
        return replace(segment, status=status) if segment.target and not segment.locked else segment

    session.apply_to_segments("change of status", ids, apply_status, on_done=on_done)


def set_locked(session: EditSession, ids: Sequence[int], locked: bool, on_done: OnDone = None) -> None:
    session.apply_to_segments("locking", ids, lambda segment: replace(segment, locked=locked), on_done=on_done)


def find_missing_codes(source: TaggedText, target: TaggedText) -> list[Code]:
    present = {(code.kind, code.id) for code in target.codes}
    return [code for code in source.codes if (code.kind, code.id) not in present]


def insert_next_tag(session: EditSession, start: int, end: int) -> None:
    """Insert the next missing tag, or wrap a selection in the next missing pair."""
    segment = session.editable_segment
    missing = _require_missing_codes(session)
    closing = {code.id: code for code in missing if code.kind is CodeKind.CLOSE}
    opening = next((c for c in missing if c.kind is CodeKind.OPEN and c.id in closing), None)
    if start < end and opening:
        wrapped = TaggedText.of(opening, *segment.target[start:end].parts, closing[opening.id])
        session.apply_edit(Edit(start, segment.target[start:end], wrapped), ChangeCause.TAG)
    else:
        session.apply_edit(Edit(end, EMPTY, TaggedText.of(missing[0])), ChangeCause.TAG)


def insert_all_tags(session: EditSession, offset: int) -> None:
    session.apply_edit(Edit(offset, EMPTY, TaggedText.from_parts(_require_missing_codes(session))), ChangeCause.TAG)


def remove_tags(session: EditSession) -> None:
    set_target(session, TaggedText.of(session.editable_segment.target.plain), ChangeCause.TAG)


def _require_missing_codes(session: EditSession) -> list[Code]:
    missing = find_missing_codes(session.editable_segment.source, session.editable_segment.target)
    if not missing:
        raise CaesuraError("No tag is missing.")
    return missing


def add_comment(session: EditSession, segment_id: int, text: str) -> None:
    with session.store.begin_write() as connection:
        comment = Comment(segment_id, int(time.time()), get_author_name(connection), text)
        comment = segments.add_comment(connection, comment)
    session.comments.setdefault(segment_id, []).append(comment)
    session.on_change([segment_id])


def delete_comment(session: EditSession, comment: Comment) -> None:
    with session.store.begin_write() as connection:
        segments.delete_comment(connection, comment.id)
    session.comments[comment.segment_id].remove(comment)
    session.on_change([comment.segment_id])
