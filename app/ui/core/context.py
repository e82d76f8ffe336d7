"""The store, preferences, open project and current segment of a window, with their change signals."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QGuiApplication

from app.editing.session import EditSession
from app.projects.preferences import Preferences
from app.projects.settings import load_settings, save_settings
from app.tasks.worker import PostFunction
from app.ui.core.notifier import Notifier
from app.ui.core.view_policy import UNRESTRICTED_POLICY, ViewPolicy
from app.ui.editing.grid import Grid
from tm.errors import CaesuraError
from tm.records.project import Project
from tm.store.database import Store

_DEBOUNCE_MS = 350
_BULK_POLL_MS = 20


class ProjectContext(QObject):
    project_opened = Signal()
    project_closed = Signal()
    segment_entering = Signal(int)  # The id that `go_to_segment` is about to enter.
    segment_entered = Signal(object)  # The Segment that has become the current one.
    segments_changed = Signal(object)  # The ids of segments that have changed.
    segment_confirmed = Signal(int, int)  # The segment id and the newly completed word count.
    segments_reordered = Signal()  # Segments were added or retired.
    segment_settled = Signal(object)  # The current Segment, debounced after its changes.
    resources_changed = Signal()  # Memories, terms, engines or the project's settings.
    preferences_changed = Signal()
    view_policy_changed = Signal()
    terms_found = Signal(int, object)  # A segment's id and its list of TermHit.
    checks_finished = Signal(object)  # The set of ids of all segments that fail a check.

    def __init__(self, store: Store, grid: Grid, notifier: Notifier, post: PostFunction) -> None:
        super().__init__(grid)
        self.store, self._grid, self._notifier, self._post = store, grid, notifier, post
        self.preferences = load_settings(store, Preferences)
        self.view_policy = UNRESTRICTED_POLICY
        self.is_switching_project = False  # True while `open_project` closes the previous one.
        self._session: EditSession | None = None
        self._pending_writes: list[threading.Thread] = []
        self._debounce_timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._debounce_timer.timeout.connect(self._emit_segment_settled)
        self._deferred_calls: deque[Callable[[], object]] = deque()
        self._bulk_timer = QTimer(self, interval=_BULK_POLL_MS)
        self._bulk_timer.timeout.connect(self._run_deferred_call)

    @property
    def has_project(self) -> bool:
        return self._session is not None

    @property
    def session(self) -> EditSession:
        if self._session is None:
            raise CaesuraError("Open a project first.")
        return self._session

    @property
    def has_bulk_work(self) -> bool:
        is_writing = any(thread.is_alive() for thread in self._pending_writes)
        return is_writing or (self._session is not None and self._session.has_bulk_work)

    def add_pending_write(self, wait_for_write: Callable[[], object]) -> None:
        """Count another process's last write as bulk work, until `wait_for_write` returns in a thread."""
        self._pending_writes = [thread for thread in self._pending_writes if thread.is_alive()]
        self._pending_writes.append(threading.Thread(target=wait_for_write, name="pending write"))
        self._pending_writes[-1].start()

    def wait_for_pending_writes(self) -> None:
        for thread in self._pending_writes:
            thread.join()

    def run_after_bulk_work(self, handler: Callable[[], object]) -> None:
        """Run `handler` now or, during a bulk change, once that is saved. Deferred handlers run in order."""
        if self.has_bulk_work:
            self._deferred_calls.append(handler)
            if not self._bulk_timer.isActive():
                self._bulk_timer.start()
        else:
            handler()

    def open_project(self, project: Project) -> None:
        """Open `project` at its last current segment."""
        self.is_switching_project = True
        try:
            self.close_project(wait=False)
        finally:
            self.is_switching_project = False
        self._session = session = EditSession(
            self.store, project, lambda cause: self._post(partial(self._notifier.show_write_error, cause))
        )
        session.on_change, session.on_reorder = (self._on_segments_changed, self._on_segments_reordered)
        self._grid.set_session(session)
        self.update_preferences(last_project=project.id)
        self.project_opened.emit()
        if session.cache:
            last_id = project.segment_id
            self.go_to_segment(last_id if last_id and last_id in session.cache else session.cache.order[0])

    def close_project(self, *, wait: bool = True) -> None:
        """Close the project. If its changes cannot be saved, raise and leave it open.

        Without `wait`, pending writes continue. Jobs and `run_after_bulk_work` still wait for them.
        """
        if self._session:
            QGuiApplication.inputMethod().commit()
            self._session.close()
            self.abandon_project(wait=False)
        if wait:
            self.wait_for_pending_writes()

    def abandon_project(self, *, wait: bool = True) -> None:
        self.session.journal.close()
        self._session = None
        self._debounce_timer.stop()
        self._notifier.write_error_notice.hide()
        self._notifier.dismiss_notice()
        self._grid.set_session(None)
        self.project_closed.emit()
        if wait:
            self.wait_for_pending_writes()

    def go_to_segment(self, segment_id: int, focus: bool = True) -> None:
        """Make `segment_id` the current segment, clearing any filter that hides it."""
        if segment_id not in self.session.cache:
            raise CaesuraError("That segment has since been split, merged or replaced.")
        self.segment_entering.emit(segment_id)
        QGuiApplication.inputMethod().commit()  # Preedit text belongs to the segment being left.
        QGuiApplication.inputMethod().reset()  # Discard a pending dead key.
        if self.session.current:
            self._notifier.dismiss_notice()
        if self.session.recorder.segment_id != segment_id:
            self.session.enter_segment(segment_id)
        self.show_current_segment()
        if focus:
            self._grid.target.setFocus()

    def show_current_segment(self) -> None:
        """Update the grid and emit `segment_entered` after the current segment changes."""
        self._grid.show_current_segment()
        if segment := self.session.current:
            self.segment_entered.emit(segment)
            self._debounce_timer.start()

    def set_view_policy(self, policy: ViewPolicy) -> None:
        self.view_policy = self._grid.row_painter.view_policy = policy
        self._grid.update_layout()
        self.view_policy_changed.emit()

    def update_preferences(self, **values: Any) -> None:
        """Update and save preferences. For visible ones, the caller emits `preferences_changed`."""
        preferences = replace(self.preferences, **values)
        if preferences == self.preferences:
            return
        self.preferences = preferences
        if self._session:
            self._session.enqueue_settings(preferences)
        else:
            save_settings(self.store, preferences)

    def _run_deferred_call(self) -> None:
        if not self._deferred_calls:
            self._bulk_timer.stop()
        elif not self.has_bulk_work:
            self._notifier.run_guarded(self._deferred_calls.popleft())

    def _on_segments_changed(self, ids: Sequence[int]) -> None:
        self._grid.refresh_segments(ids)
        self.segments_changed.emit(ids)
        self._debounce_timer.start()

    def _on_segments_reordered(self) -> None:
        self._grid.show_segments(self.session.cache.order)
        if self.session.current is None and self.session.cache:
            self.session.enter_segment(self.session.cache.order[0])
        self.segments_reordered.emit()
        self.show_current_segment()

    def _emit_segment_settled(self) -> None:
        if self._session and self._session.current:
            self.segment_settled.emit(self._session.current)
