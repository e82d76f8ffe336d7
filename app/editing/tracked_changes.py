"""Listing, accepting and rejecting tracked changes, and switching tracking on and off."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

from app.editing.session import EditSession, apply_target_edit
from app.recording.recorder import Recorder
from app.recording.tracking import load_tracking_author
from tm.errors import CaesuraError
from tm.records.event import ChangeCause
from tm.records.project import UserSettings
from tm.records.segment import Segment
from tm.records.tracking import Revision, TrackedRun, TrackingSettings, enumerate_runs, get_final_text, normalise_runs
from tm.store.changes import commit_changes
from tm.store.database import Store
from tm.store.segments import iter_project_segments
from tm.store.settings import load_settings, save_settings
from tm.text.edits import DiffKind, compute_edit
from tm.text.tagged import TaggedText


class Decision(StrEnum):
    ACCEPT = "accept"
    REJECT = "reject"


@dataclass(frozen=True, slots=True)
class TrackedChange:
    run_index: int
    start: int  # In the target. A deletion has an empty span.
    end: int
    text: TaggedText
    revision: Revision
    is_deletion: bool

    @property
    def kind(self) -> str:
        return "deleted" if self.is_deletion else "inserted"


class AuthorNeededError(CaesuraError):
    """Tracking cannot be switched on, because the user has set no name."""


def list_tracked_changes(segment: Segment) -> list[TrackedChange]:
    return [
        TrackedChange(index, start, end, run.text, run.revision, run.deletion is not None)
        for index, (start, end, run) in enumerate(enumerate_runs(segment.tracked_runs or ()))
        if run.revision
    ]


def find_change_at(segment: Segment, offset: int) -> TrackedChange | None:
    """Return the first change that ends at or after `offset`, or else the last one."""
    changes = list_tracked_changes(segment)
    return next((change for change in changes if change.end >= offset), changes[-1] if changes else None)


def annotate_runs(runs: Sequence[TrackedRun]) -> list[tuple[TaggedText, DiffKind]]:
    return [
        (run.text, DiffKind.REMOVED if run.deletion else DiffKind.ADDED if run.insertion else DiffKind.KEPT)
        for run in runs
    ]


def resolve_changes(
    segment: Segment, decision: Decision, author: str | None = None, run_index: int | None = None
) -> Segment:
    """Return `segment` with `decision` applied to its changes: all, those by `author`, or that at `run_index`."""
    if segment.is_protected or not segment.tracked_runs:
        return segment

    def iter_resolved_runs() -> Iterator[TrackedRun]:
        for index, run in enumerate(segment.tracked_runs or ()):
            if run_index not in (None, index):
                yield run
                continue
            has_deletion = run.deletion is not None and author in (None, run.deletion.author)
            has_insertion = run.insertion is not None and author in (None, run.insertion.author)
            if run_index is not None and has_deletion:
                has_insertion = False  # The deleted text stays the other author's insertion.
            if not (has_deletion if decision is Decision.ACCEPT else has_insertion):
                yield TrackedRun(
                    run.text, None if has_insertion else run.insertion, None if has_deletion else run.deletion
                )

    runs = list(iter_resolved_runs())
    target = get_final_text(runs)
    after = segment if target == segment.target else apply_target_edit(segment, target)
    return replace(after, tracked_runs=normalise_runs(runs))


def resolve_current_change(session: EditSession, decision: Decision, change: TrackedChange) -> None:
    before = session.editable_segment
    after = resolve_changes(before, decision, run_index=change.run_index)
    edits = [] if after.target == before.target else [compute_edit(before.target, after.target, change.start)]
    session.caret = change.end if decision is Decision.ACCEPT else change.start + change.is_deletion * len(change.text)
    session.apply_changes(_get_step_name(decision), [(before, after)], _get_cause(decision), {before.id: edits})


def resolve_in_segments(
    session: EditSession, ids: Sequence[int], decision: Decision, on_done: Callable[[int], object] | None = None
) -> None:
    """Apply `decision` to all changes in the unlocked segments of `ids`, as one undo step."""
    resolve = partial(resolve_changes, decision=decision)
    session.apply_to_segments(_get_step_name(decision), ids, resolve, _get_cause(decision), on_done=on_done)


def resolve_stored_changes(
    store: Store, project_id: int, decision: Decision, ids: Collection[int] | None, author: str | None
) -> int:
    """Apply `decision` in the segments of `ids`, or in all if it is None. Return the changed segment count."""
    with store.begin_write() as connection:
        recorder = Recorder.for_project(connection, project_id, "changes")
        changes = [
            recorder.record_change(before, after, _get_cause(decision), remember=decision is Decision.REJECT)
            for before in iter_project_segments(connection, project_id)
            if (ids is None or before.id in ids) and (after := resolve_changes(before, decision, author)) != before
        ]
        commit_changes(connection, recorder.recording, changes)
    return len(changes)


def set_tracking(store: Store, project_id: int, enabled: bool, author: str = "") -> str:
    """Switch tracking on or off, after saving any `author` as the user's name. Return the tracking author."""
    with store.begin_write() as connection:
        user = load_settings(connection, UserSettings)
        if author:
            save_settings(connection, replace(user, author=author))
        elif enabled and not user.author:
            raise AuthorNeededError("Tracked changes need your name.")
        save_settings(connection, TrackingSettings(enabled), project_id)
        return load_tracking_author(connection, project_id)


def _get_cause(decision: Decision) -> ChangeCause | None:
    return ChangeCause.REJECT_CHANGE if decision is Decision.REJECT else None


def _get_step_name(decision: Decision) -> str:
    return f"{'acceptance' if decision is Decision.ACCEPT else 'rejection'} of tracked changes"
