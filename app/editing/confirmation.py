"""Confirming a segment: its status, the memories, and its repetitions."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from app.editing.propagation import iter_propagated_changes
from app.editing.session import EditSession
from app.editing.undo import WritePair
from app.projects.lifecycle import get_author_name
from tm.errors import CaesuraError
from tm.limits import describe_long_target, is_target_too_long
from tm.records.event import ChangeCause
from tm.records.memory import Unit, UnitVariant
from tm.records.segment import Segment
from tm.store import units
from tm.store.database import Connection
from tm.store.memories import list_attachments

# A confirmation is shown once it is on disk. Only a failing store takes this long.
_FLUSH_TIMEOUT_SECONDS = 0.5


@dataclass(frozen=True, slots=True)
class Confirmation:
    word_count: int  # Source words newly counted as finished.
    propagated_count: int


def confirm_segment(session: EditSession) -> Confirmation:
    before = session.editable_segment
    if before.source and not before.target:
        raise CaesuraError("Type a translation before confirming.")
    if is_target_too_long(length := len(before.target)):
        raise CaesuraError(f"Shorten the target before confirming: {describe_long_target(length)}.")
    was_done = session.settings.task.is_done(before.status)
    after = before if was_done else replace(before, status=session.settings.task.confirmed_status)
    create_writes = partial(_create_memory_writes, session)
    has_changed = session.apply_changes("confirmation", [(before, after)], create_writes=create_writes)
    if not has_changed and (writes := create_writes(after)):
        session.enqueue_write(writes[0])
    propagated_count = 0
    if session.settings.propagate and after.source and not after.is_pseudo_translation:
        changes = iter_propagated_changes(session, after)
        propagated_count = session.apply_changes(
            "propagation", changes, ChangeCause.PROPAGATION, create_writes=create_writes
        )
    session.journal.flush(0 if session.journal.write_error else _FLUSH_TIMEOUT_SECONDS)
    return Confirmation(0 if was_done else after.words, propagated_count)


def confirm_segments(session: EditSession, ids: Sequence[int], on_done: Callable[[int], object] | None = None) -> None:
    """Confirm the unfinished segments of `ids` that have a target, as one undo step and without propagation."""

    def apply_status(segment: Segment) -> Segment:
        if session.is_done(segment) or segment.is_empty or is_target_too_long(len(segment.target)):
            return segment
        return replace(segment, status=session.settings.task.confirmed_status)

    create_writes = partial(_create_memory_writes, session)
    session.apply_to_segments("confirmation", ids, apply_status, on_done=on_done, create_writes=create_writes)


def _create_memory_writes(session: EditSession, segment: Segment) -> WritePair | None:
    """Return the writes that save and revert the units of `segment`, or None if it must not have any."""
    if not (segment.source and segment.status.is_confirmed) or segment.is_pseudo_translation:
        return None
    now, project_id, languages = int(time.time()), session.project.id, segment.languages
    unit = Unit(
        (UnitVariant(languages.source, segment.source), UnitVariant(languages.target, segment.target)),
        context=session.cache.get_context(segment.id),
        origin=segment.provenance.origin.unit_origin,
        created=now,
        changed=now,
        project=session.project.name,
        file=session.documents[segment.document_id].name,
        client=session.settings.client,
        subject=session.settings.subject,
        plural_form=segment.plural_form,
    )
    used_unit_id = session.applied_unit_ids.pop(segment.id, None)

    # By memory id: the unit before and after `save_units`. Only the journal thread accesses it.
    saved_units: dict[int, tuple[Unit | None, Unit | None]] = {}

    def save_units(connection: Connection) -> None:
        author = get_author_name(connection)
        authored_unit = replace(unit, created_by=author, changed_by=author)
        for attachment in list_attachments(connection, project_id):
            if attachment.writable:
                memory_id = attachment.memory.id
                previous = units.find_confirmed_unit(connection, memory_id, segment.id)
                unit_id = units.save_confirmed_unit(connection, memory_id, authored_unit, project_id, segment.id)
                saved_units[memory_id] = previous, units.get_unit(connection, unit_id)

    def revert_units(connection: Connection) -> None:
        for memory_id, (previous, saved) in saved_units.items():
            current = units.find_confirmed_unit(connection, memory_id, segment.id)
            if current is None or saved is None or current.variants != saved.variants:
                continue  # It was deleted or edited in the memory after the confirmation.
            if previous is None:
                units.delete_units(connection, [current.id])
            else:
                units.update_unit(connection, replace(previous, id=current.id))

    if used_unit_id is not None:
        session.enqueue_write(
            lambda connection: units.record_use(connection, used_unit_id, get_author_name(connection), now)
        )
    return save_units, revert_units
