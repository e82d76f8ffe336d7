"""Saving an alignment's corrections in the background, in the order that they were made."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from app.bitext import storage
from app.bitext.session import BitextSession
from app.ui.core.shell import Shell
from app.ui.core.task_runner import TaskMode

_RETRY_INTERVAL_MS = 2000


class Autosave(QObject):
    error_changed = Signal(str)  # Empty once saving works again.

    def __init__(self, shell: Shell, session: BitextSession, parent: QObject) -> None:
        super().__init__(parent)
        self._shell, self._session = shell, session
        self._waiting_callback: tuple[Callable[[], object], Callable[[Exception], object]] | None = None

    def save(self) -> None:
        """Start saving the unsaved changes, unless a save is running; its end starts the next."""
        session = self._session
        if session.unsaved_splices and not self._shell.tasks.is_busy(self):
            splices, alignment = list(session.unsaved_splices), session.alignment
            work = partial(storage.save_splices, self._shell.context.store, alignment.id, alignment.revision, splices)
            on_saved = partial(self._on_saved, len(splices))
            self._shell.tasks.run_task(self, work, on_saved, self._on_error, mode=TaskMode.THREAD)

    def call_when_saved(self, on_saved: Callable[[], object], on_error: Callable[[Exception], object]) -> None:
        if self._session.unsaved_splices:
            self._waiting_callback = on_saved, on_error
            self.save()
        else:
            on_saved()

    def _on_saved(self, splice_count: int, revision: int) -> None:
        session = self._session
        del session.unsaved_splices[:splice_count]
        session.alignment = replace(session.alignment, revision=revision)
        self.error_changed.emit("")
        self.save()
        if self._waiting_callback and not session.unsaved_splices:
            (on_saved, _), self._waiting_callback = self._waiting_callback, None
            on_saved()

    def _on_error(self, error: Exception) -> None:
        self.error_changed.emit(f"Your latest corrections are not saved. {error}")
        if not isinstance(error, storage.AlignmentConflictError):
            QTimer.singleShot(_RETRY_INTERVAL_MS, self, self.save)
        if self._waiting_callback:
            (_, on_error), self._waiting_callback = self._waiting_callback, None
            on_error(error)
