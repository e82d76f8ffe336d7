"""An open project. Every GUI change passes through here to be logged and stored."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from app.editing.rejection_history import RejectionHistory
from app.editing.segment_cache import SegmentCache
from app.editing.undo import UndoHistory, UndoStep, WritePair, compute_undo_edit
from app.recording.journal import Journal, Write
from app.recording.observer import RecordingObserver
from app.recording.recorder import Recorder
from app.recording.tracking import track_edits
from app.tasks.idle_queue import IdleQueue, iter_batches
from tm.errors import CaesuraError, StoreError
from tm.limits import check_target_length
from tm.records.event import ChangeCause, Event, EventKind
from tm.records.project import Project, ProjectSettings, UserSettings
from tm.records.segment import Origin, Provenance, Segment, Status
from tm.records.settings import Settings
from tm.records.suggestion import Suggestion
from tm.store import projects, segments
from tm.store.changes import ReadOnlyDocumentError
from tm.store.database import Store
from tm.store.settings import load_settings, save_settings
from tm.text.edits import Edit
from tm.text.tagged import TaggedText
lazy from app.editing import prefill

# Returns the store writes that go with a changed segment, or None if it has none.
type WriteFactory = Callable[[Segment], WritePair | None]

_SAVE_TIMEOUT_SECONDS = 15.0
_MAX_IMMEDIATE_RELOAD_SIZE = 10_000  # Segments. In a larger project, each query of `refresh` takes tens of ms.


def apply_target_edit(segment: Segment, target: TaggedText) -> Segment:
    """Return `segment` with the user-edited `target`, reset to draft (untranslated if empty)."""
    has_no_origin = segment.provenance.origin is Origin.NONE
    return replace(
        segment,
        target=target,
        status=Status.DRAFT if target else Status.UNTRANSLATED,
        provenance=Provenance(Origin.TYPED) if has_no_origin else segment.provenance,
        edited=True,
        user_selected=False,
    )


class EditSession:
    """Not thread-safe. Only `on_write_error` is called from another thread; see `Journal`."""

    def __init__(
        self, store: Store, project: Project, on_write_error: Callable[[str], None] = lambda cause: None
    ) -> None:
        self.store, self.project, self._on_write_error = store, project, on_write_error
        self.on_change: Callable[[Sequence[int]], None] = lambda ids: None
        self.on_reorder: Callable[[], None] = lambda: None
        self.recording_observer: RecordingObserver | None = None
        with store.begin_read() as connection:
            self._revision = projects.get_revision(connection, project.id)
            self.documents = {d.id: d for d in projects.list_documents(connection, project.id)}
            self.comments = segments.load_comments(connection, project.id)
        self.cache = SegmentCache(store, project.id)
        self.history, self.idle_queue = UndoHistory(), IdleQueue()
        self._rejections = RejectionHistory()
        self.entry_snapshot: Segment | None = None  # The current segment at the start of the visit.
        self.caret = 0  # Where the last change to the current target ended.
        self.applied_unit_ids: dict[int, int] = {}  # By segment id: the unit that it started from.
        self.declined_ids: set[int] = set()  # Targets that the user undid; not prefilled again.
        self.corrected_targets: dict[int, TaggedText] = {}  # By segment id: its confirmed target before a change.
        self.is_composing = False  # An input method has uncommitted text in the current target.
        self._locally_changed_ids: set[int] = set()  # Since the last refresh began.
        self._begin_recording()

    @property
    def current(self) -> Segment | None:
        return None if self.entry_snapshot is None else self.cache[self.entry_snapshot.id]

    @property
    def editable_segment(self) -> Segment:
        segment = self.current
        if segment is None:
            raise CaesuraError("There is no segment to edit.")
        if segment.read_only:
            raise ReadOnlyDocumentError
        if segment.locked:
            raise CaesuraError("This segment is locked.")
        return segment

    @property
    def is_read_only(self) -> bool:
        """Whether the current segment is read-only; without one, whether any document is."""
        if self.entry_snapshot:
            return self.entry_snapshot.read_only
        return any(document.read_only for document in self.documents.values())

    @property
    def has_bulk_work(self) -> bool:
        """Whether a bulk change is unfinished. `save`, `undo`, `redo` and `close` would block to finish it."""
        return bool(self.idle_queue) or self.journal.is_writing_bulk

    def is_done(self, segment: Segment) -> bool:
        return segment.is_protected or not segment.source or self.settings.task.is_done(segment.status)

    def enter_segment(self, segment_id: int | None) -> None:
        """End the current visit and begin one in `segment_id`, unless it is None."""
        self.entry_snapshot = None if segment_id is None else self.cache[segment_id]
        self.caret = 0
        visit_end = self.recorder.record_visit(None)
        self.recorder.read_only = self.is_read_only
        self._add_visit_events(visit_end + self.recorder.record_visit(segment_id))
        if segment_id is not None:
            self.enqueue_write(partial(projects.save_bookmark, project_id=self.project.id, segment_id=segment_id))

    def record_event(self, kind: EventKind, **fields: Any) -> None:
        """Log an event that changes no segment. `fields` are passed to the recorder."""
        self.journal.add_entries(self.recorder.record_event(kind, **fields))

    def enqueue_write(self, write: Write) -> None:
        """Run `write` on the journal thread after all changes made so far."""
        self.journal.add_entries([write])

    def enqueue_settings(self, settings: Settings, project_id: int | None = None) -> None:
        self.enqueue_write(partial(save_settings, group=settings, project_id=project_id))

    def set_paused(self, paused: bool) -> None:
        self._add_visit_events(self.recorder.set_paused(paused))

    def apply_edit(self, edit: Edit, cause: ChangeCause) -> None:
        """Apply a user's `edit` to the current target."""
        before = self.editable_segment
        after = apply_target_edit(before, edit.apply(before.target))
        check_target_length(len(after.target), len(before.target))
        self.caret = edit.offset + len(edit.inserted)
        # The version history keeps the target at visit start and any fully deleted target.
        is_cleared = len(edit.removed) > 1 and edit.removed == before.target
        if is_cleared and before.provenance.origin is Origin.MT and cause in (ChangeCause.TYPING, ChangeCause.DELETE):
            # Nothing of the MT is left.
            after = replace(after, provenance=Provenance(Origin.TYPED))
        after = self._track_edits(before, after, cause, [edit])
        self.history.add_keystroke(before, after, cause, edit)
        self._commit_changes([(before, after)], cause, {before.id: [edit]}, is_cleared or before is self.entry_snapshot)

    def apply_suggestion(self, suggestion: Suggestion, rank: int | None = None) -> None:
        """Replace the current target with `suggestion`.

        `rank` is its 1-based list position. If it is None, the change is a prefill and adds no undo
        step.
        """
        before = self.editable_segment
        check_target_length(len(suggestion.target), len(before.target))
        if rank is not None:
            self.record_event(EventKind.TAKEN, detail=suggestion.detail | {"rank": rank})
        if suggestion.match:
            self.applied_unit_ids[before.id] = suggestion.match.unit.id
        after, cause = prefill.fill_segment(before, suggestion, user_selected=rank is not None)
        after = self._track_edits(before, after, cause)
        self.caret = 0 if rank is None else len(after.target)
        if rank is not None:  # A prefill is not a user action, so it adds no undo step.
            self.history.add_step(UndoStep("suggestion", [(before, after)]))
        self._commit_changes([(before, after)], cause, {}, True, {before.id: suggestion.detail})

    def apply_changes(
        self,
        name: str,
        changes: Iterable[tuple[Segment, Segment]],
        cause: ChangeCause | None = None,
        edits: Mapping[int, Sequence[Edit]] | None = None,
        details: Mapping[int, Mapping[str, Any]] | None = None,
        create_writes: WriteFactory | None = None,
    ) -> int:
        """Apply `changes` as one undo step, and return the number applied.

        `edits` and `details`, by segment id, give the log more detail than a target replacement.
        """
        applied = [
            (before, self._track_edits(before, after, cause, (edits or {}).get(before.id, ())))
            for before, after in changes
            if before != after and not before.read_only
        ]
        for before, after in applied:  # Validate all first, so that the step is atomic.
            check_target_length(len(after.target), len(before.target))
        if applied:
            self.history.add_step(step := UndoStep(name, applied))
            task = self._commit_in_batches(step, cause, edits or {}, details, create_writes)
            # A single change is committed at once, because the user is looking at it.
            (next if len(applied) == 1 else self.idle_queue.submit)(task)
        return len(applied)

    def apply_to_segments(
        self,
        name: str,
        ids: Sequence[int],
        change: Callable[[Segment], Segment],
        cause: ChangeCause | None = None,
        edits: Mapping[int, Sequence[Edit]] | None = None,
        on_done: Callable[[int], object] | None = None,
        create_writes: WriteFactory | None = None,
    ) -> None:
        """Like `apply_changes`, but compute each `change` lazily, in batches on the idle queue.

        `on_done` receives the number of changed segments after the last batch.
        """
        read_only_flags = (self.cache[segment_id].read_only for segment_id in ids if segment_id in self.cache)
        if next(read_only_flags, False) and all(read_only_flags):
            raise ReadOnlyDocumentError
        applied: list[tuple[Segment, Segment]] = []
        step = UndoStep(name, applied)

        def apply_batches() -> Iterator[None]:
            for batch in iter_batches(ids):
                live = [self.cache[id_] for id_ in batch if id_ in self.cache]
                pairs = [
                    (before, self._track_edits(before, after, cause, (edits or {}).get(before.id, ())))
                    for before in live
                    if not before.read_only and (after := change(before)) != before
                ]
                if pairs and not applied:
                    self.history.add_step(step)
                applied.extend(pairs)
                self._commit_changes(pairs, cause, edits or {}, cause is not None)
                self._attach_writes(step, pairs, create_writes)
                yield
            if on_done:
                on_done(len(applied))

        self.idle_queue.submit(apply_batches())

    def undo(self) -> UndoStep | None:
        self.idle_queue.drain()
        step = self.history.undo()
        return step and self._replay_step(step, ChangeCause.UNDO)

    def redo(self) -> UndoStep | None:
        self.idle_queue.drain()
        step = self.history.redo()
        return step and self._replay_step(step, ChangeCause.REDO)

    def reload_order(self, segment_id: int | None = None) -> None:
        """Reload after segments were added or retired in the store; enter `segment_id` if given."""
        self.cache.reload_order()
        with self.store.begin_read() as connection:
            self.documents = {d.id: d for d in projects.list_documents(connection, self.project.id)}
            self.comments = segments.load_comments(connection, self.project.id)
        if segment_id is not None or (self.entry_snapshot and self.entry_snapshot.id not in self.cache):
            self.enter_segment(segment_id)
        self.on_reorder()

    def save(self) -> None:
        """Block until all changes are on disk. Call this before reading them from the store."""
        self.idle_queue.drain()
        if self.recording_observer:
            self.recording_observer.flush_entries()
        if not self.journal.flush(0.5 if self.journal.write_error else _SAVE_TIMEOUT_SECONDS):
            raise StoreError(self.journal.write_error or "The store is busy; try again in a moment.")

    def refresh(self, undo_name: str = "") -> None:
        """Load changes made by other processes, as an undo step if `undo_name` is given."""
        if self.journal.dropped_write_errors:
            error = self.journal.dropped_write_errors.pop()
            raise RuntimeError(f"A write to the store failed: {error!r}") from error
        if self.idle_queue or not self.journal.is_idle:
            return
        with self.store.begin_read() as connection:
            revision = projects.get_revision(connection, self.project.id)
            documents = {d.id: d for d in projects.list_documents(connection, self.project.id)}
            external = set(range(self._revision + 1, revision + 1)) - self.journal.revisions
            if external:
                self.comments = segments.load_comments(connection, self.project.id)
            reordered = documents != self.documents or (
                external and segments.list_segment_ids(connection, self.project.id) != self.cache.order
            )
        previous_revision, self._revision = self._revision, revision
        self.journal.revisions.clear()
        if reordered:
            self.history.clear()  # Its steps may refer to removed segments.
            self.reload_order()
        if external:
            self._locally_changed_ids.clear()
            task = self._reload_in_batches(previous_revision, undo_name)
            (self.idle_queue.defer if len(self.cache) > _MAX_IMMEDIATE_RELOAD_SIZE else self.idle_queue.submit)(task)

    def check_interruption(self) -> None:
        """Call this every second. After sleep or a change of the clock, a new recording begins."""
        if last_awake := self.recorder.clock.detect_interruption():
            segment_id = self.recorder.segment_id
            with self.recorder.use_time(last_awake):
                self._add_visit_events(self.recorder.record_visit(None))
            try:
                self.reload_settings()
            finally:
                self.enter_segment(segment_id)

    def reload_settings(self) -> None:
        """Reload the settings and start a new recording, since a recording's settings are fixed."""
        segment_id, paused = self.recorder.segment_id, self.recorder.paused
        self.close()
        self._begin_recording()
        self.recorder.paused = paused
        self.enter_segment(segment_id)

    def close(self) -> None:
        """Save and close. If saving fails, raise and leave the session open."""
        self.save()
        self.enter_segment(None)
        if self.recording_observer:
            self.recording_observer.end_recording()
        self.journal.flush(_SAVE_TIMEOUT_SECONDS)
        self.journal.close()

    def _add_visit_events(self, events: Sequence[Event]) -> None:
        self.journal.add_entries(events)
        if self.recording_observer:
            self.recording_observer.observe_events(events)

    def _begin_recording(self) -> None:
        with self.store.begin_read() as connection:
            self.settings = load_settings(connection, ProjectSettings, self.project.id)
            self.personal_settings = load_settings(connection, UserSettings)
            self.recorder = Recorder.for_project(connection, self.project.id, "window")
        self.recorder.read_only = self.is_read_only
        self.journal = Journal(self.store, self.recorder.recording, self._on_write_error)

    def _track_edits(
        self, before: Segment, after: Segment, cause: ChangeCause | None, edits: Sequence[Edit] = ()
    ) -> Segment:
        """Update the tracked changes before `after` enters the undo history, so that redo restores them."""
        return track_edits(before, after, cause, edits, self.recorder.tracking_author)

    def _commit_changes(
        self,
        changes: Sequence[tuple[Segment, Segment]],
        cause: ChangeCause | None,
        edits: Mapping[int, Sequence[Edit]],
        keep_version: bool,
        details: Mapping[int, Mapping[str, Any]] | None = None,
    ) -> None:
        records = [
            self.recorder.record_change(
                before, after, cause, edits.get(before.id, ()), keep_version, (details or {}).get(before.id)
            )
            for before, after in changes
        ]
        for change in records:
            if change.before.status.is_confirmed and change.before.target != change.after.target:
                self.corrected_targets[change.before.id] = change.before.target
            self.cache.put(change.after)
            self._locally_changed_ids.add(change.after.id)
        self.journal.add_entries([*records, *self._rejections.create_writes(changes, cause)])
        self.on_change([change.after.id for change in records])

    def _attach_writes(
        self, step: UndoStep, changes: Sequence[tuple[Segment, Segment]], create_writes: WriteFactory | None
    ) -> None:
        """Queue the writes for `changes`, and add them to `step` for undo and redo."""
        if create_writes:
            writes = {after.id: pair for _, after in changes if (pair := create_writes(after))}
            step.writes.update(writes)
            self.journal.add_entries([write for write, _ in writes.values()])

    def _replay_step(self, step: UndoStep, cause: ChangeCause) -> UndoStep:
        """Apply an undo or redo `step`, skipping segments that have changed since."""
        if step.retired:
            self.save()
            with self.store.begin_write() as connection:
                successors: dict[int, Sequence[int] | None] = dict.fromkeys(step.retired, step.created)
                segments.set_successors(connection, self.project.id, successors | dict.fromkeys(step.created))
                segments.move_comments(connection, step.retired, step.created[0])
            self.reload_order(step.created[0])
        if len(step.changes) == 1:
            segment_id = step.changes[0][0].id
            if segment_id in self.cache and segment_id != self.recorder.segment_id:
                self.enter_segment(segment_id)
        self.idle_queue.submit(self._replay_in_batches(step, cause))
        return step

    def _replay_in_batches(self, step: UndoStep, cause: ChangeCause) -> Iterator[None]:
        for batch in iter_batches(step.changes):
            pairs = [(after, before) for before, after in batch] if step.is_reversed else batch
            changes = [
                (self.cache[before.id], after)
                for before, after in pairs
                if before.id in self.cache and self.cache[before.id].target == before.target
            ]
            edits = {
                before.id: [compute_undo_edit(before.target, after.target)]
                for before, after in changes
                if before.target != after.target
            }
            for edit in edits.get(self.recorder.segment_id or 0, ()):
                self.caret = step.carets[step.is_reversed] if step.carets else edit.offset + len(edit.inserted)
            self.declined_ids.update(edits)
            self._commit_changes(changes, cause, edits, keep_version=False)
            self.journal.add_entries([step.writes[s.id][step.is_reversed] for s, _ in changes if s.id in step.writes])
            yield

    def _commit_in_batches(
        self,
        step: UndoStep,
        cause: ChangeCause | None,
        edits: Mapping[int, Sequence[Edit]],
        details: Mapping[int, Mapping[str, Any]] | None,
        create_writes: WriteFactory | None,
    ) -> Iterator[None]:
        for batch in iter_batches(step.changes):
            unchanged = [pair for pair in batch if pair[0].id in self.cache and self.cache[pair[0].id] == pair[0]]
            self._commit_changes(unchanged, cause, edits, cause is not None, details)
            self._attach_writes(step, unchanged, create_writes)
            yield

    def _reload_in_batches(self, revision: int, undo_name: str) -> Iterator[None]:
        """Reload the segments changed after `revision`, skipping those changed locally meanwhile, which are newer."""
        with self.store.begin_read() as connection:
            ids = segments.list_changed_ids(connection, self.project.id, revision)
        applied: list[tuple[Segment, Segment]] = []
        for batch in iter_batches(ids):
            stale_ids = [id_ for id_ in batch if id_ in self.cache and id_ not in self._locally_changed_ids]
            with self.store.begin_read() as connection:
                stored = segments.get_segments(connection, stale_ids)
            pairs = [(self.cache[s.id], s) for s in stored if self.cache[s.id] != s]
            if any(before.anchor != after.anchor for before, after in pairs):
                self.history.clear()
            if pairs and undo_name and not applied:
                self.history.add_step(UndoStep(undo_name, applied))
            applied += pairs
            for _, after in pairs:
                self.cache.put(after)
            self.on_change([after.id for _, after in pairs])
            yield
